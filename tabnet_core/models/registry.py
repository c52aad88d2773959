"""Every model, by name. Its module loads on first use, so listing them imports no library."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tabnet_core.data.problem import Problem
from tabnet_core.training.progress import Callback


@dataclass(frozen=True)
class Entry:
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
    "tabnet": Entry("TabNet", "tabnet.model:FittedTabNet"),
    "xgboost": Entry("XGBoost", "boosting:BoostedTrees"),
    "catboost": Entry("CatBoost", "other_boosters:CatBoost", needs="catboost"),
    "lightgbm": Entry("LightGBM", "other_boosters:LightGBM", needs="lightgbm"),
    "tabnet_paper": Entry("TabNet, paper preset", "tabnet.model:FittedTabNet", {"preset": "paper"}),
    "san": Entry("SAN", "san:FittedSAN"),
    "forest": Entry("Random forest", "forest:Forest"),
    "linear": Entry("Linear model", "linear:LinearModel"),
    "baseline": Entry("Trivial baseline", "baseline:Baseline"),
}
MODEL_LABELS = {name: entry.label for name, entry in MODELS.items()}

# It has no target and so no outputs, but a run stores it like a model.
_PRETRAINER = Entry("Pretrainer", "tabnet.pretrainer:FittedPretrainer")


def fit_model(
    name: str, problem: Problem, seed: int = 0, progress: Callback | None = None, **settings: Any
) -> Any:
    entry = MODELS[name]
    return entry.kind.fit(problem, seed, progress, **entry.settings | settings)


def load_fitted(name: str, path: Path) -> Any:
    """Open what the `save` of that model, or of "pretrainer", wrote."""
    return (_PRETRAINER if name == "pretrainer" else MODELS[name]).kind.load(path)
