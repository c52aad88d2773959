"""Learn: how does TabNet work?"""

from tabnet_core.features.learn.page import show_page

show_page()
