"""Lesson: the prior and gamma."""

import streamlit as st

from tabnet_core.features.learn.charts.prior import prior_figure, prior_sentence
from tabnet_core.features.learn.page.frame import Lesson, Scene
from tabnet_core.features.learn.prior import run_steps

_SCORES = (4.0, 3.5, 2.7, 2.5, 2.3, 2.1)
_ALT = "The prior, the scaled scores and the mask of three steps"
_IDEA = """The **prior** remembers which columns have been used. It starts at 1, and after each
step it is multiplied by *γ − mask*. The three steps here are given the very same scores, so
whatever changes from mask to mask is the prior's doing."""
_TRY = "At γ = 1 a used column is held back most. Raise γ until the steps stop moving on."
_ARITHMETIC = r"""
$$
M_i = \operatorname{sparsemax}(P_{i-1} \cdot \text{scores}_i), \qquad
P_i = P_{i-1} \cdot (\gamma - M_i), \qquad P_0 = 1
$$

A large γ makes $\gamma - M$ nearly the same for all columns, so none is held back. It also scales
every score up, which sharpens the later masks. Each step is drawn on its own scale, and the dashed
line is sparsemax's threshold.

In a trained network each step computes its own scores, for each row, so the prior is a nudge and
not a ban. Even a prior of 0 only makes a score 0, which still wins if the others are negative."""


def _scene(narrow: bool) -> Scene:
    gamma = st.slider("γ, how freely columns are reused", 1.0, 3.0, 1.0, 0.1, "%.1f")
    steps = run_steps(_SCORES, gamma)
    return Scene(prior_sentence(steps), prior_figure(steps, narrow))


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC)
