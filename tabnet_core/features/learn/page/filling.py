"""Lesson: pretraining."""

import zlib

import streamlit as st

from tabnet_core.display.page.current import load_model, load_problem, load_table
from tabnet_core.features.learn.charts.filling import filling_figure, filling_sentence
from tabnet_core.features.learn.filling import CLOSE, fill_in, hide_cells, seen_and_unseen
from tabnet_core.features.learn.page.frame import Lesson, Scene
from tabnet_core.runs.job import Job

_ALT = "Rows of penguins, with TabNet's guess and the true value in each hidden cell"
_IDEA = """TabNet can learn from a table that has no target: it hides cells at random, and guesses
them from the rest of the row. To guess well it must learn how the columns go together, which can be
a head start when labels are few. The coloured cells were hidden, and hold its guesses."""
_TRY = "Click a cell to hide or show it. Hide more of one row, and watch its other guesses change."
_ARITHMETIC = rf"""
With $S = 1$ for a hidden cell, the encoder reads $(1 - S) \cdot f$ and starts from the prior
$1 - S$, and a hidden cell gets no attention at all. A decoder turns every step's $d$ back into
columns. The loss counts hidden cells only: squared error over the column's variance for a number,
and cross-entropy for a category.

The picture shows the first few of the penguins that were kept out of training. A guess counts as
close (✓) if it is the right category, or within {CLOSE} standard deviations of the right number.
The typical value is the column's median or its commonest category. Lengths are in millimetres, and
mass in grams."""


def _scene(job: Job, narrow: bool) -> Scene:
    seen, unseen = seen_and_unseen(load_table(job.run), load_problem(job.run))
    flipped = st.session_state.setdefault("flipped_cells", set())
    percent = st.slider("Cells hidden", 0, 90, 25, 5, "%d%%", on_change=flipped.clear)
    hidden = hide_cells(unseen.shape, percent / 100, flipped)
    filling = fill_in(load_model(job.run, "pretrainer"), seen, unseen, hidden)
    # A chart that takes clicks keeps its first drawing for as long as it keeps its key.
    key = f"cells_{zlib.crc32(hidden.tobytes())}"

    def flip() -> None:
        points = st.session_state[key].selection.points
        flipped.symmetric_difference_update(tuple(point["customdata"]) for point in points)

    clicks = {"key": key, "on_select": flip, "selection_mode": "points"}
    return Scene(filling_sentence(filling), filling_figure(filling, narrow), clicks)


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC, stage="lesson_filling")
