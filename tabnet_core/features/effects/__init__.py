"""Effects: which way does a column push, and by how much?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.effects import report, results
from tabnet_core.features.effects.results import effect_sentences, effects_table, small_effects
from tabnet_core.features.effects.stages import measure_effects

__all__ = ["effect_sentences", "effects_table", "measure_effects", "small_effects"]

FEATURE = Feature(
    page="effects",
    title="Effects",
    icon="show_chart",
    group="Understand",
    position=50,
    report=(ReportPart("Effects", 50, report.describe, after=(measure_effects,)),),
    plots={
        "effects": Plot(results.plot_effect, after=(measure_effects,)),
        "all_effects": Plot(results.plot_gallery, after=(measure_effects,)),
        "interaction": Plot(results.plot_pair, after=(measure_effects,)),
    },
    answers=report.answers,
    as_json=report.as_json,
)
