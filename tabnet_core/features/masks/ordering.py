"""The order of rows along a heatmap."""

import numpy as np
import pandas as pd

from tabnet_core.features.masks.view import CLUSTER, PREDICTION, SIMILARITY, MaskView
from tabnet_core.measures.cells import is_ordered


def order_labels(view: MaskView) -> list[str]:
    return [SIMILARITY, *(label for label in view.facets if label != CLUSTER)]


def order_rows(view: MaskView, by: str = SIMILARITY) -> tuple[MaskView, pd.Series]:
    """The rows by rising value, blanks last, and those values. Equal ones go by similarity."""
    title = CLUSTER if by == SIMILARITY else by
    values, ties = view.facet(title), view.clusters.places[view.rows]
    if by == PREDICTION and len(view.facts.classes) == 2:
        title, ties = f"Chance of {view.facts.classes[1]}", view.outputs[:, 1]
        values = pd.Series(ties.round(3))
    elif by == PREDICTION and view.facts.classes:
        ties = -view.outputs.max(axis=1)
    ranks = (
        values.rank(na_option="bottom").astype(float) if is_ordered(values) else values.cat.codes
    )
    order = np.lexsort((ties, ranks))
    return view.take(order), values.iloc[order].rename(view.titled(title))
