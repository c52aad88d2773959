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

    # Comparison

    # Rankings

)
# fmt: on

STAGES = {stage.name: stage for stage in _ALL}
