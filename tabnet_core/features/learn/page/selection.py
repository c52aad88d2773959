"""Lesson: softmax, entmax and sparsemax."""

import streamlit as st

from tabnet_core.features.learn.charts.selection import (
    TOP_SCORE,
    selection_figure,
    selection_sentence,
)
from tabnet_core.features.learn.page.frame import Lesson, Scene
from tabnet_core.features.learn.selection import select

_FIRST_SCORES = {"x1": 2.4, "x2": 2.0, "x3": 1.3, "x4": 0.9, "x5": 0.3}
_ALT = "Five scores with two thresholds, and the masks of softmax, entmax and sparsemax"
_IDEA = """Each step gives every column a score, and must turn the scores into a mask that adds up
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


def _scene(narrow: bool) -> Scene:
    with st.container(horizontal=True):
        scores = [
            st.slider(name, 0.0, TOP_SCORE, first, 0.1, "%.1f", width=98 if narrow else 78)
            for name, first in _FIRST_SCORES.items()
        ]
    selection = select(scores)
    return Scene(selection_sentence(selection), selection_figure(selection, narrow))


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC)
