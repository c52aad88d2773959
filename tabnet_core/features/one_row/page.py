"""The One row page. The row and its edits live in the address, so a link shares both."""

import html
import json
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.cells import BLANK, Level, cell_text, level_key
from tabnet_core.data.checks.columns import has_id_name
from tabnet_core.display.labels import shorten
from tabnet_core.display.page import elements
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.elements import safe, show_view, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.display.theme import NEGATIVE, POSITIVE, faded
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import masks
from tabnet_core.features.one_row import views
from tabnet_core.features.one_row.compute import (
    Aim,
    Edits,
    ExplainedRow,
    as_edit,
    suggest,
    usual_aim,
)

_NEW = "new"
# What was chosen for one row makes no sense for the next.
_OF_ONE_ROW = ("edits", "class", "aim", "aim_chance", "way", "editing")
_MEANINGS = {
    "Typical": "A row whose steps are those of most rows, and that is predicted well.",
    "Most wrong": "The test row with the largest error.",
    "Least sure": "The test row that is nearest to another class, or has the widest range.",
}
_MOST_LEVELS, _MOST_FIELDS, _MOST_UNDO_BUTTONS, _ROWS_FOR_A_STEP = 2_000, 60, 6, 2_000
_AS_PREDICTED, _WAYS = "Enough to predict it", ("or more", "or less")
_PERCENTS = (5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 95, 99)
_LINE: dict[str, Any] = {"horizontal": True, "vertical_alignment": "bottom", "gap": "xsmall"}


def show_page() -> None:
    subject = require_subject()
    if not wait_for(subject.run.job(masks.collect_masks)):
        return
    controls, picks = st.container(**_LINE), masks.notable_rows(subject)
    with st.container():
        row = ExplainedRow.of(subject, _asked_number(subject, picks["Typical"][0]))
        try:
            row = row.edited(_asked_edits())
        except TabNetLensError as error:
            show_warning(f"{error} The row is shown without edits.")
    with controls:
        _show_picker(subject, row.number, picks)
        if len(labels := row.target.labels) > 2:
            binding = kept("class", labels, labels[row.predicted])
            label = labels.index(st.selectbox("Explain class", labels, width=130, **binding))
            row = row if label == row.predicted else replace(row, label=label)
    answer = views.path(subject, row)
    elements.show_words(answer, lead=True)
    with st.container(gap="xsmall"):
        column = _show_editor(row)

    def show_path() -> None:
        elements.show_figure(answer, key="path")
        _show_marked_texts(row)
        _show_arithmetic(row)
        elements.show_table(answer, subject, key="path")

    sections: dict[str, Any] = {
        "Step by step": show_path,
        "Why this prediction": lambda: show_view(views.shap, subject, row=row),
        "What would change it": lambda: _show_changes(row),
        "Across one column": lambda: show_view(views.what_if, subject, row=row, column=column),
        "All values": lambda: _show_values(row),
    }
    elements.show_tabs("view", sections)


def _asked_number(subject: Subject, default: int) -> int | None:
    """A position in the table, or None for a row that the user types in."""
    text, rows = st.query_params.get("row", str(default)), len(subject.table)
    if text == _NEW:
        return None
    if text.isdecimal() and len(text) < 20 and int(text) < rows:
        return int(text)
    show_warning(f"There is no row {text[:20]}: this table has rows 0 to {rows - 1:,}.")
    return default


def _select_row(number: int | None, pick: str | None = None) -> None:
    """`pick` is the list of notable rows that is being walked through."""
    keep(row=_NEW if number is None else number, pick=pick, **dict.fromkeys(_OF_ONE_ROW))


def _asked_edits() -> Edits:
    try:
        edits = json.loads(st.query_params.get("edits", "{}"))
    except (ValueError, RecursionError):
        edits = None
    if not isinstance(edits, dict) or not all(isinstance(v, Level | None) for v in edits.values()):
        raise TabNetLensError("The edits in this address cannot be read. Enter them again.")
    return edits


def _set_edits(edits: Edits, **more: object) -> None:
    text = json.dumps(edits, ensure_ascii=False, separators=(",", ":"))
    keep(edits=text if edits else None, **more)


def _show_picker(subject: Subject, number: int | None, picks: dict[str, list[int]]) -> None:
    st.session_state["row_number"] = number
    st.number_input(
        "Row",
        0,
        len(subject.table) - 1,
        value=None,
        placeholder="New",
        key="row_number",
        on_change=lambda: _select_row(st.session_state["row_number"]),
        help="Its position in your table, counted from 0.",
        width=130,
    )
    places = {label: rows.index(number) for label, rows in picks.items() if number in rows}
    # A row can be on several lists. The one being walked through lights up, or else its best.
    followed = st.query_params.get("pick", "")
    lit = followed if followed in places else min(places, key=places.__getitem__, default=None)
    for label, rows in picks.items():
        place = places[label] if label == lit else -1
        st.button(
            f"{label} · {place + 1}" if place > 0 else label,
            key=f"pick-{label}",
            type="primary" if place >= 0 else "secondary",
            help=f"{_MEANINGS[label]} Press again for the next.",
            disabled=not rows,
            on_click=_select_row,
            args=(rows[(place + 1) % len(rows)] if rows else number, label),
        )
    look: Any = "primary" if number is None else "secondary"
    st.button("New row", type=look, on_click=_select_row, args=[None])
    with st.popover("Find by id"):
        _show_finder(subject, number)


def _show_finder(subject: Subject, number: int | None) -> None:
    table, used = subject.table, {*subject.run.spec.columns, subject.run.spec.target}
    likeliest_first = sorted(table.columns, key=lambda name: (not has_id_name(name), name in used))

    def search() -> None:
        column, text = st.session_state["id_column"], st.session_state["row_id"].strip()
        found = _rows_holding(table[column], text).tolist()
        place = (found.index(number) + 1) % len(found) if number in found else 0
        if found:
            _select_row(found[place])
        if len(found) != 1:
            count = f"This is {place + 1} of {len(found):,} rows" if found else "There is no row"
            st.session_state["row_id_note"] = f"{count} where {column} is {text}."

    # A form, since a field alone reports nothing when the same value is entered again.
    with st.form("find", border=False, width=280):
        st.selectbox("Column", likeliest_first, key="id_column")
        st.text_input("Value", key="row_id")
        st.form_submit_button("Find", on_click=search)
    if note := st.session_state.pop("row_id_note", None):
        st.caption(safe(note))


def _rows_holding(cells: pd.Series, text: str) -> np.ndarray:
    """An exact match if there is one, else whatever matches but for case."""
    codes, values = pd.factorize(cells)
    texts = pd.Series([cell_text(value, 15).strip() for value in values.tolist()], dtype=str)
    if not (matches := texts == text).any():
        matches = texts.str.casefold() == text.casefold()
    return np.flatnonzero(np.isin(codes, np.flatnonzero(matches)))


def _show_editor(row: ExplainedRow) -> str:
    """Returns the column under What if. It starts on the one that counts most for this row."""
    names, width = row.unedited.by_weight, 170 if row.subject.narrow else 220
    with st.container(**_LINE):
        name = st.selectbox("What if", names, width=width, **kept("what_if_column", names))
        unit, key = row.column(name).unit, f"what_if_value-{row.subject.run.id}-{row.number}-{name}"
        # Set from the edits on each run, so that undoing one resets it too.
        st.session_state[key] = row.editable(name)
        label, change = f"were, in {shorten(unit, 16)}" if unit else "were", {name: key}
        _field(row, name, label, key=key, width=width, on_change=partial(_apply, row, change))
        several = st.toggle("Edit several", **kept("editing", default=row.number is None))
        if row.number is not None:
            _show_undo(row)
    if several:
        _show_form(row, names[: min(len(row.names), _MOST_FIELDS)])
    for unused in (each for each in dict.fromkeys([name, *row.edits]) if each not in row.names):
        st.caption(f":orange[:material/info:] {safe(masks.unused_note(row.subject, unused))}")
    return name


def _show_undo(row: ExplainedRow) -> None:
    for name in list(row.edits)[:_MOST_UNDO_BUTTONS]:
        old, new = (shorten(each.text(name, 6), 18) for each in (row.unedited, row))
        st.button(
            safe(f"{shorten(name, 18)}: {old} → {new}"),
            key=f"undo-{name}",
            icon=":material/undo:",
            help="Undo this edit",
            on_click=_set_edits,
            args=({other: value for other, value in row.edits.items() if other != name},),
        )
    if len(row.edits) > 1:
        st.button(f"Undo all {len(row.edits)}", type="tertiary", on_click=_set_edits, args=({},))


def _show_form(row: ExplainedRow, chosen: list[str]) -> None:
    # The browser keeps what is typed into a form until it is sent, and sends it even if the field
    # was set from here meanwhile. So fields are set only once, and other edits get another form.
    state = hash((row.subject.run.id, row.number, *row.edits.items()))
    keys = {name: f"field-{state}-{name}" for name in row.subject.problem.names if name in chosen}
    with st.form(f"several-{state}"):
        with st.container(**_LINE):
            for name, key in keys.items():
                st.session_state.setdefault(key, row.editable(name))
                _field(row, name, shorten(row.column(name).label, 22), key=key, width=156)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button("Predict", type="primary", on_click=_apply, args=(row, keys))
            others = f" These {len(keys)} count most for this row; What if has the others."
            st.caption("An empty field is a blank." + others * (len(keys) < len(row.names)))


def _apply(row: ExplainedRow, keys: dict[str, str]) -> None:
    edits = {name: value for name, value in row.edits.items() if name not in keys}
    for name, key in keys.items():
        if st.session_state[key] != row.unedited.editable(name):
            edits[name] = as_edit(st.session_state[key])
    _set_edits(edits)


def _field(row: ExplainedRow, name: str, label: str, **options: Any) -> None:
    column, label = row.column(name), safe(label)
    if column.kind == "text":
        options["width"] = 360
        st.text_area(label, None, **options)
    elif column.kind == "date":
        st.datetime_input(label, None, datetime.min, datetime.max, **options)
    elif column.is_ordered:
        values = column.encode(row.subject.table[name].head(_ROWS_FOR_A_STEP)) + column.offset
        values = values[~np.isnan(values)]
        spread = float(values.std()) if len(values) else 0.0
        step = float(10.0 ** np.floor(np.log10(spread / 2))) if spread else 1.0
        step = max(step, 1.0) if (values % 1 == 0).all() else step
        st.number_input(label, value=None, step=step, format="%.10g", placeholder=BLANK, **options)
    else:
        levels = [*map(level_key, column.levels[:_MOST_LEVELS]), row.editable(name)]
        listed = [level for level in dict.fromkeys(levels) if level is not None]
        options |= {"index": None, "format_func": column.text, "placeholder": BLANK}
        st.selectbox(label, listed, **options)


def _show_marked_texts(row: ExplainedRow) -> None:
    for name in row.names:
        column: Any = row.column(name)
        if column.kind != "text" or not (marks := column.marks(row.cells[name], row.output)):
            continue
        text, most, marked, end = str(row.cells[name]), max(abs(m[2]) for m in marks) or 1, "", 0
        for start, stop, push in marks:
            colour = faded(POSITIVE if push > 0 else NEGATIVE, round(0.5 * abs(push) / most, 2))
            word = f'<span style="background:{colour}">{html.escape(text[start:stop])}</span>'
            marked, end = marked + html.escape(text[end:start]) + word, stop
        with st.container(border=True, gap="xsmall"):
            what = row.quantity
            st.caption(safe(f"In {name}, red words raise the {what}, and blue ones lower it."))
            st.html(f"<p>{marked}{html.escape(text[end:])}</p>")


def _show_arithmetic(row: ExplainedRow) -> None:
    expander = st.expander("The arithmetic", **kept("arithmetic", default=False))
    if expander.open:
        steps = [f"Step {step + 1}" for step in range(len(row.masks))]
        bare: dict[str, Any] = {"required": True, "wrap": True, "label_visibility": "collapsed"}
        with expander:
            step = st.segmented_control("Step", steps, **kept("step_shown", steps), **bare)
            show_view(views.arithmetic, row.subject, key="step", row=row, step=steps.index(step))


def _show_changes(row: ExplainedRow) -> None:
    with st.container(**_LINE):
        aim = _choose_class(row.reference) if row.target.classes else _choose_value(row.reference)
        binding = kept("fixed", row.names, [])
        binding["placeholder"] = "Columns such as age"
        fixed = st.multiselect("Never change", row.names, select_all=False, **binding)
    key = str(row.subject.run.folder), row.subject.run.is_shared, row.number, row.edits
    found = [] if aim.is_met(row) else _suggested(key, row, aim, fixed)
    elements.show_answer(views.changes_answer(row, aim, [e for e, _ in found], len(fixed)))
    for place, (edits, outputs) in enumerate(found):
        card = st.container(border=True, horizontal=True, vertical_alignment="center")
        with card.container(gap="xxsmall"):
            st.markdown(safe(f"Change {views.edits_text(row, edits)}"))
            was, then = (row.amount(each[aim.output]) for each in (row.outputs, outputs))
            what = masks.output_name(row.target, aim.output)
            st.caption(safe(f"The {what} goes from {was} to {then}."))
        card.button("Apply", key=f"apply-{place}", on_click=_accept, args=({**row.edits, **edits},))
    if found:
        st.caption(
            "Each uses only values that your table holds, but the combination may be one that "
            "cannot occur. This is how the model responds, not what would happen in the world."
        )
    elif row.target.classes and not aim.is_met(row) and not aim.probability:
        st.caption("A rare class may never be the likeliest. Aim for a probability of it instead.")


def _choose_class(row: ExplainedRow) -> Aim:
    """It starts on the runner-up."""
    labels = row.target.labels
    runner_up = next(index for index in np.argsort(-row.outputs) if index != row.predicted)
    label = st.selectbox("Aim for", labels, width=170, **kept("aim", labels, labels[runner_up]))
    shares = {_AS_PREDICTED: None, **{f"{share}%": share / 100 for share in _PERCENTS}}
    chosen = st.selectbox("With a probability of", shares, width=190, **kept("aim_chance", shares))
    return Aim(labels.index(label), row.target.threshold, shares[chosen])


def _choose_value(row: ExplainedRow) -> Aim:
    start = float(row.outputs[0])
    usual = usual_aim(start, row.subject.run.job(masks.collect_masks).result.steps.outputs)
    step, binding = abs(float(f"{usual - start:.1g}")), kept("aim", default=usual, resets=["way"])
    value = st.number_input("Aim for", step=step, format="%.10g", width=170, **binding)
    binding = kept("way", _WAYS, _WAYS[value < start])
    way = st.selectbox("Or beyond", _WAYS, width=120, label_visibility="hidden", **binding)
    return Aim(value=value, upward=way == _WAYS[0])


def _accept(edits: Edits) -> None:
    """The aim is written out, since its default may follow the prediction."""
    _set_edits(edits, aim=st.session_state["aim"], way=st.session_state.get("way"))


@st.cache_resource(max_entries=256, ttl="30m", show_spinner="Trying changes…")
def _suggested(key: object, _row: ExplainedRow, aim: Aim, fixed: list[str]) -> list[Any]:
    return suggest(_row, aim, fixed)


def _show_values(row: ExplainedRow) -> None:
    inputs, names = row.subject.problem.names, pd.Index(row.cells, name="Column")
    values = [row.text(n, 15) if n in inputs else cell_text(row.cells[n], 15) for n in names]
    table = pd.DataFrame({"Value": values}, names)
    table["SHAP"] = pd.Series(row.shap[1] * row.target.scale, row.names)
    table["Aggregate mask"] = pd.Series(100 * row.aggregate, row.names)
    roles = dict.fromkeys(inputs, "Not used by TabNet") | {row.target.name: "Target"}
    for step, mask in reversed(list(enumerate(row.masks, 1))):
        role = f"Opened at step {step}" if row.model.is_stepwise else "Input"
        roles |= dict.fromkeys(np.array(row.names)[(mask > 0) | (role == "Input")], role)
    table["Role"] = [roles.get(name, "Ignored") for name in names]
    top, digits = (
        float(100 * row.aggregate.max()),
        "%+.1f points" if row.target.classes else "%+.3g",
    )
    config = {
        "_index": st.column_config.Column(width=140 if row.subject.narrow else None),
        "SHAP": st.column_config.NumberColumn(format=digits),
        "Aggregate mask": st.column_config.ProgressColumn(format="%.1f%%", max_value=top),
    }
    height: Any = "content" if len(table) <= 20 else 600
    st.dataframe(table, column_config=config, placeholder="", height=height)
