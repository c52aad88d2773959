"""The table on the page: the draft that `?table=` names, or else the open run's own.

Widgets are set from it, and their callbacks write to a draft on disk. A run never changes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import streamlit as st

from tabnet_core.data.choices import Choices, Remedy
from tabnet_core.data.reading.api import read
from tabnet_core.data.reading.options import MENDS, ColumnType
from tabnet_core.data.reading.result import Reading
from tabnet_core.data.review import FixedTable, Review, options_like, review_table
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.address import unless_polling
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import errors_as_messages, show_note
from tabnet_core.display.page.moving import go_to, heading_for
from tabnet_core.features.table.drafts import Draft, open_draft
from tabnet_core.features.table.specs import choices_of, settled
from tabnet_core.runs.files import to_json
from tabnet_core.runs.original import fingerprint, original_of
from tabnet_core.runs.run import Run
from tabnet_core.runs.store import new_id

_READING = "Reading and checking the table…"


def current_draft() -> Draft | None:
    if chosen := heading_for("table"):
        draft = open_draft(chosen)
        if draft and draft.owner == visitor.owner():
            return draft
        show_note("The upload that this address names is not kept here. Its runs have their own.")
    if run := current.current_run():
        with errors_as_messages():
            return draft_of_run(run)
    return None


def draft_of_run(run: Run) -> Draft:
    spec, names = run.spec, load_table(run).columns
    # A guest gets the table alone: a workbook may hold other sheets.
    original = original_of(run) if visitor.owns(run) and "choices" in spec.reading else None
    choices = choices_of(spec, with_reading=original is not None)
    draft = Draft(
        new_id(),
        spec.reading.get("file", spec.name),
        visitor.owner(),
        choices,
        sample=spec.reading.get("sample"),
        origin=spec,
        is_stored_table=original is None,
        borrowed=original or run.folder / "table.parquet",
    )
    inputs = set(spec.columns)
    ticked = replace(choices, use={name: name in inputs for name in names})
    return replace(draft, choices=settled(ticked, _load_fixed(draft)))


def select_draft(draft: Draft) -> None:
    go_to(table=draft.id)


def change(draft: Draft, edit: Callable[[Choices], Choices]) -> None:
    """Edit the choices as they are now: an earlier callback or another tab may have moved them."""
    if latest := open_draft(draft.id):
        latest.with_choices(edit(latest.choices))
    elif draft.borrowed:
        select_draft(draft.with_choices(edit(draft.choices)))


def apply(draft: Draft, remedy: Remedy) -> None:
    change(draft, lambda choices: choices.after(remedy))


def bound(draft: Draft, key: str, value: Any, edit: Callable[[Choices, Any], Choices]) -> Any:
    """The arguments that make a widget show `value` and write changes through `edit`."""
    st.session_state[key] = value

    def write() -> None:
        change(draft, lambda choices: edit(choices, st.session_state[key]))

    return {"key": key, "on_change": unless_polling(write)}


def load_review(draft: Draft) -> Review:
    """Cached in three layers, so that a new target does not read the file again."""
    return _review(_key(draft, draft.choices), draft)


def _load_fixed(draft: Draft) -> FixedTable:
    return _fixed(_key(draft, draft.choices.options, draft.choices.fixes), draft)


def _key(draft: Draft, *choices: object) -> str:
    return to_json([fingerprint(draft.file), *choices])


@st.cache_resource(max_entries=16, ttl="30m", show_spinner=_READING)
def _review(key: str, _draft: Draft) -> Review:
    fixed = _load_fixed(_draft)
    return review_table(fixed, settled(_draft.choices, fixed))


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=_READING)
def _fixed(key: str, _draft: Draft) -> FixedTable:
    reading = _reading(_key(_draft, _draft.choices.options), _draft)
    return FixedTable.of(reading, _draft.choices.fixes)


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=False)
def _reading(key: str, _draft: Draft) -> Reading:
    options = _draft.choices.options
    if _draft.origin and _draft.is_stored_table:
        # Its labels were settled once, and must not be taken for numbers or blanks now.
        schema = pq.read_schema(_draft.file)
        labels = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        types = dict.fromkeys(labels, ColumnType("category")) | dict(options.types)
        # A column whose type is changed must be read as it will be in new rows.
        off = options_like(_draft.origin.reading).off
        options = replace(options, types=types, blanks=(), undo=MENDS, off=off)
    return read(_draft.file, options)
