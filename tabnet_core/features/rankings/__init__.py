"""Rankings: how do the methods rank the columns, and which columns are needed?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.rankings import views
from tabnet_core.features.rankings.api import FeatureRanking, ranking_of
from tabnet_core.features.rankings.compute.own import add_rankings, checked_rankings
from tabnet_core.features.rankings.compute.stages import (
    FIRST_PASS,
    VERDICT_STAGES,
    find_needed,
    read_findings,
    read_verdicts,
)
from tabnet_core.features.rankings.compute.verdicts import (
    CANNOT_TELL,
    COVERED,
    NEEDED,
    NO_SIGNAL,
    ColumnVerdict,
    Verdicts,
)
from tabnet_core.features.rankings.methods import all_methods
from tabnet_core.features.rankings.sentences import cautions

__all__ = [
    "CANNOT_TELL", "COVERED", "FIRST_PASS", "NEEDED", "NO_SIGNAL", "VERDICT_STAGES",
    "ColumnVerdict", "FeatureRanking", "Verdicts", "add_rankings", "all_methods", "cautions",
    "checked_rankings", "find_needed", "ranking_of", "read_findings", "read_verdicts",
]  # fmt: skip


def lead(findings):  # type: ignore[no-untyped-def]
    return findings.verdicts.sentence


FEATURE = Feature(
    page="rankings",
    title="Rankings",
    icon="leaderboard",
    group="Understand",
    position=40,
    views=views.VIEWS,
    as_json=views.as_json,
)
