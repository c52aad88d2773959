"""Errors: where does the model fail, and for whom?"""

from tabnet_core.features.errors.page import show_page

show_page()
