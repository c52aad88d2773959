"""The table that this tab is preparing. Its id lives in the address, as `?table=`.

The draft on disk is the one truth: widgets are set from it, and their callbacks write to it.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tabnet_core.data.choices import Choices, Remedy
from tabnet_core.data.reading.api import read
from tabnet_core.data.reading.result import Reading
from tabnet_core.data.review import FixedTable, Review, review_table
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.moving import go_to
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.table.drafts import Draft, open_draft
from tabnet_core.runs.files import to_json
from tabnet_core.runs.store import Store


def current_draft() -> Draft | None:
    """From the address, else from the session, else the one that the open run came from."""
    chosen = st.query_params.get("table")
    draft = open_draft(chosen or _draft_of_run())
    if draft is None or draft.owner != visitor.owner():
        st.query_params.pop("table", None)
        return None
    return draft


def _draft_of_run() -> str:
    try:
        return str(Store().open(current.run_id() or "").spec.reading.get("draft", ""))
    except TabNetLensError:
        return ""


def select_draft(draft: Draft) -> None:
    go_to(table=draft.id)


def change(draft: Draft, edit: Callable[[Choices], Choices]) -> None:
    """Edit the choices as they are now: an earlier callback or another tab may have moved them."""
    if latest := open_draft(draft.id):
        latest.with_choices(edit(latest.choices))


def apply(draft: Draft, remedy: Remedy) -> None:
    change(draft, lambda choices: choices.after(remedy))


def bound(draft: Draft, key: str, value: Any, edit: Callable[[Choices, Any], Choices]) -> Any:
    """The arguments that make a widget show `value` and write changes through `edit`."""
    st.session_state[key] = value
    return {
        "key": key,
        "on_change": lambda: change(draft, lambda choices: edit(choices, st.session_state[key])),
    }


def load_review(draft: Draft) -> Review:
    """Cached in three layers, so that a new target does not read the file again."""
    return _review(draft.id, to_json(draft.choices), draft)


@st.cache_resource(max_entries=16, ttl="30m", show_spinner="Reading and checking the table…")
def _review(draft_id: str, choices: str, _draft: Draft) -> Review:
    key = to_json([_draft.choices.options, _draft.choices.fixes])
    return review_table(_fixed(draft_id, key, _draft), _draft.choices)


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=False)
def _fixed(draft_id: str, options_and_fixes: str, _draft: Draft) -> FixedTable:
    reading = _reading(draft_id, to_json(_draft.choices.options), _draft)
    return FixedTable.of(reading, _draft.choices.fixes)


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=False)
def _reading(draft_id: str, options: str, _draft: Draft) -> Reading:
    return read(_draft.file, _draft.choices.options)
