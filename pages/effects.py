"""Effects: which way does a column push, and by how much?"""

from tabnet_core.features.effects.page import show_page

show_page()
