"""Summary: what do I tell my manager?"""

from tabnet_core.features.summary.page import show_page

show_page()
