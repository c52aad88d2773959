"""Learn: how does TabNet work? One file a lesson."""

from tabnet_core.display.feature import Feature
from tabnet_core.features.learn.stages import lesson_job

__all__ = ["lesson_job"]

FEATURE = Feature(
    page="learn",
    title="Learn",
    icon="school",
    group="Use",
    position=120,
)
