"""The contestants on one split: what each predicts for the test rows, and what it costs."""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, Cost, Scoreboard
from tabnet_core.measures.baseline import Baseline
from tabnet_core.models.fitted import Models
from tabnet_core.models.linear import LinearModel
from tabnet_core.models.threads import thread_count

USUAL = (*RIVALS, "baseline", "linear", "forest")
OPTIONAL = ("tabnet_paper", "san")

_HISTORY = ["seconds", "valid_loss"]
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
        self._models = models
        self._tabnet_settings = models.settings.get("tabnet", {})

    def enter(self, names: Iterable[str]) -> None:
        """Fit and measure. A model that is there only for context may fail, with a warning."""
        for name in names:
            try:
                self.entries[name] = measure(*self.contestant(name))
            except (ValueError, RuntimeError, MemoryError) as error:
                if name in RIVALS:
                    raise
                warnings.warn(f"{LABELS[name]} is left out. {error}", TabNetLensWarning, 2)

    def contestant(self, name: str) -> tuple[Any, Problem]:
        """A fitted model, and the problem whose codes it reads."""
        if name == "tabnet":
            return self._models[name], self.problem
        problem = self._others.problem
        if name in ("baseline", "linear"):
            return (Baseline if name == "baseline" else LinearModel).fit(problem), problem
        if name == "tabnet_paper":
            paper = {"preset": "paper", "device": self._tabnet_settings.get("device", "auto")}
            return Models(problem, seed=self._models.seed, settings={"tabnet": paper})[
                "tabnet"
            ], problem
        return self._others[name], problem

    def scoreboard(self) -> Scoreboard:
        return scoreboard_of(self.problem, self.entries)

    @cached_property
    def _others(self) -> Models:
        problem = without_columns(self.problem, self._tabnet_settings.get("exclude") or ())
        if problem is self.problem:
            return self._models
        return Models(problem, seed=self._models.seed, settings=self._models.settings)


def without_columns(problem: Problem, names: Iterable[str]) -> Problem:
    """Columns that TabNet may not attend to become constant, so that no rival gains from them."""
    blank = dict.fromkeys(names, 0.0)
    if not blank:
        return problem
    return problem.with_features(pd.DataFrame({**dict(problem.X.items()), **blank}))


def scoreboard_of(problem: Problem, entries: Mapping[str, Entry]) -> Scoreboard:
    outputs = {name: entry.outputs for name, entry in entries.items()}
    return Scoreboard.of_split(problem, outputs, {n: entry.cost for n, entry in entries.items()})


def outputs_of(model: Any, problem: Problem, rows: np.ndarray) -> np.ndarray:
    return np.asarray(_predictor(model)(problem.codes[rows]), dtype=float)


def measure(model: Any, problem: Problem) -> Entry:
    test = problem.split.test
    outputs = outputs_of(model, problem, test)
    timed = problem.codes[np.resize(test, _TIMED_ROWS)]
    predict_seconds = min(_seconds(_predictor(model), timed) for _ in range(_TIMINGS))
    if hasattr(model, "predictor_"):
        size, device = _saved_bytes(model), str(model.device_)
        cost = Cost(model.fit_seconds_, predict_seconds, size, device, model.threads_)
        history = model.history_[_HISTORY]
        if not problem.is_classification:  # from the standardised squared error to the RMSE
            rmse = np.sqrt(history["valid_loss"]) * problem.y[problem.split.train].std()
            history = history.assign(valid_loss=rmse)
        return Entry(outputs, cost, history)
    threads = getattr(model, "threads", thread_count())
    cost = Cost(model.fit_seconds, predict_seconds, _tree_or_own_bytes(model), "cpu", threads)
    return Entry(outputs, cost, model.history[_HISTORY] if hasattr(model, "history") else None)


def _predictor(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    return getattr(model, "predictor_", model).outputs


def _seconds(predict: Callable[[np.ndarray], np.ndarray], codes: np.ndarray) -> float:
    start = time.perf_counter()
    predict(codes)
    return time.perf_counter() - start


def _saved_bytes(network: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder) / "model")
        return (Path(folder) / "model").stat().st_size


def _tree_or_own_bytes(model: Any) -> int:
    if hasattr(model, "size_bytes"):
        return model.size_bytes
    states = (tree.tree_.__getstate__() for tree in model.estimator.estimators_)
    return sum(state["nodes"].nbytes + state["values"].nbytes for state in states)
