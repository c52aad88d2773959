"""TabNet vs XGBoost: which model is better on my table, and at what cost?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.comparison.compute.contest import checked_extras
from tabnet_core.features.comparison.compute.scoreboard import Scoreboard, cautions, label_of
from tabnet_core.features.comparison.compute.stages import (
    compare,
    compare_more,
    cross_validate,
    scoreboards,
    store_rivals,
    strongest_scoreboard,
)
from tabnet_core.features.comparison.views import VIEWS, as_json, comparison_of, linear_does_as_well

__all__ = [
    "Scoreboard", "cautions", "checked_extras", "compare", "compare_more", "comparison_of",
    "cross_validate", "label_of", "linear_does_as_well", "scoreboards", "store_rivals",
    "strongest_scoreboard",
]  # fmt: skip

FEATURE = Feature(
    page="comparison",
    title="TabNet vs XGBoost",
    icon="compare_arrows",
    group="Check",
    position=90,
    views=VIEWS,
    as_json=as_json,
)
