"""One row: why this prediction, and what would change it?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.one_row import views

FEATURE = Feature(
    page="one_row",
    title="One row",
    icon="table_rows",
    group="Understand",
    position=70,
    views=(views.path, views.build_up, views.arithmetic, views.shap, views.what_if),
)
