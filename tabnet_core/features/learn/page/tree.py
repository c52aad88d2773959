"""Lesson: a decision tree as a network."""

import streamlit as st

from tabnet_core.features.learn.charts.tree import tree_figure, tree_sentence
from tabnet_core.features.learn.page.frame import Lesson, Scene
from tabnet_core.features.learn.tree import Tree

_ALT = "One point's values in each layer, and the four regions that the network makes"
_IDEA = """A tree asks *is x1 above a?* and *is x2 above d?* So can a network: a **mask** picks
the column, a **linear layer** measures its distance from the threshold, and **ReLU** keeps the side
it is on. The edges are soft, so training can move them."""
_TRY = "Raise C until the edges are as hard as a tree's. Then move *a* past the marked point."
_ARITHMETIC = r"""
The first branch has weights $(C, -C, 0, 0)$ and biases $(-Ca, Ca, -1, -1)$; the second does the
same for $x_2$ in the last two places. After ReLU their sum is

$$
\big(\,[C(x_1-a)]_+,\ \ [C(a-x_1)]_+,\ \ [C(x_2-d)]_+,\ \ [C(d-x_2)]_+\,\big)
$$

The output layer scores each region by adding its two sides. The softmax of those four scores gives
region I this probability, where $\sigma$ is the sigmoid:

$$
\sigma\big(C(x_1-a)\big) \cdot \sigma\big(C(x_2-d)\big)
$$

The weights here are set by hand, after figure 3 of the TabNet paper. TabNet learns them, and its
masks change from row to row."""


def _scene(narrow: bool) -> Scene:
    width = 98 if narrow else 140
    with st.container(horizontal=True):
        tree = Tree(
            a=st.slider("Threshold a", -1.5, 1.5, 0.3, 0.1, "%.1f", width=width),
            d=st.slider("Threshold d", -1.5, 1.5, -0.3, 0.1, "%.1f", width=width),
            sharpness=st.slider("Sharpness C", 1, 30, 4, width=width),
        )
    return Scene(tree_sentence(tree), tree_figure(tree, narrow))


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC)
