"""Stepping through one row, one move at a time."""

from itertools import product
from typing import Any

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.elements import is_narrow, safe, show_chart
from tabnet_core.features.one_row.charts.steps import build_up_chart, step_chart, step_columns
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.features.one_row.moves import Move


@st.fragment
def show_steps(row: Explained) -> None:
    step, move = _choose_moment(len(row.steps))
    # Room for the usual sentence, so that the charts do not jump as it changes.
    st.html(f"<style>.st-key-move_told {{ min-height: {8 if is_narrow() else 3.4}rem }}</style>")
    with st.container(key="move_told"):
        st.markdown(safe(move.told(row, step)))
    alt = "For each column: the prior, the score, their product, the mask and the next prior."
    show_chart(step_chart(row, step, move, is_narrow()), key="step", alt=alt)
    alt = "The prediction after each step so far."
    show_chart(build_up_chart(row, step, move, is_narrow()), key="build_up", alt=alt)
    st.caption(_footnote(row, step))
    arithmetic = st.expander("The arithmetic", **kept("arithmetic", default=False))
    if arithmetic.open:
        with arithmetic:
            _show_arithmetic(row, step)


def _choose_moment(count: int) -> tuple[int, Move]:
    steps = [f"Step {step + 1}" for step in range(count)]
    moves = [move.value for move in Move]
    moments = list(product(steps, moves))
    plain: dict[str, Any] = {"required": True, "wrap": True, "label_visibility": "collapsed"}
    row = st.container(horizontal=True, vertical_alignment="center", gap="small")
    buttons = row.container(horizontal=True, width="content", gap="xsmall")
    step = row.segmented_control("Step", steps, **kept("step_shown", steps), **plain)
    move = row.segmented_control("Move", moves, **kept("move", moves), **plain)
    is_first, is_last = (step, move) == moments[0], (step, move) == moments[-1]

    def go(by: int) -> None:
        # From the state, not from `place`: a quick second click arrives before the page is redrawn.
        now = moments.index((st.session_state["step_shown"], st.session_state["move"]))
        step, move = moments[min(max(now + by, 0), len(moments) - 1)]
        keep(step_shown=step, move=move)

    buttons.button("Back", on_click=go, args=(-1,), disabled=is_first)
    buttons.button("Next", on_click=go, args=(1,), disabled=is_last, type="primary")
    return steps.index(step), Move(move)


def _footnote(row: Explained, step: int) -> str:
    notes = [f"The steps of member {row.member + 1} of {row.members}."] if row.members > 1 else []
    columns = step_columns(row.steps, is_narrow())
    if len(columns) < len(row.names):
        share = row.steps.masks[step, columns].sum()
        notes.append(
            f"These {len(columns)} of {len(row.names):,} columns hold {share:.0%} of this step's "
            "mask; the arithmetic lists them all."
        )
    if row.facts.classes:
        notes.append("A contribution adds to the logits; bars show it in points of chance.")
    if row.steps.multiply:
        notes.append("This skewed target is learned through its logarithm, so steps multiply it.")
    return " ".join(notes)


def _show_arithmetic(row: Explained, step: int) -> None:
    steps = row.steps
    excess = r"\text{prior} \times \text{score} - \text{threshold}"
    mask = rf"\max({excess},\ 0)"
    if steps.mask_type != "sparsemax":
        mask = rf"\left({mask} \,/\, 2\right)^2"
    following = rf"\text{{prior}} \times ({steps.gamma:g} - \text{{mask}})"
    st.markdown(rf"$\text{{mask}} = {mask}$ &emsp; $\text{{next prior}} = {following}$")
    by_column = pd.DataFrame(
        {
            "Column": row.names,
            "Value": [row.value(column) for column in range(len(row.names))],
            "Prior": steps.priors[step],
            "Score": steps.scores[step],
            "Product": steps.products[step],
            "Threshold": steps.thresholds[step],
            "Mask": steps.masks[step],
            "Next prior": steps.priors[step + 1],
        }
    )
    _show_numbers(by_column.sort_values("Product", ascending=False))
    is_classes = bool(row.facts.classes)
    total = "logits, and their softmax is the member's chances" if is_classes else "its prediction"
    turn = " Each is the change that the step's factor makes in its turn." * steps.multiply
    st.markdown(f"The bias and the steps' contributions add up to {total}.{turn}")
    by_output = {
        "Class" if is_classes else "Target": row.facts.classes or [row.facts.target],
        "Bias": steps.bias,
        **{f"Step {place + 1}": part for place, part in enumerate(steps.contributions)},
        "Sum": steps.totals[-1],
        **({"Softmax": steps.build_up[-1]} if is_classes else {}),
        "Whole model": row.outputs,
    }
    _show_numbers(pd.DataFrame(by_output))


def _show_numbers(frame: pd.DataFrame) -> None:
    four_places = st.column_config.NumberColumn(format="%.4f")
    numbers = dict.fromkeys(frame.select_dtypes("number").columns, four_places)
    st.dataframe(frame, hide_index=True, column_config=numbers)
