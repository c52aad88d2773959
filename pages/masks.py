"""Masks: which columns did each step open, for which rows?"""

from tabnet_core.features.masks.page import show_page

show_page()
