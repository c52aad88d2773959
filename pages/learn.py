"""Learn: how does TabNet work?"""

from tabnet_core.ui.learn.catalogue import show_lessons

show_lessons()
