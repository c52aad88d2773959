"""Masks: which columns did each step open, for which rows?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.masks import views
from tabnet_core.features.masks.compute import (
    LEAST_SURE,
    MOST_WRONG,
    TYPICAL,
    collect_masks,
    notable_rows,
    opened_columns,
)
from tabnet_core.features.masks.flow import Box, flow_chart, path_boxes, prediction_text
from tabnet_core.features.masks.selection import select_masks
from tabnet_core.features.masks.sentences import (
    class_name,
    limit_cost,
    output_name,
    threshold_note,
    unused_note,
)
from tabnet_core.features.masks.views import segment_address, segment_attention

__all__ = [
    "LEAST_SURE",
    "MOST_WRONG",
    "TYPICAL",
    "Box",
    "class_name",
    "collect_masks",
    "flow_chart",
    "limit_cost",
    "notable_rows",
    "opened_columns",
    "output_name",
    "path_boxes",
    "prediction_text",
    "segment_address",
    "segment_attention",
    "select_masks",
    "threshold_note",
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
