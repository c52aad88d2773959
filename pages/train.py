"""Train: did the model learn?"""

from tabnet_core.features.masks import limit_cost
from tabnet_core.features.train.page import show_page

show_page(limit_cost)
