"""TabNet: `estimators` is the public face, `model` fits it, and `nn.tabnet` is the network."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name not in ("TabNetClassifier", "TabNetRegressor"):
        raise AttributeError(name)
    from tabnet_core.models.tabnet import estimators

    return getattr(estimators, name)
