"""Explaining a row, cached so that stepping through it costs no second forward pass."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from tabnet_core.display.page.current import load_model, load_table
from tabnet_core.display.page.elements import show_warning
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.one_row.explanation import Explained, explain_row
from tabnet_core.features.one_row.page.address import current_edits
from tabnet_core.features.one_row.row import Edits
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run


@dataclass(frozen=True, eq=False)
class Case:
    """The row on the page."""

    run: Run
    before: Explained  # as the table has it
    now: Explained  # with the edits

    @property
    def reference(self) -> Explained:
        """What edits are compared with. A new row is nothing but its edits."""
        return self.now if self.now.row.number is None else self.before


def load_case(run: Run, number: int | None, member: int | None) -> Case:
    model, table = load_model(run), load_table(run)

    def explained(edits: Edits) -> Explained:
        key = repr((run.folder, run.choice(Threshold), number, edits, member))
        return _cached(key, lambda: explain_row(run, model, table, number, edits, member))

    now = before = explained({})
    try:
        now = explained(current_edits())
    except TabNetLensError as error:
        show_warning(f"{error} The row is shown without edits.")
    return Case(run, before, now)


@st.cache_resource(max_entries=256, ttl="30m", show_spinner=False)
def _cached(key: str, _explain: Callable[[], Explained]) -> Explained:
    return _explain()
