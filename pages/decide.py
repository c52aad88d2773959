"""Decide: whom do I act on, and what does that gain?"""

from tabnet_core.features.decide.page import show_page

show_page()
