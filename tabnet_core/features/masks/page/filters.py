"""Widgets that select rows by a class, an outcome or a column's values."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.display.labels import shorten
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.elements import safe
from tabnet_core.features.masks.view import MaskView
from tabnet_core.measures.cells import cell_text, is_ordered
from tabnet_core.measures.conditions import Condition, OneOf, Within

# What a widget starts on: every row, or one of two sides to compare.
Start = Literal["all", "first", "second"]

_STOPS = 101
_MOST_LEVELS = 500
_FILTERS_ACROSS = 3


def choose_facets(view: MaskView) -> list[str]:
    """What to filter by. A filter that is taken off leaves the address."""
    binding, before = kept("filters", view.facets, []), st.session_state["filters"]

    def change() -> None:
        now = st.session_state["filters"]
        keep(filters=now or None, **{f"filter-{old}": None for old in before if old not in now})

    binding |= {"on_change": change, "placeholder": "Class, right or wrong, a column…"}
    return st.multiselect("Filter rows by", view.facets, select_all=False, **binding)


def choose_filters(view: MaskView, labels: list[str]) -> list[Condition]:
    """A widget for each label. Those left at "everything" give no condition."""
    conditions = []
    for start in range(0, len(labels), _FILTERS_ACROSS):
        places = st.columns(_FILTERS_ACROSS, gap="medium")
        for place, label in zip(places, labels[start : start + _FILTERS_ACROSS], strict=False):
            with place:
                title = safe(shorten(view.titled(label), 40))
                conditions.append(choose_rows(view, label, title, f"filter-{label}", "all"))
    return [condition for condition in conditions if condition]


def choose_rows(view: MaskView, label: str, title: str, key: str, start: Start) -> Condition | None:
    cells = view.facet(label)
    if is_ordered(cells):
        return _choose_range(cells, label, title, key, start)
    present = [str(level) for level, count in cells.value_counts(sort=False).items() if count]
    default = {"all": [], "first": present[:1], "second": present[1:2]}[start]
    options, empty = present[:_MOST_LEVELS], "Any" if start == "all" else "The other rows"
    levels = st.multiselect(title, options, placeholder=empty, **kept(key, options, default))
    return OneOf(label, tuple(levels)) if levels else None


def _choose_range(
    cells: pd.Series, label: str, title: str, key: str, start: Start
) -> Within | None:
    stops = _stops(cells)
    if len(stops) < 2:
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
    return Within(label, lowest, None if high == texts[last] else stops[high])


def _stops(cells: pd.Series) -> dict[str, Any]:
    """A slider's stops by their text: every value if there are few, else percentiles.

    Even steps would put most rows of a skewed column under the first stop.
    """
    values = cells.dropna().sort_values()
    distinct = values.drop_duplicates()
    if len(distinct) > _STOPS:
        distinct = values.iloc[np.linspace(0, len(values) - 1, _STOPS).astype(int)]
    return {cell_text(value): value for value in distinct.tolist()}
