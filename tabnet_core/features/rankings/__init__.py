"""Rankings: which columns matter, which are needed, and how sure can I be?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.rankings import report
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.stages import FIRST_PASS, read_findings

__all__ = ["FIRST_PASS", "all_methods", "read_findings"]

FEATURE = Feature(
    page="rankings",
    title="Rankings",
    icon="leaderboard",
    group="Understand",
    position=40,
    report=(ReportPart("Rankings", 40, report.describe, after=FIRST_PASS),),
    answers=report.answers,
    as_json=report.as_json,
)
