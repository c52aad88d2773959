"""The record of a search, apart from the search so that reading it does not import Optuna."""

import math
from dataclasses import dataclass
from typing import Any

from tabnet_core.features.comparison.scoreboard import RIVALS
from tabnet_core.measures.metrics import Metric
from tabnet_core.words import counted

_FEW_VALID_ROWS = 200


@dataclass(frozen=True)
class Trial:
    model: str
    seconds: float  # of this model's budget, spent when the trial ended
    score: float  # on the validation rows; NaN when the trial failed or ran out of time
    settings: dict[str, Any]  # empty for the run's own settings, which come first and are free


def best_trial(trials: list[Trial], model: str, metric: Metric) -> Trial:
    """Of equals, the first."""
    scored = (trial for trial in trials if trial.model == model and not math.isnan(trial.score))
    return max(scored, key=lambda trial: metric.sign * trial.score)


def search_sentence(trials: list[Trial], valid_rows: int) -> str:
    ours, theirs = (
        sum(t.model == name and bool(t.settings) and not math.isnan(t.score) for t in trials)
        for name in RIVALS
    )
    advice = ""
    if min(ours, theirs) == 0:
        untuned = (
            "Neither model was" if ours == theirs else f"{'XGBoost' if ours else 'TabNet'} was not"
        )
        advice = f" {untuned} tuned at all: search for longer."
    elif valid_rows < _FEW_VALID_ROWS:
        rows = counted(valid_rows, "validation row")
        advice = f" With only {rows}, the best trial may just be the luckiest."
    elif min(ours, theirs) < 5:
        advice = " That is few: a longer search may change the answer."
    return f"Finished trials in equal time: {ours} for TabNet and {theirs} for XGBoost.{advice}"
