"""Export: how do I take this with me, and does it still hold on new rows?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.export.newer_run import importance_shift, with_new_rows
from tabnet_core.features.export.predictions import (
    FORMATS,
    check_new_rows,
    predict_for_run,
    score_new_rows,
)
from tabnet_core.features.export.report import report_html
from tabnet_core.features.export.stages import predict

__all__ = [
    "FORMATS",
    "check_new_rows",
    "predict",
    "predict_for_run",
    "report_html",
    "score_new_rows",
    "with_new_rows",
]

FEATURE = Feature(
    page="export",
    title="Export",
    icon="download",
    group="Use",
    position=110,
    views=(importance_shift,),
)
