"""Learn: how does TabNet work?"""

from tabnet_core.features.learn.page import show_lessons

show_lessons()
