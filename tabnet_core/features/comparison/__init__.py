"""TabNet vs XGBoost: which model is better on my table, and at what cost?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.comparison import report
from tabnet_core.features.comparison.contest import checked_extras
from tabnet_core.features.comparison.plots import PLOTS
from tabnet_core.features.comparison.report import comparison_of
from tabnet_core.features.comparison.stages import compare, compare_more, cross_validate
from tabnet_core.features.comparison.verdict import cautions
from tabnet_core.features.comparison.view import strongest_scoreboard

__all__ = [
    "cautions",
    "checked_extras",
    "compare",
    "compare_more",
    "comparison_of",
    "cross_validate",
    "strongest_scoreboard",
]

FEATURE = Feature(
    page="comparison",
    title="TabNet vs XGBoost",
    icon="compare_arrows",
    group="Check",
    position=90,
    report=(ReportPart("TabNet vs XGBoost", 90, report.describe, after=(compare,)),),
    plots=PLOTS,
    answers=report.answers,
    as_json=report.as_json,
)
