"""Export: how do I take this with me?"""

from tabnet_core.display.feature import Feature
from tabnet_core.features.export.predictions import FORMATS, as_records, file_bytes, predict_for_run
from tabnet_core.features.export.report.document import report_html
from tabnet_core.features.export.stages import predict

__all__ = ["FORMATS", "as_records", "file_bytes", "predict", "predict_for_run", "report_html"]

FEATURE = Feature(
    page="export",
    title="Export",
    icon="download",
    group="Use",
    position=110,
)
