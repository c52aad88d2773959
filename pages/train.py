"""Train: did the model learn?"""

from tabnet_core.features.train.page import show_page

show_page()
