"""Effects: which way does a column push, and by how much?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.effects.compute.stages import measure_effects
from tabnet_core.features.effects.views import VIEWS, as_json, effects_table, main_effects

__all__ = ["effects_table", "main_effects", "measure_effects"]

FEATURE = Feature(
    page="effects",
    title="Effects",
    icon="show_chart",
    group="Understand",
    position=50,
    views=VIEWS,
    as_json=as_json,
)
