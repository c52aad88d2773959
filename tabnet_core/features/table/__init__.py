"""Data: was my table read correctly, and is anything wrong with it?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.table import views
from tabnet_core.features.table.drafts import spec_for

__all__ = ["spec_for"]

FEATURE = Feature(
    page="data",
    title="Data",
    icon="table",
    group="Start",
    position=10,
    views=(views.target, views.columns, views.first_rows),
)
