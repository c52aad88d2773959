"""An Optuna search with the same time for TabNet and XGBoost, judged on validation rows only."""

import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optuna

from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.contest import measure, scoreboard_of
from tabnet_core.features.comparison.folds import Recipe
from tabnet_core.features.comparison.scoreboard import RIVALS, Scoreboard, positive_class
from tabnet_core.features.comparison.trials import Trial, best_trial
from tabnet_core.measures.metrics import Metric
from tabnet_core.models.fitted import Models

# Optuna's ten random trials at the start would use up most short budgets.
_RANDOM_TRIALS = 4


class _OutOfTime(Exception):
    pass


def _suggest_tabnet(trial: optuna.Trial) -> dict[str, Any]:
    width = trial.suggest_categorical("n_d", [8, 16, 32, 64])
    return {
        "n_d": width,
        "n_a": width,
        "n_steps": trial.suggest_int("n_steps", 2, 6),
        "gamma": trial.suggest_float("gamma", 1.0, 2.0),
        "lambda_sparse": trial.suggest_float("lambda_sparse", 1e-5, 1e-2, log=True),
        "learning_rate": trial.suggest_float("learning_rate", 3e-3, 5e-2, log=True),
        "mask_type": trial.suggest_categorical("mask_type", ["sparsemax", "entmax"]),
    }


def _suggest_xgboost(trial: optuna.Trial) -> dict[str, Any]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 10),
        "min_child_weight": trial.suggest_float("min_child_weight", 0.1, 30, log=True),
        "subsample": trial.suggest_float("subsample", 0.5, 1.0),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.4, 1.0),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.1, 30, log=True),
    }


_SUGGEST = {"tabnet": _suggest_tabnet, "xgboost": _suggest_xgboost}


class Search:
    """Starts from the holder's own two models, so tuning never does worse on validation rows.

    Given the `earlier` trials of a search that was stopped, it carries on with the time left.
    """

    def __init__(
        self,
        models: Models,
        recipe: Recipe,
        metric: Metric,
        *,
        seconds: float,
        earlier: Sequence[Trial] = (),
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._models, self._recipe, self._metric = models, recipe, metric
        self._budget, self._clock = seconds, clock
        self._problem, own = models.problem, {name: models[name] for name in RIVALS}
        self.trials = list(earlier) or [Trial(n, 0.0, self._score(own[n]), {}) for n in RIVALS]
        if np.isnan(self.trials[0].score):
            raise TabNetLensError(
                f"{metric.label} is undefined on the validation rows: {metric.undefined_when}. "
                "Choose another metric."
            )
        self._spent = {trial.model: trial.seconds for trial in self.trials}
        self._best_models = {n: own[n] for n in RIVALS if not self._best(n).settings}

    def run(self, report: Callable[[float], None]) -> None:
        """Add to `trials`. `report` gets the fraction of all time spent, and may raise to stop."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        studies = {name: self._study(name) for name in RIVALS}
        while min(self._spent.values()) < self._budget:
            # Turns go to whichever has had less time, so a search stopped early is about even too.
            name = min(RIVALS, key=self._spent.__getitem__)
            self.trials.append(self._try(name, studies[name], report))

    def scoreboard(self) -> Scoreboard:
        """The only look at the test rows: the two best models, once."""
        entries = {"baseline": measure(self._models["baseline"], self._problem)}
        for name in RIVALS:
            if name not in self._best_models:  # it was found before the search was stopped
                self._best_models[name] = self._recipe.fit(
                    name, self._problem, **self._best(name).settings
                )
            entries[name] = measure(self._best_models[name], self._problem)
        return scoreboard_of(self._problem, entries)

    def _best(self, name: str) -> Trial:
        return best_trial(self.trials, name, self._metric)

    def _study(self, name: str) -> optuna.Study:
        done = [t for t in self.trials if t.model == name and t.settings and np.isfinite(t.score)]
        seed = self._recipe.seed ^ len(self.trials)  # or a resumed search would repeat its draws
        study = optuna.create_study(
            direction="maximize" if self._metric.higher_is_better else "minimize",
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS),
        )
        for trial in done:
            study.enqueue_trial(trial.settings)
            asked = study.ask()
            _SUGGEST[name](asked)
            study.tell(asked, trial.score)
        return study

    def _try(self, name: str, study: optuna.Study, report: Callable[[float], None]) -> Trial:
        start = self._clock() - self._spent[name]

        def tick(_: object) -> None:
            self._spent[name] = min(self._clock() - start, self._budget)
            report(sum(self._spent.values()) / (2 * self._budget))
            if self._spent[name] >= self._budget:
                raise _OutOfTime

        asked = study.ask()
        suggested = _SUGGEST[name](asked)
        settings = {k: float(f"{v:.3g}") if type(v) is float else v for k, v in suggested.items()}
        try:
            with warnings.catch_warnings(action="ignore"):
                model = self._recipe.fit(name, self._problem, tick, **settings)
            score = self._score(model)
            study.tell(asked, score)
        except (_OutOfTime, TabNetLensError):  # the second: a learning rate that diverged
            model, score = None, np.nan
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
        self._spent[name] = min(self._clock() - start, self._budget)
        if self._metric.sign * (score - self._best(name).score) > 0:
            self._best_models[name] = model
        return Trial(name, self._spent[name], score, settings)

    def _score(self, model: Any) -> float:
        problem, valid = self._problem, self._problem.split.valid
        outputs = getattr(model, "model_", model).outputs(problem.codes[valid])
        return self._metric.score(problem.y[valid], outputs, positive_class(problem))
