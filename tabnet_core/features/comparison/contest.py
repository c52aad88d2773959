"""The contestants on one split: what each predicts for the test rows, and what it costs."""

import timeit
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, Cost, Scoreboard
from tabnet_core.models.contract import Model
from tabnet_core.models.fitted import Models

USUAL = (*RIVALS, "baseline", "linear", "forest")
OPTIONAL = ("tabnet_paper", "san")

_TIMED_ROWS = 1000
_TIMINGS = 3


@dataclass(frozen=True, eq=False)
class Entry:
    outputs: np.ndarray  # (test rows, outputs)
    cost: Cost
    history: pd.DataFrame | None  # seconds, valid_loss (log loss or RMSE)


class Contest:
    """Every contestant gets the rows, columns and weights of `models.problem`."""

    def __init__(self, models: Models) -> None:
        self.problem = models.problem
        self.entries: dict[str, Entry] = {}
        self.models = models

    def enter(self, names: Iterable[str]) -> None:
        """Fit and measure. A model that is there only for context may fail, with a warning."""
        for name in names:
            try:
                self.entries[name] = measure(self.models[name], self.problem)
            except (ValueError, RuntimeError, MemoryError) as error:
                if name in RIVALS:
                    raise
                warnings.warn(f"{LABELS[name]} is left out. {error}", TabNetLensWarning, 2)

    def scoreboard(self) -> Scoreboard:
        return scoreboard_of(self.problem, self.entries)


def scoreboard_of(problem: Problem, entries: Mapping[str, Entry]) -> Scoreboard:
    outputs = {name: entry.outputs for name, entry in entries.items()}
    return Scoreboard.of_split(problem, outputs, {n: entry.cost for n, entry in entries.items()})


def measure(model: Model, problem: Problem) -> Entry:
    model = getattr(model, "model_", model)  # until runs hand out fitted models
    test = problem.split.test
    outputs, timed = model.outputs(problem.codes[test]), problem.codes[np.resize(test, _TIMED_ROWS)]
    seconds = min(timeit.repeat(lambda: model.outputs(timed), number=1, repeat=_TIMINGS))
    cost = Cost(model.fit_seconds, seconds, model.size_bytes, model.device, model.threads)
    return Entry(outputs, cost, model.curve())
