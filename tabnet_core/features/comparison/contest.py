"""The contestants on one split: what each predicts for the test rows, and what it costs."""

import timeit
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.comparison.scoreboard import RIVALS, Cost, Scoreboard, label_of
from tabnet_core.models.contract import Model
from tabnet_core.models.fitted import Models
from tabnet_core.models.registry import MODELS

if TYPE_CHECKING:
    from tabnet_core.features.comparison.own_models import OwnModel

USUAL = (*RIVALS, "baseline", "linear", "forest")

Report = Callable[[float, str], None]  # the fraction done, and the model at work

_TIMED_ROWS = 1000
_TIMINGS = 3


@dataclass(frozen=True, eq=False)
class Entry:
    outputs: np.ndarray  # (test rows, outputs)
    cost: Cost
    history: pd.DataFrame | None = None  # seconds, valid_loss (log loss or RMSE)


def optional_models() -> list[str]:
    """The keys of those that can be added on this machine."""
    return [name for name, entry in MODELS.items() if name not in USUAL and entry.is_installed]


def checked_extras(names: Iterable[Any]) -> list[str]:
    asked, offered = list(names), optional_models()
    for name in asked:
        if isinstance(name, str) and name in MODELS and not MODELS[name].is_installed:
            raise TabNetLensError(
                f"{label_of(name)} is not installed. Run `pip install {MODELS[name].needs}`."
            )
        if name not in offered:
            raise TabNetLensError(
                f"There is no extra model {name!r}. Use {quote_some(offered, len(offered))}; "
                "in Python, an estimator of your own goes in as {'its name': estimator}."
            )
    return [name for name in offered if name in asked]


class Contest:
    """Every contestant gets the rows, columns and weights of `models.problem`."""

    def __init__(self, models: Models, own: Sequence["OwnModel"] = ()) -> None:
        self.models, self.problem = models, models.problem
        self.entries: dict[str, Entry] = {}
        self._own = {model.name: model for model in own}

    def enter(self, names: Sequence[str], report: Report = lambda *_: None) -> None:
        """Fit and measure the models that are not in yet. All but the two rivals may fail."""
        for done, name in enumerate(names):
            if name in self.entries:
                continue

            def tell(fraction: float, done: int = done, name: str = name) -> None:
                report((done + fraction) / len(names), label_of(name))

            tell(0)
            try:
                self.entries[name] = self._play(name, tell)
            except Exception as error:
                if name in RIVALS:
                    raise
                warnings.warn(f"{label_of(name)} is left out. {error}", TabNetLensWarning, 2)

    def _play(self, name: str, tell: Callable[[float], None]) -> Entry:
        if name in self._own:
            return self._own[name].play(self.problem, self.models.seed)
        return measure(self.models.get(name, lambda now: tell(now.fraction)), self.problem)

    def scoreboard(self) -> Scoreboard:
        return scoreboard_of(self.problem, self.entries)


def scoreboard_of(problem: Problem, entries: Mapping[str, Entry]) -> Scoreboard:
    outputs = {name: entry.outputs for name, entry in entries.items()}
    return Scoreboard.of_split(problem, outputs, {n: entry.cost for n, entry in entries.items()})


def measure(model: Model, problem: Problem) -> Entry:
    hardware = model.size_bytes, model.device, model.threads
    cost = Cost(model.fit_seconds, np.nan, *hardware, model.note, model.is_cut_short)
    entry = timed_entry(problem, problem.codes.__getitem__, model.outputs, cost)
    return replace(entry, history=model.curve())


def timed_entry(
    problem: Problem,
    inputs_of: Callable[[np.ndarray], Any],
    predict: Callable[[Any], np.ndarray],
    cost: Cost,
) -> Entry:
    """The outputs for the test rows, and `cost` with the time to predict filled in."""
    test = problem.split.test
    outputs, timed = predict(inputs_of(test)), inputs_of(np.resize(test, _TIMED_ROWS))
    if not np.isfinite(outputs).all():
        raise TabNetLensError("Some of its predictions are blank or infinite.")
    seconds = min(timeit.repeat(lambda: predict(timed), number=1, repeat=_TIMINGS))
    return Entry(outputs, replace(cost, predict_seconds=seconds))
