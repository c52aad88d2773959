"""Every stage of an analysis. Automatic ones start in this order."""

# ruff: noqa: E501

from tabnet_core.runs.stage import Stage

_TABNET = ("tabnet",)

# One stage a line reads as a table.
# fmt: off
_ALL = (
    Stage("pretrain", "Pretraining", "tabnet:pretrain", automatic=True, applies=lambda spec: spec.pretrain),
    Stage("tabnet", "TabNet", "tabnet:train", ("pretrain",), automatic=True),
    # Masks
    Stage("masks", "Masks", "masks:collect", _TABNET, automatic=True),

    # Comparison
    Stage("comparison", "XGBoost comparison", "comparison:compare", _TABNET, automatic=True),
    Stage("more_models", "More models", "comparison:compare", ("comparison",), slow=True),
    Stage("cross_validation", "Cross-validation", "comparison:cross_validate", ("comparison",), slow=True),
    Stage("learning_curve", "Learning curves", "comparison:trace_learning_curve", ("comparison",), slow=True),
    Stage("tuning", "Tuning", "comparison:tune", ("comparison",), slow=True),

    # Rankings
    Stage("rankings", "Rankings", "rankings:without_tabnet", automatic=True),
    Stage("tabnet_rankings", "TabNet's rankings", "rankings:with_tabnet", _TABNET, automatic=True),
    Stage("faithfulness", "Faithfulness of masks", "masks:check_faithfulness", ("masks",), automatic=True),
    Stage("repeats", "Noise floor", "rankings:repeats", ("rankings", "tabnet_rankings"), automatic=True, slow=True),
    Stage("retraining", "Proof by retraining", "rankings:retraining", ("repeats",), automatic=True, slow=True),
    Stage("other_san", "SAN", "rankings:other_san"),

    # Export
    Stage("predict", "Predictions", "predictions:predict", _TABNET),

    # Lessons
    Stage("lesson_layers", "The lesson's network", "lessons:record_layers"),
    Stage("lesson_forming", "The lesson's networks", "lessons:watch_training"),
    Stage("lesson_filling", "The lesson's pretraining", "lessons:pretrain"),
    Stage("lesson_rivals", "The lesson's models", "lessons:compare_methods"),
)
# fmt: on

STAGES = {stage.name: stage for stage in _ALL}
