"""What a TabNet takes over from a pretrainer, and the checks that the two fit together."""

from typing import Any

from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import Features
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.models.pretrainer import TabNetPretrainer


def inherited_features(pretrained: Any, encoder: TableEncoder, excluded: set[str]) -> Features:
    """The pretrainer's inputs, read from the codes of `encoder`."""
    if not isinstance(pretrained, TabNetPretrainer) or not pretrained.__sklearn_is_fitted__():
        raise TabNetLensError(
            "pretrained must be a fitted TabNetPretrainer. Pass TabNetPretrainer().fit(X)."
        )
    seen = [pretrained.encoder_.columns[index] for index in pretrained.features_.columns]
    kinds = {column.name: column.kind for column in encoder.columns}
    unlike = [column.name for column in seen if kinds.get(column.name) != column.kind]
    if unlike:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(unlike)}, which X lacks or holds as another "
            "type. Pretrain on the same columns that you train on."
        )
    forbidden = [column.name for column in seen if column.name in excluded]
    if forbidden:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(forbidden)}, which this model excludes. "
            "Give the pretrainer the same exclude."
        )
    return pretrained.features_.moved(pretrained.encoder_, encoder)


def inherited_settings(pretrained: TabNetPretrainer, arguments: dict[str, Any]) -> dict[str, Any]:
    """The pretrainer's network settings, which no argument may contradict."""
    inherited = pretrained.settings_.network_settings()
    fixed = dict(inherited)
    if "paper" in (pretrained.preset, arguments["preset"]):
        fixed["preset"] = pretrained.preset
    for name, value in fixed.items():
        if arguments.get(name) not in (None, value):
            raise TabNetLensError(
                f"{name}={arguments[name]!r}, but the pretrainer has {name}={value!r}. "
                "Give both the same value."
            )
    return inherited
