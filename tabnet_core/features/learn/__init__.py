"""Learn: how does TabNet work?"""

from tabnet_core.display.feature import Feature
from tabnet_core.features.learn import stages

__all__ = ["stages"]  # registers them

FEATURE = Feature(page="learn", title="Learn", icon="school", group="Use", position=120)
