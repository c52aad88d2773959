"""Learn: how does TabNet work?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.learn.compute import trained

__all__ = ["trained"]  # registers its stages

FEATURE = Feature(page="learn", title="Learn", icon="school", group="Use", position=120)
