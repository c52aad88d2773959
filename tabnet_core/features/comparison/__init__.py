"""TabNet vs XGBoost: which model is better on my table, and at what cost?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.comparison import report
from tabnet_core.features.comparison.stages import (
    compare,
    cross_validate,
    read_scoreboard,
    scored_jobs,
    strongest_scoreboard,
)
from tabnet_core.features.comparison.verdict import cautions

__all__ = [
    "cautions",
    "compare",
    "cross_validate",
    "read_scoreboard",
    "scored_jobs",
    "strongest_scoreboard",
]

FEATURE = Feature(
    page="comparison",
    title="TabNet vs XGBoost",
    icon="compare_arrows",
    group="Check",
    position=90,
    report=(ReportPart("TabNet vs XGBoost", 90, report.describe, after=(compare,)),),
    answers=report.answers,
    as_json=report.as_json,
)
