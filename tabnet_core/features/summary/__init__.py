"""Summary: what do I tell my manager?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.summary import report
from tabnet_core.features.train import train

FEATURE = Feature(
    page="summary",
    title="Summary",
    icon="summarize",
    group="Understand",
    position=30,
    report=(ReportPart("Summary", 0, report.describe, after=(train,)),),
    plots={"summary": Plot(report.plot_quality, after=(train,))},
)
