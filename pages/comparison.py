"""TabNet vs XGBoost: which model is better on my table, and at what cost?"""

from tabnet_core.features.comparison.page import show_page

show_page()
