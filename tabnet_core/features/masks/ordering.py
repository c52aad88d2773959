"""The order of rows along a heatmap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.features.masks.view import CLUSTER, PREDICTION, SIMILARITY, MaskView
from tabnet_core.measures.cells import is_ordered


@dataclass(frozen=True, eq=False)
class Ordering:
    view: MaskView  # with its rows in order
    title: str
    values: pd.Series  # what they were ordered by


def order_labels(view: MaskView) -> list[str]:
    return [SIMILARITY, *(label for label in view.facets if label != CLUSTER)]


def order_rows(view: MaskView, by: str = SIMILARITY) -> Ordering:
    """Rising values, blanks last. Rows of equal value go by similarity."""
    title = CLUSTER if by == SIMILARITY else by
    values, ties = view.facet(title), view.clusters.places[view.rows]
    if by == PREDICTION and len(view.facts.classes) == 2:
        title, ties = f"Chance of {view.facts.classes[1]}", view.outputs[:, 1]
        values = pd.Series(ties.round(3))
    elif by == PREDICTION and view.facts.classes:
        ties = -view.outputs.max(axis=1)
    ranks = values.rank(method="dense", na_option="bottom") if is_ordered(values) else None
    order = np.lexsort((ties, values.cat.codes if ranks is None else ranks.astype(float)))
    return Ordering(view.take(order), view.titled(title), values.iloc[order].reset_index(drop=True))
