"""Controls that several views use."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.features.rankings.registry import label_of


def pick_method(label: str, keys: Sequence[str], preferred: str | None, key: str) -> str:
    options = kept(key, keys, preferred if preferred in keys else keys[0])
    return st.selectbox(label, keys, format_func=label_of, width=240, **options)


def pick_page(names: list[str], size: int, key: str) -> list[str]:
    """A stretch of the ordered names that fits in one chart."""
    if len(names) <= size:
        return names

    def describe(page: int) -> str:
        return f"{page * size + 1:,} to {min(len(names), (page + 1) * size):,} of {len(names):,}"

    pages = range(ceil(len(names) / size))
    page = st.selectbox("Ranks", pages, format_func=describe, width=240, **kept(key, pages))
    return names[page * size : (page + 1) * size]


def pick_one(label: str, options: Mapping[Any, str], key: str, default: Any = None) -> Any:
    """A row of buttons with these options' texts, the first one unless there is a default."""
    place = kept(key, options, default or next(iter(options)))
    return st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **place
    )
