"""How the file was read, with an override for everything that was detected."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.api import list_sheets
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import DECIMAL_NAMES, SEPARATOR_NAMES, FileFormat, Reading
from tabnet_core.data.reading.text import ENCODINGS
from tabnet_core.display.page.text import safe
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.state import bound, change

_AUTOMATIC = "automatic"
_DATE_ORDERS = {True: "day first", False: "month first"}
_UNDONE = {
    "totals": "Keep rows of totals",
    "merged": "Leave merged cells blank",
    "swapped": "Take the sheet's dates as stored",
}


def describe_format(found: FileFormat) -> str:
    facts = found.facts()
    name = facts.pop("Format")
    return " · ".join([name, *(f"{label.lower()}: {value}" for label, value in facts.items())])


def show_reading(draft: Draft, reading: Reading | None) -> None:
    """`reading` is None when the file could not be read, which an override may cure or cause."""
    found = reading.format if reading else FileFormat("")
    if not reading:
        with suppress(TabNetLensError):
            found, chosen = list_sheets(draft.file), draft.choices.options.sheet
            found = replace(found, sheet=chosen if isinstance(chosen, str) else None)
        show_sheets(draft, found)
    is_text = found.name in ("", "Delimited text")
    has_lines = is_text or found.name == "Workbook"
    with st.expander("Change how the file is read", icon=":material/tune:", expanded=not reading):
        with st.container(horizontal=True):
            if is_text or found.encoding or found.name.startswith(("SPSS", "Stata", "SAS")):
                _choose(draft, "Encoding", "encoding", {e: e for e in ENCODINGS}, found.encoding)
            if is_text:
                _choose(draft, "Separator", "separator", SEPARATOR_NAMES, found.separator)
            _choose(draft, "Decimal mark", "decimal", DECIMAL_NAMES, found.decimal)
            _choose(draft, "Dates like 03/04/2024", "day_first", _DATE_ORDERS, None)
        with st.container(horizontal=True):
            if has_lines:
                _count(draft, "Header row (0 for none)", "header_row", found.header_row)
                _count(draft, "Rows to leave out at the end", "footer_rows", None)
            _blanks(draft)
        with st.container(horizontal=True, gap="medium"):
            for mend in _UNDONE if found.name == "Workbook" else ["totals"] * has_lines:
                _undo(draft, mend)
        for note in reading.notes if reading else ():
            if not note.is_warning:
                st.caption(safe(note.text))
        with st.container(horizontal=True):
            st.button(
                "Undo all my changes",
                on_click=change,
                args=(draft, lambda _: Choices()),
                disabled=draft.choices == Choices(),
            )
            if not draft.borrowed:
                st.button("Forget this file", on_click=draft.delete, help="Its runs are kept.")


def show_sheets(draft: Draft, found: FileFormat) -> None:
    """Another sheet is another table, so all other choices start again."""
    if len(found.sheets) > 1:
        st.selectbox(
            "File in the zip" if found.compression == "zip" else "Sheet",
            found.sheets,
            width=320,
            **bound(draft, "sheet", found.sheet, lambda _, name: Choices(ReadOptions(sheet=name))),
        )


def _bound_option(draft: Draft, option: str, shown: Any, parse: Any = lambda value: value) -> Any:
    def edit(choices: Choices, value: Any) -> Choices:
        return replace(choices, options=replace(choices.options, **{option: parse(value)}))

    return bound(draft, f"option-{option}", shown, edit)


def _choose(draft: Draft, label: str, option: str, names: Mapping[Any, str], found: Any) -> None:
    chosen = getattr(draft.choices.options, option)
    names = names if chosen in (None, *names) else {**names, chosen: chosen}  # set by a flag
    values = {name: value for value, name in names.items()}
    detected = f" ({names.get(found, found)})" if found and chosen is None else ""
    st.selectbox(
        label,
        [_AUTOMATIC, *values],
        format_func=lambda name: name + detected if name == _AUTOMATIC else name,
        **_bound_option(draft, option, names.get(chosen, _AUTOMATIC), values.get),
    )


def _count(draft: Draft, label: str, option: str, found: int | None) -> None:
    st.number_input(
        label,
        min_value=0,
        value=None,
        placeholder=_AUTOMATIC if found is None else f"{_AUTOMATIC} ({found})",
        **_bound_option(draft, option, getattr(draft.choices.options, option)),
    )


def _undo(draft: Draft, mend: str) -> None:
    def edit(choices: Choices, is_undone: bool) -> Choices:
        undo = [other for other in choices.options.undo if other != mend] + [mend] * is_undone
        return replace(choices, options=replace(choices.options, undo=undo))

    is_undone = mend in draft.choices.options.undo
    st.checkbox(_UNDONE[mend], **bound(draft, f"option-undo-{mend}", is_undone, edit))


def _blanks(draft: Draft) -> None:
    def parse(text: str) -> tuple[str, ...] | None:
        return tuple(word.strip() for word in text.split(",")) if text.strip() else None

    st.text_input(
        "Words that mean blank",
        placeholder="automatic (NA, N/A, ?, -, null and others)",
        help="Separated by commas. They replace the usual ones.",
        **_bound_option(draft, "blanks", ", ".join(draft.choices.options.blanks or ()), parse),
    )
