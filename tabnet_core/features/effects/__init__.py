"""Effects: which way does a column push, and by how much?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.effects.compute.stages import column_effect, measure_effects
from tabnet_core.features.effects.views.answers import (
    VIEWS,
    as_json,
    effect_sentences,
    effects_table,
    small_effects,
    strongest_interaction,
)

__all__ = [
    "column_effect", "effect_sentences", "effects_table", "measure_effects", "small_effects",
    "strongest_interaction",
]  # fmt: skip

FEATURE = Feature(
    page="effects",
    title="Effects",
    icon="show_chart",
    group="Understand",
    position=50,
    views=VIEWS,
    as_json=as_json,
)
