"""What to predict and how to split, with the button that starts it all."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.choices import Choices
from tabnet_core.data.review import Review
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.page.elements import show_note
from tabnet_core.display.page.starting import create_run, start_button
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.state import bound
from tabnet_core.features.table.specs import spec_for, with_reading_of, with_settings_of
from tabnet_core.runs.run import Run

_SPLITS = {"random": "Random", "group": "By group", "time": "By time"}
_SPLIT_HELP = (
    "70% of the rows train, 15% tell training when to stop, and 15% test. **Random** keeps each "
    "class's share. **By group** keeps rows with the same value together, such as one patient's. "
    "**By time** tests on the latest rows."
)


def show_question(draft: Draft, review: Review) -> None:
    rule = review.choices.split
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Target",
            list(review.summaries),
            help="The column to predict.",
            **bound(draft, "target", review.target, lambda c, v: replace(c, target=v, task=None)),
        )
        st.selectbox(
            "Task",
            ("classification", "regression"),
            format_func=str.capitalize,
            help="Classification predicts a label, regression a number.",
            **bound(draft, "task", review.task, lambda c, v: replace(c, task=v)),
        )
        st.selectbox(
            "Split",
            _SPLITS,
            format_func=_SPLITS.__getitem__,
            help=_SPLIT_HELP,
            **bound(draft, "split", rule.kind, lambda c, v: _with_split(c, v, review)),
        )
        if rule.kind != "random":
            _pick_split_column(draft, review, rule)
        start_button(
            "Analyse",
            partial(_create, draft, review),
            key="analyse",
            type="primary",
            width=170,
            disabled=bool(review.found("error")),
        )
    if draft.choices.split != rule:
        column = draft.choices.split.column
        why = "is now the target" if column == review.target else "is no longer in the table"
        show_note(f"The split is random again, because {column} {why}.")


def _create(draft: Draft, review: Review, owner: str) -> Run:
    spec = spec_for(review, draft.name)
    spec = replace(spec, reading={**spec.reading, "sample": draft.sample})
    if draft.origin:
        spec = with_settings_of(draft.origin, spec)
        if draft.is_stored_table:
            return create_run(review.table, with_reading_of(draft.origin, spec), owner)
    return create_run(review.table, spec, owner, draft.file)


def _pick_split_column(draft: Draft, review: Review, rule: SplitRule) -> None:
    columns = _split_columns(review, rule.kind)
    if rule.column and rule.column not in columns:
        columns.append(rule.column)
    st.selectbox(
        "Group column" if rule.kind == "group" else "Time column",
        columns,
        index=None,
        placeholder="Choose a column",
        **bound(
            draft,
            "split_column",
            rule.column,
            lambda choices, column: replace(choices, split=SplitRule(rule.kind, column)),
        ),
    )


def _split_columns(review: Review, kind: str) -> list[str]:
    kinds = ("date", "number") if kind == "time" else ("date", "number", "category")
    return [
        name
        for name, summary in review.summaries.items()
        if name != review.target and summary.kind in kinds and summary.distinct > 2
    ]


def _with_split(choices: Choices, kind: Any, review: Review) -> Choices:
    """A split by time starts on the first column of dates; nothing suggests a group as surely."""
    dates = (name for name in _split_columns(review, kind) if review.summaries[name].kind == "date")
    return replace(choices, split=SplitRule(kind, next(dates, None) if kind == "time" else None))
