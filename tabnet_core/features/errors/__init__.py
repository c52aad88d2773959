"""Errors: where does the model fail, and for whom?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.errors import report, results
from tabnet_core.features.errors.results import error_cautions, segments_table, weakest_segment
from tabnet_core.features.errors.stages import find_errors

__all__ = ["error_cautions", "find_errors", "segments_table", "weakest_segment"]

FEATURE = Feature(
    page="errors",
    title="Errors",
    icon="troubleshoot",
    group="Check",
    position=80,
    report=(ReportPart("Errors", 80, report.describe, after=(find_errors,)),),
    plots={
        "errors": Plot(results.plot_segments, after=(find_errors,)),
        "errors_by_group": Plot(results.plot_groups, after=(find_errors,)),
        "errors_over_time": Plot(results.plot_time, after=(find_errors,)),
        "drift": Plot(results.plot_drift, after=(find_errors,)),
    },
    answers=report.answers,
    as_json=report.as_json,
)
