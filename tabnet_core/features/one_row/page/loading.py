"""Explaining a row, cached so that stepping through it costs no second forward pass."""

import json
from dataclasses import dataclass

import streamlit as st

from tabnet_core.display.page.loading import load_model, load_table
from tabnet_core.display.page.text import show_warning
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import PARTS, collect_masks
from tabnet_core.features.one_row.explanation import Explained, explain_row
from tabnet_core.features.one_row.page.address import current_edits, set_edits
from tabnet_core.features.one_row.row import Edits, Row
from tabnet_core.runs.run import Run


@dataclass(frozen=True, eq=False)
class Case:
    """The row on the page."""

    run: Run
    number: int
    edits: Edits
    before: Explained  # as the table has it
    now: Explained  # with the edits; without any, `before` itself


def load_case(run: Run, number: int, member: int | None) -> Case:
    load_model(run)  # First, so that its spinner shows.
    before = _explained(str(run.folder), number, member, "{}", run)
    try:
        edits = current_edits()
        now = _explained(str(run.folder), number, member, json.dumps(edits), run)
    except TabNetLensError as error:
        show_warning(f"{error} The row is shown without edits.")
        set_edits({})
        return Case(run, number, {}, before, before)
    return Case(run, number, edits, before, now if edits else before)


def part_of(run: Run, number: int) -> str | None:
    """The part of the split that holds a row of the table; None for one without a target."""
    part = run.job(collect_masks).result.parts[number]
    return PARTS[part] if part >= 0 else None


@st.cache_resource(max_entries=256, ttl="30m", show_spinner=False)
def _explained(folder: str, number: int, member: int | None, edits: str, _run: Run) -> Explained:
    row = _row(folder, number, _run).edited(json.loads(edits))
    masks = _run.job(collect_masks).result
    return explain_row(load_model(_run), row, masks.facts, masks.background, member)


@st.cache_resource(max_entries=64, ttl="30m", show_spinner=False)
def _row(folder: str, number: int, _run: Run) -> Row:
    return Row.of(load_table(_run), number, load_model(_run).encoder)
