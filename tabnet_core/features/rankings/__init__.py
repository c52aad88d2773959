"""Rankings: which columns matter, which are needed, and how sure can I be?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.rankings import report
from tabnet_core.features.rankings.plots import PLOTS
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.result import FeatureRanking, ranking_of
from tabnet_core.features.rankings.sentences import cautions, lead
from tabnet_core.features.rankings.stages import FIRST_PASS, find_needed, read_findings

__all__ = [
    "FIRST_PASS", "FeatureRanking", "all_methods", "cautions", "find_needed", "lead", "ranking_of",
    "read_findings",
]  # fmt: skip

FEATURE = Feature(
    page="rankings",
    title="Rankings",
    icon="leaderboard",
    group="Understand",
    position=40,
    report=(ReportPart("Rankings", 40, report.describe, after=FIRST_PASS),),
    plots=PLOTS,
    answers=report.answers,
    as_json=report.as_json,
)
