"""Data: was my table read correctly, and is anything wrong with it?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.table import report
from tabnet_core.features.table.specs import spec_for

__all__ = ["spec_for"]

FEATURE = Feature(
    page="data",
    title="Data",
    icon="table",
    group="Start",
    position=10,
    report=(ReportPart("Data", 10, report.describe),),
    plots={"data": Plot(report.plot_target)},
)
