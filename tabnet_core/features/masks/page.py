"""The Masks page: the answer, the controls, the heatmaps, and tabs that follow the filters."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.cells import cell_text
from tabnet_core.display.labels import shorten
from tabnet_core.display.page import elements
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.elements import safe, show_note
from tabnet_core.display.page.moving import go_to
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.display.views import Answer
from tabnet_core.features.masks import views
from tabnet_core.features.masks.charts import group_heatmaps, groups_chart
from tabnet_core.features.masks.compute import check_faithfulness, collect_masks
from tabnet_core.features.masks.selection import (
    COLUMNS_DRAWN,
    ROWS_DRAWN,
    SEGMENT,
    SIMILARITY,
    MaskSelection,
    select_masks,
    spoken,
)
from tabnet_core.features.masks.sentences import groups_answer
from tabnet_core.measures.conditions import Condition, OneOf, Within, read_conditions
from tabnet_core.words import counted

# What a widget starts on: every row, or one of two sides to compare.
Start = Literal["all", "first", "second"]

_ROW_CHOICES = (30, 60, 120, ROWS_DRAWN, 480, 720)
_MOST_COLUMNS, _NARROW_ROWS, _NARROW_COLUMNS = 60, 60, 12
_STOPS, _MOST_LEVELS, _FILTERS_ACROSS = 101, 500, 3
_ALL = "All"

# Streamlit reports no clicks on heatmaps. A chart is built anew whenever it changes, so each is
# wired up when the pointer first meets it. A click on a row waits to see whether it is the first
# half of a double-click, which zooms out.
_SCRIPT = """
export default function ({ setTriggerValue }) {
  let waiting, isSecond;
  const wire = (event) => {
    isSecond = waiting !== undefined;
    waiting = clearTimeout(waiting);
    const plot = event.target.closest?.(".js-plotly-plot");
    if (!plot?.on || !plot.closest(".st-key-masks, .st-key-groups, .st-key-paths")) return;
    if (plot.answer) plot.removeListener("plotly_click", plot.answer);
    plot.answer = ({ points: [point] }) => {
      if (plot.closest(".st-key-paths")) {
        setTriggerValue("path", `/${point.customdata}`);
        document.querySelector(".st-key-order").scrollIntoView({ block: "center" });
      } else if (!isSecond) waiting = setTimeout(() => {
        waiting = undefined;
        setTriggerValue("row", String(point.x));
      }, 400);
    };
    plot.on("plotly_click", plot.answer);
  };
  document.addEventListener("pointerdown", wire, true);
  return () => document.removeEventListener("pointerdown", wire, true);
}
"""
_listener = st.components.v2.component("mask_clicks", js=_SCRIPT)


def show_page() -> None:
    subject = require_subject()
    if not wait_for(subject.run.job(collect_masks)):
        return
    top, everything = st.container(gap="xsmall"), select_masks(subject)
    if text := st.query_params.get("segment"):
        with top, elements.errors_as_messages():
            everything = everything.with_segment(read_conditions(text))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = kept("order", everything.orders, SEGMENT if everything.segment else SIMILARITY)
        order = st.selectbox("Order rows by", everything.orders, width=190, **binding)
        everything = _choose_path(everything)
        labels = _choose_facets(everything)
        display = st.popover("Display", icon=":material/tune:")
    with st.container():
        selection = everything.where(_choose_filters(everything, labels))
    if not len(selection):
        with top:
            elements.headline("No row matches.", f"Widen the filters: {selection.filters}.")
        return
    with display:
        selection = _choose_size(selection)
    answer = views.masks(subject, order, selection=selection)
    with top:
        _show_headline(selection, answer)
    how = "Click a slice to open its row, drag to zoom, and double-click to zoom out."
    how = "Tap a slice to open its row." if subject.narrow else how
    elements.show_figure(replace(answer, notes=[]), key="masks")
    elements.show_words(Answer(points=answer.points))
    st.caption(safe(" ".join([answer.notes[0], how, *answer.notes[1:]])))
    _show_sections(selection, replace(everything, chosen_columns=selection.columns))
    elements.show_table(answer, subject, key="masks")
    clicked = _listener(key="clicks", on_row_change=lambda: None, on_path_change=_follow_path)
    if clicked.row is not None:
        go_to("one_row", row=clicked.row)


def _follow_path() -> None:
    if path := st.session_state["clicks"].get("path"):
        keep(path=path.removeprefix("/") or None)


def _show_headline(selection: MaskSelection, answer: Answer) -> None:
    if not selection.segment:
        elements.show_words(replace(answer, points=()), lead=True)
        return
    inside = selection.in_segment
    sides = {"the segment": selection.take(inside), "the other rows": selection.take(~inside)}
    elements.headline(_compared(sides), views.segment_basis(selection))
    look: dict[str, Any] = {"type": "tertiary", "icon": ":material/close:"}
    st.button("Drop the segment", on_click=lambda: keep(segment=None, section=None), **look)


def _compared(groups: dict[str, MaskSelection], step: int | None = None) -> str:
    """Under a model of no use, no finding is stated."""
    is_useless = any(group.subject.warning for group in groups.values())
    return "These masks are not compared." if is_useless else groups_answer(groups, step)


def _choose_path(selection: MaskSelection) -> MaskSelection:
    branches = [branch for branch in selection.stored.paths if branch.share < 1]
    if not branches:
        return selection
    titles = {_ALL: _ALL} | {b.key: f"{b.key}: {b.rule}".removesuffix(": ") for b in branches}
    look: dict[str, Any] = {
        "format_func": titles.get,
        "width": 150 if selection.subject.narrow else 280,
    }
    key = st.selectbox("Path", titles, **look, **kept("path", titles))
    return selection if key == _ALL else selection.on_path(key)


def _choose_size(selection: MaskSelection) -> MaskSelection:
    narrow, count = selection.subject.narrow, len(selection.names)
    binding = kept("rows_drawn", _ROW_CHOICES, _NARROW_ROWS if narrow else ROWS_DRAWN)
    rows = st.select_slider("Most rows drawn", _ROW_CHOICES, **binding)
    if count > (usual := _NARROW_COLUMNS if narrow else COLUMNS_DRAWN):
        limits = 2, min(count, _MOST_COLUMNS)
        binding = kept("columns_drawn", default=usual, within=limits)
        count = st.slider("Leading columns drawn", *limits, **binding)
    columns = selection.top_columns(count)
    if st.toggle("Columns in the table's order", **kept("table_order", default=False)):
        columns = np.sort(columns)
    return replace(selection, rows_drawn=rows, chosen_columns=columns)


def _choose_facets(selection: MaskSelection) -> list[str]:
    """What to filter by. A filter that is taken off leaves the address."""
    binding, before = kept("filters", selection.facets, []), st.session_state["filters"]

    def change() -> None:
        now = st.session_state["filters"]
        keep(filters=now or None, **{f"filter-{old}": None for old in before if old not in now})

    binding |= {"on_change": change, "placeholder": "Class, right or wrong, a column…"}
    return st.multiselect("Filter rows by", selection.facets, select_all=False, **binding)


def _choose_filters(selection: MaskSelection, labels: list[str]) -> list[Condition]:
    """A widget for each label. Those left at "everything" give no condition."""
    conditions = []
    for start in range(0, len(labels), _FILTERS_ACROSS):
        places = st.columns(_FILTERS_ACROSS, gap="medium")
        for place, label in zip(places, labels[start : start + _FILTERS_ACROSS], strict=False):
            cells = selection.facet(label)
            title = safe(shorten(selection.column(cells).label, 40))
            with place:
                conditions.append(_choose_rows(cells, title, f"filter-{label}", "all"))
    return [condition for condition in conditions if condition]


def _choose_rows(cells: pd.Series, title: str, key: str, start: Start) -> Condition | None:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return _choose_range(cells, title, key, start)
    present = [str(level) for level, count in cells.value_counts(sort=False).items() if count]
    default = {"all": [], "first": present[:1], "second": present[1:2]}[start]
    options, empty = present[:_MOST_LEVELS], "Any" if start == "all" else "The other rows"
    levels = st.multiselect(title, options, placeholder=empty, **kept(key, options, default))
    return OneOf(str(cells.name), tuple(levels)) if levels else None


def _choose_range(cells: pd.Series, title: str, key: str, start: Start) -> Within | None:
    # Percentiles: even steps would put most rows of a skewed column under the first stop.
    values = cells.dropna().sort_values()
    if len(distinct := values.drop_duplicates()) > _STOPS:
        distinct = values.iloc[np.linspace(0, len(values) - 1, _STOPS).astype(int)]
    if len(stops := {cell_text(value): value for value in distinct.tolist()}) < 2:
        st.caption(f"{title}: these rows have no two different values.")
        return None
    texts, last = list(stops), len(stops) - 1
    middle = min(int((pd.Series(stops.values()) <= cells.median()).sum()), last)
    first, final = {"all": (0, last), "first": (0, middle - 1), "second": (middle, last)}[start]
    default = texts[first], texts[final]
    low, high = st.select_slider(title, texts, default, **kept(key, texts, default))
    if (low, high) == (texts[0], texts[last]):
        return None
    lowest = None if low == texts[0] else stops[low]
    return Within(str(cells.name), lowest, None if high == texts[last] else stops[high])


def _show_sections(selection: MaskSelection, unfiltered: MaskSelection) -> None:
    subject = selection.subject

    def show_paths() -> None:
        answer = views.paths(subject)
        elements.show_words(answer)
        click = "Click a box to see only its rows in the heatmaps."
        elements.show_figure(replace(answer, notes=[*answer.notes, click]), key="paths")

    def show_faithfulness() -> None:
        if wait_for(subject.run.job(check_faithfulness)):
            elements.show_view(views.faithfulness, subject)

    sections: dict[str, Any] = {"Paths": show_paths} if selection.stored.paths else {}
    sections |= {
        "Steps × columns": lambda: elements.show_view(views.steps, subject, selection=selection),
        "Two groups": lambda: _show_groups(selection, unfiltered),
        "Faithfulness": show_faithfulness,
    }
    elements.show_tabs("section", sections)


def _show_groups(chosen: MaskSelection, unfiltered: MaskSelection) -> None:
    masks = {"Aggregate": None, **{f"Step {step + 1}": step for step in range(len(chosen.masks))}}
    by, *places, which = st.columns([3, 4, 4, 2.4], gap="medium")
    binding = kept("compare_by", chosen.facets, resets=["group_a", "group_b"])
    label = by.selectbox("Compare by", chosen.facets, **binding)
    # A filter on the very thing that is compared would leave one side without rows.
    selection = unfiltered.where([each for each in chosen.conditions if each.name != label])
    selection, cells = replace(selection, rows_drawn=chosen.rows_drawn), selection.facet(label)
    with places[0]:
        a = _choose_rows(cells, "Group A", "group_a", "first")
    with places[1]:
        b = _choose_rows(cells, "Group B", "group_b", "second")
    step = masks[which.selectbox("Mask", masks, **kept("compared_mask", masks))]
    groups = {}
    for name, own, other in (("A", a, b), ("B", b, a)):
        inside = own.holds(cells) if own else ~other.holds(cells) if other else cells.index >= 0
        groups[f"{name}: {spoken(own) if own else 'the other rows'}"] = selection.take(inside)
    one, another = groups.values()
    shared = len(np.intersect1d(one.rows, another.rows))
    if not len(one) or not len(another):
        show_note("One group has no rows. Widen it, or choose something else to compare by.")
        return
    if shared == len(one) == len(another):
        show_note("Both groups hold the same rows. Change one, or compare by something else.")
        return
    named = {"group A": one, "group B": another}
    elements.show_answer(_compared(named, step))
    elements.show_chart(groups_chart(selection, named, step), key="means", alt="Their mean masks.")
    elements.show_chart(group_heatmaps(selection, groups, step), key="groups", alt="Both groups.")
    notes = [f"The groups hold {len(one):,} and {len(another):,} of the sampled rows."]
    if shared:
        notes.append(f"They have {counted(shared, 'row')} in common, which makes them look alike.")
    if len(selection) > len(chosen):
        notes.append(f"The filter on {label} is set aside here, so that both sides have rows.")
    st.caption(safe(" ".join(notes)))
