"""Explaining a row, cached so that stepping through it costs no second forward pass."""

import json
from dataclasses import dataclass, replace

import streamlit as st

from tabnet_core.display.page.loading import load_model, load_table
from tabnet_core.display.page.text import show_warning
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import PARTS, collect_masks
from tabnet_core.features.one_row.explanation import Explained, explain_in_run
from tabnet_core.features.one_row.page.address import current_edits
from tabnet_core.features.one_row.row import Edits
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run


@dataclass(frozen=True, eq=False)
class Case:
    """The row on the page."""

    run: Run
    number: int | None  # None for a new row
    edits: Edits
    before: Explained  # as the table has it
    now: Explained  # with the edits; without any, `before` itself

    @property
    def reference(self) -> Explained:
        """What edits are compared with. A new row is nothing but its edits."""
        return self.now if self.number is None else self.before

    @property
    def part(self) -> str | None:
        """The part of the split that holds the row; None for one that is new or has no target."""
        part = -1 if self.number is None else self.run.job(collect_masks).result.parts[self.number]
        return PARTS[part] if part >= 0 else None


def load_case(run: Run, number: int | None, member: int | None) -> Case:
    load_model(run)  # First, so that its spinner shows.

    def explained(edits: Edits) -> Explained:
        cached = _explained(str(run.folder), number, member, json.dumps(edits), run)
        return replace(cached, threshold=run.choice(Threshold))

    before = explained({})
    try:
        edits = current_edits()
        return Case(run, number, edits, before, explained(edits) if edits else before)
    except TabNetLensError as error:
        show_warning(f"{error} The row is shown without edits.")
        return Case(run, number, {}, before, before)


@st.cache_resource(max_entries=256, ttl="30m", show_spinner=False)
def _explained(
    folder: str, number: int | None, member: int | None, edits: str, _run: Run
) -> Explained:
    model, table = load_model(_run), load_table(_run)
    return explain_in_run(_run, model, table, number, json.loads(edits), member)
