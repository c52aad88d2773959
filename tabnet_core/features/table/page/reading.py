"""How the file was read, with an override for everything that was detected."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.choices import Choices, Remedy
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import DECIMAL_NAMES, SEPARATOR_NAMES, FileFormat, Reading
from tabnet_core.data.reading.text import ENCODINGS
from tabnet_core.display.page.elements import safe
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.state import apply, bound
from tabnet_core.words import counted

_AUTOMATIC = "automatic"
_DATE_ORDERS = {True: "day first", False: "month first"}
_UNDONE = {
    "totals": "Rows of totals are kept",
    "merged": "Merged cells stay blank",
    "swapped": "The sheet's dates stay as stored",
}
_OVERRIDES: dict[str, Callable[[Any], str]] = {
    "header_row": lambda row: f"{f'Line {row}' if row else 'No line'} is read as the header.",
    "footer_rows": lambda rows: f"At the end, {counted(rows, 'row is', 'rows are')} left out.",
    "decimal": lambda mark: f"The decimal mark is a {DECIMAL_NAMES[mark]}.",
    "day_first": lambda is_first: f"Dates are read {_DATE_ORDERS[is_first]}.",
    "year_first": lambda is_first: f"In 23-05-17 the year is {'first' if is_first else 'last'}.",
    "last_year": lambda year: f"Two-digit years are read as {year - 99} to {year}.",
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
            found, chosen = draft.sheets(), draft.choices.options.sheet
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
        if reading and (routine := [note.text for note in reading.notes if not note.is_warning]):
            st.caption(safe(" ".join(routine)))
        with st.container(horizontal=True):
            reset, is_fresh = Remedy(choices=vars(Choices())), draft.choices == Choices()
            st.button("Undo all my changes", on_click=apply, args=(draft, reset), disabled=is_fresh)
            if not draft.origin:
                st.button("Forget this file", on_click=draft.delete, help="Its runs are kept.")


def overrides(options: ReadOptions) -> Iterator[tuple[str, Remedy]]:
    """Those that a finding can set, in words, each with what takes it back."""
    for option, words in _OVERRIDES.items():
        if (value := getattr(options, option)) is not None:
            yield words(value), Remedy(options={option: None})
    for mend in options.undo:
        yield f"{_UNDONE[mend]}, by your choice.", _undoing(options, mend, False)


def _undoing(options: ReadOptions, mend: str, is_undone: bool) -> Remedy:
    others = [other for other in options.undo if other != mend]
    return Remedy(options={"undo": [*others, mend] if is_undone else others})


def show_sheets(draft: Draft, found: FileFormat) -> None:
    def start_again(sheet: str) -> Remedy:
        """Another sheet is another table."""
        return Remedy(choices=vars(Choices(ReadOptions(sheet=sheet))))

    if len(found.sheets) > 1:
        label = "File in the zip" if found.compression == "zip" else "Sheet"
        binding = bound(draft, "sheet", found.sheet, start_again)
        st.selectbox(label, found.sheets, width=320, **binding)


def _bound_option(draft: Draft, option: str, shown: Any, parse: Any = lambda value: value) -> Any:
    return bound(draft, f"option-{option}", shown, lambda v: Remedy(options={option: parse(v)}))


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
    binding = _bound_option(draft, option, getattr(draft.choices.options, option))
    empty = _AUTOMATIC if found is None else f"{_AUTOMATIC} ({found})"
    st.number_input(label, min_value=0, value=None, placeholder=empty, **binding)


def _undo(draft: Draft, mend: str) -> None:
    is_undone, edit = (
        mend in draft.choices.options.undo,
        partial(_undoing, draft.choices.options, mend),
    )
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
