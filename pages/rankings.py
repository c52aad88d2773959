"""Rankings: how do the methods rank the columns, and which columns are needed?"""

from tabnet_core.features.rankings.page import show_page

show_page()
