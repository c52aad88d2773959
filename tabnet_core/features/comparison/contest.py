"""The contestants on one split: what each predicts for the test rows, and what it costs."""

import timeit
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, Cost, Scoreboard
from tabnet_core.models.contract import Model
from tabnet_core.models.fitted import Models
from tabnet_core.models.registry import MODELS
from tabnet_core.parallel import Tick

USUAL = (*RIVALS, "baseline", "linear", "forest")

_TIMED_ROWS, _TIMINGS = 1000, 3


@dataclass(frozen=True, eq=False)
class Entry:
    outputs: np.ndarray  # (test rows, outputs)
    cost: Cost
    history: pd.DataFrame | None = None  # seconds, valid_loss (log loss or RMSE)


# A user's own contestants by name: each makes its entry from a problem and a seed.
OwnModels = Mapping[str, Callable[[Problem, int], Entry]]


def optional_models() -> list[str]:
    """The keys of those that can be added on this machine."""
    return [name for name, entry in MODELS.items() if name not in USUAL and entry.is_installed]


def checked_extras(names: Iterable[Any]) -> list[str]:
    asked, offered = list(names), optional_models()
    for name in asked:
        if isinstance(name, str) and name in MODELS and not MODELS[name].is_installed:
            raise TabNetLensError(
                f"{LABELS[name]} is not installed. Run `pip install {MODELS[name].needs}`."
            )
        if name not in offered:
            raise TabNetLensError(
                f"There is no extra model {name!r}. Use {quote_some(offered, len(offered))}; "
                "in Python, an estimator of your own goes in as {'its name': estimator}."
            )
    return [name for name in offered if name in asked]


def play(
    models: Models, names: Sequence[str], tick: Tick = lambda *_: None, own: OwnModels | None = None
) -> dict[str, Entry]:
    """Fit and measure each on `models.problem`. All but the two rivals may fail.

    `tick` gets the fraction done, and the model at work.
    """
    entries = {}
    for done, name in enumerate(names):
        label = LABELS.get(name, name)

        def tell(progress: Any = None, done: int = done, label: str = label) -> None:
            tick((done + (progress.fraction if progress else 0)) / len(names), label)

        tell()
        try:
            if own and name in own:
                entries[name] = own[name](models.problem, models.seed)
            else:
                entries[name] = measure(models.get(name, tell), models.problem)
        except Exception as error:
            if name in RIVALS:
                raise
            warnings.warn(f"{label} is left out. {error}", TabNetLensWarning, stacklevel=2)
    return entries


def scoreboard_of(problem: Problem, entries: Mapping[str, Entry]) -> Scoreboard:
    outputs = {name: entry.outputs for name, entry in entries.items()}
    return Scoreboard.of_split(problem, outputs, {n: entry.cost for n, entry in entries.items()})


def measure(model: Model, problem: Problem) -> Entry:
    outputs, seconds = timed_outputs(problem, problem.codes.__getitem__, model.outputs)
    hardware = model.size_bytes, model.device, model.threads
    cost = Cost(model.fit_seconds, seconds, *hardware, model.note, model.is_cut_short)
    return Entry(outputs, cost, model.curve())


def timed_outputs(
    problem: Problem, inputs_of: Callable[[np.ndarray], Any], predict: Callable[[Any], np.ndarray]
) -> tuple[np.ndarray, float]:
    """The outputs for the test rows, and the seconds that 1,000 rows take."""
    test = problem.split.test
    outputs, timed = predict(inputs_of(test)), inputs_of(np.resize(test, _TIMED_ROWS))
    if not np.isfinite(outputs).all():
        raise TabNetLensError("Some of its predictions are blank or infinite.")
    return outputs, min(timeit.repeat(lambda: predict(timed), number=1, repeat=_TIMINGS))
