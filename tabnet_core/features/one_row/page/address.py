"""The row and its edits live in the address, as `?row=` and `?edits=`, so a link shares both."""

import json

import streamlit as st

from tabnet_core.data.encoding import Level
from tabnet_core.display.page.address import keep
from tabnet_core.display.page.elements import show_warning
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import TYPICAL, collect_masks
from tabnet_core.features.one_row.row import Edits
from tabnet_core.runs.run import Run

_NEW = "new"
# What was chosen for one row makes no sense for the next.
_OF_ONE_ROW = ("edits", "class", "aim", "aim_chance", "way", "editing")


def current_row(run: Run) -> int | None:
    """A position in the table, or None for a row that the user types in."""
    default = run.job(collect_masks).result.picks[TYPICAL][0]
    text = st.query_params.get("row", str(default))
    if text == _NEW:
        return None
    if text.isdecimal() and len(text) < 20 and int(text) < run.rows:
        return int(text)
    show_warning(f"There is no row {text[:20]}: this table has rows 0 to {run.rows - 1:,}.")
    return default


def select_row(number: int | None, pick: str | None = None) -> None:
    """`pick` is the list of notable rows that is being walked through."""
    keep(row=_NEW if number is None else number, pick=pick, **dict.fromkeys(_OF_ONE_ROW))


def current_edits() -> Edits:
    try:
        edits = json.loads(st.query_params.get("edits", "{}"))
    except (ValueError, RecursionError):
        edits = None
    if not isinstance(edits, dict) or not all(isinstance(v, Level | None) for v in edits.values()):
        raise TabNetLensError("The edits in this address cannot be read. Enter them again.")
    return edits


def set_edits(edits: Edits, **more: object) -> None:
    text = json.dumps(edits, ensure_ascii=False, separators=(",", ":"))
    keep(edits=text if edits else None, **more)
