"""Export: how do I take this with me?"""

from tabnet_core.display.feature import Feature
from tabnet_core.features.export.predictions import FORMATS, predict_for_run, score_new_rows
from tabnet_core.features.export.report import report_html
from tabnet_core.features.export.stages import predict

__all__ = ["FORMATS", "predict", "predict_for_run", "report_html", "score_new_rows"]

FEATURE = Feature(
    page="export",
    title="Export",
    icon="download",
    group="Use",
    position=110,
)
