"""Masks: which columns did each step look at, for which rows?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.masks import report
from tabnet_core.features.masks.groups import segment_address, segment_attention
from tabnet_core.features.masks.picks import LEAST_SURE, MOST_WRONG, TYPICAL
from tabnet_core.features.masks.plots import PLOTS
from tabnet_core.features.masks.sample import MaskFacts, shares_of_steps
from tabnet_core.features.masks.sentences import threshold_note
from tabnet_core.features.masks.stages import collect_masks
from tabnet_core.features.masks.unseen import TWIN_NOTE

__all__ = [
    "LEAST_SURE",
    "MOST_WRONG",
    "TWIN_NOTE",
    "TYPICAL",
    "MaskFacts",
    "collect_masks",
    "segment_address",
    "segment_attention",
    "shares_of_steps",
    "threshold_note",
]

FEATURE = Feature(
    page="masks",
    title="Masks",
    icon="grid_view",
    group="Understand",
    position=60,
    report=(ReportPart("Masks", 60, report.describe, after=(collect_masks,)),),
    plots=PLOTS,
    answers=report.answers,
)
