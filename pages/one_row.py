"""One row: why this prediction, and what if a value changed?"""

from tabnet_core.features.one_row.page import show_page

show_page()
