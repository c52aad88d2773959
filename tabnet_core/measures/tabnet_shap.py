"""Earlier names of what is now in `models.shapley`."""

from tabnet_core.models.shapley import background_rows as background_rows
from tabnet_core.models.shapley import tabnet_shap as tabnet_shap
