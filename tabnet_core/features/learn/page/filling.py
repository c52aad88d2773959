"""Lesson: pretraining."""

import zlib
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.loading import load_model, load_problem, load_table
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.features.learn.charts.filling import filling_figure, filling_sentence
from tabnet_core.features.learn.filling import CLOSE, fill_in, hide_cells
from tabnet_core.features.learn.page import frame
from tabnet_core.features.learn.page.training import when_trained
from tabnet_core.features.learn.stages import seen_and_unseen
from tabnet_core.runs.job import Job

_PICTURE, _FLIPPED = "picture_pretraining", "flipped_cells"
_INTRO = """TabNet can learn from a table that has no target: it hides cells at random, and guesses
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


def _load(job: Job) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    run = job.run
    return load_model(run, "pretrainer"), *seen_and_unseen(load_table(run), load_problem(run))


def _flip_clicked_cell(key: str) -> None:
    clicked = {tuple(point["customdata"]) for point in st.session_state[key].selection.points}
    st.session_state[_FLIPPED] ^= clicked


def show() -> None:
    if not (loaded := when_trained("lesson_filling", _load)):
        return
    pretrainer, seen, unseen = loaded
    flipped = st.session_state.setdefault(_FLIPPED, set())
    with frame.control() as result:
        percent = st.slider("Cells hidden", 0, 90, 25, 5, "%d%%", "hidden", on_change=flipped.clear)
    filling = fill_in(pretrainer, seen, unseen, hide_cells(unseen.shape, percent / 100, flipped))
    frame.conclude(result, filling_sentence(filling))
    # A chart that takes clicks keeps its first drawing for as long as it keeps its key.
    key = f"cells_{zlib.crc32(filling.hidden.tobytes())}"
    with st.container(key=_PICTURE):
        show_chart(
            filling_figure(filling, is_narrow()),
            key=key,
            alt="Rows of penguins, with TabNet's guess and the true value in each hidden cell",
            on_select=partial(_flip_clicked_cell, key),
            selection_mode="points",
        )
    frame.explain(_INTRO, _TRY, _ARITHMETIC)
