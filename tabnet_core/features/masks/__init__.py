"""Masks: which columns did each step open, for which rows?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.masks import views
from tabnet_core.features.masks.compute import collect_masks, notable_rows
from tabnet_core.features.masks.flow import flow_chart, tree_beside_steps
from tabnet_core.features.masks.paths import opened_columns
from tabnet_core.features.masks.sentences import (
    limit_cost,
    output_name,
    threshold_note,
    unused_note,
)
from tabnet_core.features.masks.views import segment_address

__all__ = [
    "collect_masks",
    "flow_chart",
    "limit_cost",
    "notable_rows",
    "opened_columns",
    "output_name",
    "segment_address",
    "threshold_note",
    "tree_beside_steps",
    "unused_note",
]

FEATURE = Feature(
    page="masks",
    title="Masks",
    icon="grid_view",
    group="Understand",
    position=60,
    views=(views.masks, views.paths, views.steps, views.faithfulness),
)
