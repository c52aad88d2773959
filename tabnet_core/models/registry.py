"""Every model, by name. Its module loads on first use, so listing them imports no library."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tabnet_core.data.problem import Problem
from tabnet_core.training.progress import Callback


@dataclass(frozen=True)
class ModelEntry:
    label: str
    home: str  # "module:Class" of a `contract.Model`, under this package
    settings: dict[str, Any] = field(default_factory=dict)
    needs: str | None = None  # a library that we do not install

    @property
    def is_installed(self) -> bool:
        return self.needs is None or find_spec(self.needs) is not None

    @property
    def kind(self) -> Any:
        return resolve_name(f"{__package__}.{self.home}")


MODELS = {
    "tabnet": ModelEntry("TabNet", "tabnet.model:FittedTabNet"),
    "xgboost": ModelEntry("XGBoost", "boosting:BoostedTrees"),
    "catboost": ModelEntry("CatBoost", "other_boosters:CatBoost", needs="catboost"),
    "lightgbm": ModelEntry("LightGBM", "other_boosters:LightGBM", needs="lightgbm"),
    "tabnet_paper": ModelEntry(
        "TabNet, paper preset", "tabnet.model:FittedTabNet", {"preset": "paper"}
    ),
    "san": ModelEntry("SAN", "san:FittedSAN"),
    "forest": ModelEntry("Random forest", "forest:Forest"),
    "linear": ModelEntry("Linear model", "linear:LinearModel"),
    "baseline": ModelEntry("Trivial baseline", "linear:Baseline"),
}
MODEL_LABELS = {name: entry.label for name, entry in MODELS.items()}

# It has no target and so no outputs, but a run stores it like a model.
_PRETRAINER = ModelEntry("Pretrainer", "tabnet.pretrainer:FittedPretrainer")


def fit_model(
    name: str, problem: Problem, seed: int = 0, progress: Callback | None = None, **settings: Any
) -> Any:
    entry = MODELS[name]
    return entry.kind.fit(problem, seed, progress, **entry.settings | settings)


def load_fitted(name: str, path: Path, device: str = "auto") -> Any:
    """Open what the `save` of that model, or of "pretrainer", wrote."""
    return (_PRETRAINER if name == "pretrainer" else MODELS[name]).kind.load(path, device)
