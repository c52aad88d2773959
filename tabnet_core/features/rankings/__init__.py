"""Rankings: how do the methods rank the columns, and which columns are needed?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.rankings.api import ranking_of, row_keys
from tabnet_core.features.rankings.charts import shares_chart
from tabnet_core.features.rankings.compute.scores import add_rankings, checked_rankings
from tabnet_core.features.rankings.compute.stages import (
    FIRST_PASS,
    VERDICT_STAGES,
    read_findings,
    read_verdicts,
)
from tabnet_core.features.rankings.methods import all_methods
from tabnet_core.features.rankings.sentences import cautions
from tabnet_core.features.rankings.views import VIEWS, as_json

__all__ = [
    "FIRST_PASS", "VERDICT_STAGES", "add_rankings", "all_methods", "cautions", "checked_rankings",
    "ranking_of", "read_findings", "read_verdicts", "row_keys", "shares_chart",
]  # fmt: skip

FEATURE = Feature(
    page="rankings",
    title="Rankings",
    icon="leaderboard",
    group="Understand",
    position=40,
    views=VIEWS,
    as_json=as_json,
)
