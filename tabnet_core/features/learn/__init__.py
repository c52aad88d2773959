"""Learn: how does TabNet work?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.learn import compute

__all__ = ["compute"]  # registers its stages

FEATURE = Feature(page="learn", title="Learn", icon="school", group="Use", position=120)
