"""What a TabNet takes over from a pretrainer, and the checks that the two fit together."""

from typing import Any

from tabnet_core.data.features import Features
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.models.tabnet.pretrainer import FittedPretrainer


def inherited_features(pretrained: FittedPretrainer, problem: Problem) -> Features:
    """The pretrainer's inputs, read from the problem's codes."""
    seen = [pretrained.encoder.columns[index] for index in pretrained.features.columns]
    kinds = {column.name: column.kind for column in problem.encoder.columns}
    unlike = [column.name for column in seen if kinds.get(column.name) != column.kind]
    if unlike:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(unlike)}, which X lacks or holds as another "
            "type. Pretrain on the same columns that you train on."
        )
    forbidden = [column.name for column in seen if column.name in problem.excluded]
    if forbidden:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(forbidden)}, which this model excludes. "
            "Give the pretrainer the same exclude."
        )
    return pretrained.features.moved(pretrained.encoder, problem.encoder)


def inherited_settings(pretrained: FittedPretrainer, arguments: dict[str, Any]) -> dict[str, Any]:
    """The pretrainer's network settings, which no argument may contradict."""
    inherited = pretrained.settings.network_settings()
    fixed = dict(inherited)
    if "paper" in (pretrained.arguments["preset"], arguments["preset"]):
        fixed["preset"] = pretrained.arguments["preset"]
    for name, value in fixed.items():
        if arguments.get(name) not in (None, value):
            raise TabNetLensError(
                f"{name}={arguments[name]!r}, but the pretrainer has {name}={value!r}. "
                "Give both the same value."
            )
    return inherited
