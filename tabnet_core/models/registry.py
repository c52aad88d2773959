"""What every model offers, the models by name, and those of one problem.

A model's module loads on first use, so this one imports none of their libraries.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.training.progress import Callback

DEFAULT_HEADS, DEFAULT_WIDTH = 2, 64  # SAN's, which a page reads without importing torch


class Model(ABC):
    """A fitted model. A subclass is a dataclass, and one line in `MODELS` names it.

    Those that a run stores also have `save(path)` and `load(path, device)`.
    """

    fit_seconds: float = 0.0
    device: str = "cpu"
    threads: int = 1
    note: str = ""  # what it chose on the validation rows, as a sentence
    is_cut_short: bool = False  # it was still improving when its budget ran out

    @classmethod
    @abstractmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        """Learn from the training rows and stop on the validation rows, by the problem's weights.

        A model's own settings follow as keywords. `progress` cancels the fit by raising.
        """

    @abstractmethod
    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units."""

    @property
    @abstractmethod
    def size_bytes(self) -> int: ...

    def curve(self) -> pd.DataFrame | None:
        """For a model that learns in rounds: seconds, and valid_loss as log loss or RMSE."""
        return None


@dataclass(frozen=True)
class ModelEntry:
    label: str
    home: str  # "module:Class" of a `Model`, under this package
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


class Models:
    """Holds the registry's models, fitted on the problem's training rows.

    `settings` gives keyword arguments by model name. `loaders` gives, by model name, a function
    of the progress callback that returns a ready model, such as one saved by an earlier stage.
    Columns in `exclude` are constant in `models.problem` and in every problem made from it.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        seed: int = 0,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        exclude: Iterable[str] = (),
        loaders: Mapping[str, Callable[[Callback | None], Any]] | None = None,
    ) -> None:
        self.seed = seed
        self.settings = dict(settings or {})
        self.problem = problem.excluding(exclude)
        self._loaders = dict(loaders or {})
        self._held: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self.get(name)

    def __setitem__(self, name: str, model: Any) -> None:
        self._held[name] = model

    def get(self, name: str, progress: Callback | None = None) -> Any:
        """The shared model. `progress` hears of the fit, if it takes one."""
        if name not in self._held:
            try:
                loader = self._loaders.get(name)
                self._held[name] = loader(progress) if loader else self.fit(name, progress)
            except Exception as failure:
                # Kept, so that the other methods on this model do not wait for it to fail again.
                self._held[name] = failure
        if isinstance(self._held[name], Exception):
            raise self._held[name]
        return self._held[name]

    def fit(self, name: str, progress: Callback | None = None, **changes: Any) -> Any:
        """A new model with `changes` to its settings. It is not kept."""
        settings = {**self.settings.get(name, {}), **changes}
        return fit_model(name, self.problem, self.seed, progress, **settings)

    def outputs(self, name: str, codes: np.ndarray) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units."""
        return self[name].outputs(codes)
