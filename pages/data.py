"""Data: was my table read correctly, and is anything wrong with it?"""

from tabnet_core.features.table.page import show_page

show_page()
