"""Lesson: softmax, entmax and sparsemax."""

import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.features.learn.charts.selection import (
    HIGHEST_SCORE,
    column_names,
    selection_figure,
    selection_sentence,
)
from tabnet_core.features.learn.page import frame
from tabnet_core.features.learn.selection import select

_FIRST_SCORES = (2.4, 2.0, 1.3, 0.9, 0.3)
_INTRO = """Each step gives every column a score, and must turn the scores into a mask that adds up
to 1. **Softmax** leaves a little for everyone. **Sparsemax** lowers a line until the parts above it
add up to 1, and a column under the line gets exactly 0. **Entmax** lies between the two."""
_TRY = "Put one score a full point ahead of the rest, and sparsemax gives it the whole mask."
_ARITHMETIC = r"""
| | Mask entry for the score $z_i$ | Exactly 0 when |
|---|---|---|
| Softmax | $e^{z_i} / \sum_j e^{z_j}$ | never |
| Entmax (α = 1.5) | $\big(\max(z_i - \tau, 0) / 2\big)^2$ | $z_i \le \tau$ |
| Sparsemax | $\max(z_i - \tau, 0)$ | $z_i \le \tau$ |

Each threshold $\tau$, a dashed line in the picture, is the one at which its mask adds up to 1. For
sparsemax that is the sum of the kept scores, less 1, divided by how many are kept. Only differences
count: add the same amount to every score and no mask changes."""


def show() -> None:
    count = len(_FIRST_SCORES)
    with frame.control() as result:
        sliders = zip(st.columns(count), column_names(count), _FIRST_SCORES, strict=True)
        scores = [
            place.slider(name, 0.0, HIGHEST_SCORE, first, 0.1, "%.1f", key=f"score_{name}")
            for place, name, first in sliders
        ]
    selection = select(scores)
    frame.conclude(result, selection_sentence(selection))
    alt = "Five scores with two thresholds, and the masks of softmax, entmax and sparsemax"
    show_chart(selection_figure(selection, is_narrow()), key="picture_sparsemax", alt=alt)
    frame.explain(_INTRO, _TRY, _ARITHMETIC)
