"""Two groups of rows to compare: any two that the reader chooses, or a segment and the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.features.masks.charts.summaries import groups_chart
from tabnet_core.features.masks.sentences import groups_answer
from tabnet_core.features.masks.stages import read_masks
from tabnet_core.features.masks.view import MaskView, spoken
from tabnet_core.measures.conditions import Condition, conditions_text
from tabnet_core.runs.run import Run

_FEWEST_ROWS = 10
_COLUMNS_DRAWN = 10


def two_groups(view: MaskView, a: Condition | None, b: Condition | None) -> dict[str, MaskView]:
    """By title. A group without a condition holds the rows that the other group does not."""
    groups = {}
    for name, own, other in (("A", a, b), ("B", b, a)):
        if own:
            groups[f"{name}: {spoken(own)}"] = view.where([own])
        else:
            taken = other.holds(view.facet(other.name)) if other else np.zeros(len(view), bool)
            groups[f"{name}: the other rows"] = view.take(~taken)
    return groups


def segment_address(conditions: Sequence[Condition]) -> dict[str, str]:
    """The parameters that open Masks with these rows of the table beside the others."""
    return {"segment": conditions_text(conditions), "section": "Two groups"}


def segment_sides(view: MaskView) -> dict[str, np.ndarray]:
    inside = view.in_segment
    return {"the segment": view.aggregate[inside], "the other rows": view.aggregate[~inside]}


def segment_attention(
    run: Run, table: pd.DataFrame, conditions: Sequence[Condition], *, narrow: bool = False
) -> tuple[go.Figure, str] | None:
    """A segment's mean mask beside the other rows', and a sentence. None for too few rows."""
    view = read_masks(run, table).with_segment(conditions)
    sides = segment_sides(view)
    if min(map(len, sides.values())) < _FEWEST_ROWS:
        return None
    highest = np.maximum(*(masks.mean(axis=0) for masks in sides.values()))
    columns = np.argsort(-highest, kind="stable")[:_COLUMNS_DRAWN]
    chart = groups_chart(replace(view, chosen_columns=columns, narrow=narrow), sides)
    return chart, groups_answer(view.names, sides)
