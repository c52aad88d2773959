"""Decide: whom do I act on, and what does that gain?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.decide import report
from tabnet_core.features.decide.api import decide_on
from tabnet_core.features.decide.listing import id_columns
from tabnet_core.features.decide.reasons import reasons_in_words
from tabnet_core.features.decide.report import read_decision
from tabnet_core.features.decide.stages import score_rows

__all__ = ["decide_on", "id_columns", "read_decision", "reasons_in_words", "score_rows"]

FEATURE = Feature(
    page="decide",
    title="Decide",
    icon="checklist",
    group="Use",
    position=100,
    report=(ReportPart("Decide", 100, report.describe, after=(score_rows,)),),
    plots={
        "decide": Plot(report.plot_decide, after=(score_rows,)),
        "lift": Plot(report.plot_lift, after=(score_rows,)),
        "decision_cost": Plot(report.plot_cost, after=(score_rows,)),
        "range_distances": Plot(report.plot_distances, after=(score_rows,)),
    },
    answers=report.answers,
    as_json=report.as_json,
)
