"""TabNet, its masks, and the rankings and models to compare it with.

The names in `__all__` are the public interface; every submodule is private. They load on first
use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOME_OF = {
    "SANClassifier": "models.san",
    "SANRegressor": "models.san",
    "TabNetClassifier": "models.tabnet.estimators",
    "TabNetLensError": "errors",
    "TabNetLensWarning": "errors",
    "TabNetPretrainer": "models.tabnet.estimators",
    "TabNetRegressor": "models.tabnet.estimators",
    "analyse": "analysis.notebook",
    "column_effect": "features.effects.compute.stages",
    "compare_models": "features.comparison.compute",
    "counterfactuals": "features.one_row.counterfactuals",
    "load_model": "models.estimator",
    "load_run": "analysis.notebook",
    "rank_features": "features.rankings.api",
    "read_table": "data.reading.api",
    "weak_segments": "features.errors.compute.segments",
}

__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
