"""An Optuna search with the same time for TabNet and XGBoost, judged on validation rows only."""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import optuna

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.estimators.boosting import BoostedTrees, BoostingSettings
from tabnet_core.evaluation.comparison.contest import Contest, measure, outputs_of, scoreboard_of
from tabnet_core.evaluation.comparison.folds import Recipe
from tabnet_core.evaluation.comparison.scoreboard import RIVALS, Scoreboard, positive_class
from tabnet_core.evaluation.comparison.trials import Trial, best_trial
from tabnet_core.evaluation.metrics import Metric

# Optuna's ten random trials at the start would use up most short budgets.
_RANDOM_TRIALS = 4


class _OutOfTime(Exception):
    pass


def _suggest_tabnet(trial: optuna.Trial) -> dict[str, Any]:
    width = 2 ** trial.suggest_int("log2_width", 3, 6)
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


class Search:
    """Starts from the contest's own two models, so tuning never does worse on validation rows."""

    def __init__(
        self,
        contest: Contest,
        recipe: Recipe,
        metric: Metric,
        *,
        seconds: float,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._contest, self._recipe, self._metric = contest, recipe, metric
        self._budget, self._clock = seconds, clock
        self._best = {name: contest.contestant(name) for name in RIVALS}
        self._spent = dict.fromkeys(RIVALS, 0.0)
        self.trials = [Trial(name, 0.0, self._score(*self._best[name]), {}) for name in RIVALS]
        if np.isnan(self.trials[0].score):
            raise TabNetLensError(
                f"{metric.label} is undefined on the validation rows: {metric.undefined_when}. "
                "Choose another metric."
            )

    def run(self, report: Callable[[float], None]) -> Iterator[Trial]:
        """Yield each trial. `report` gets the fraction of all time spent, and may raise to stop."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        direction = "maximize" if self._metric.higher_is_better else "minimize"
        studies = {
            name: optuna.create_study(
                direction=direction,
                sampler=optuna.samplers.TPESampler(
                    seed=self._recipe.seed, n_startup_trials=_RANDOM_TRIALS
                ),
            )
            for name in RIVALS
        }
        while min(self._spent.values()) < self._budget:
            # Turns go to whichever has had less time, so a search stopped early is about even too.
            name = min(RIVALS, key=self._spent.__getitem__)
            self.trials.append(self._try(name, studies[name], report))
            yield self.trials[-1]

    def scoreboard(self) -> Scoreboard:
        """The only look at the test rows: the two best models, once."""
        chosen = {**self._best, "baseline": self._contest.contestant("baseline")}
        return scoreboard_of(self._contest.problem, {n: measure(*c) for n, c in chosen.items()})

    def _try(self, name: str, study: optuna.Study, report: Callable[[float], None]) -> Trial:
        start, problem = self._clock() - self._spent[name], self._best[name][1]

        def tick(_: object) -> None:
            self._spent[name] = min(self._clock() - start, self._budget)
            report(sum(self._spent.values()) / (2 * self._budget))
            if self._spent[name] >= self._budget:
                raise _OutOfTime

        asked = study.ask()
        suggested = (_suggest_tabnet if name == "tabnet" else _suggest_xgboost)(asked)
        settings = {k: float(f"{v:.3g}") if type(v) is float else v for k, v in suggested.items()}
        try:
            with warnings.catch_warnings(action="ignore"):
                model = self._fit(name, problem, settings, tick)
            score = self._score(model, problem)
            study.tell(asked, score)
        except (_OutOfTime, TabNetLensError):  # the second: a learning rate that diverged
            model, score = None, np.nan
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
        self._spent[name] = min(self._clock() - start, self._budget)
        if self._metric.sign * (score - best_trial(self.trials, name, self._metric).score) > 0:
            self._best[name] = model, problem
        return Trial(name, self._spent[name], score, settings)

    def _fit(
        self, name: str, problem: Problem, settings: dict[str, Any], tick: Callable[[object], None]
    ) -> Any:
        recipe = self._recipe.changed(name, settings)
        if name == "tabnet":
            return recipe.fit_tabnet(problem, tick)
        boosting = BoostingSettings(**recipe.settings_of(name))
        return BoostedTrees.fit(problem, random_state=recipe.seed, settings=boosting, callback=tick)

    def _score(self, model: Any, problem: Problem) -> float:
        valid = problem.split.valid
        outputs = outputs_of(model, problem, valid)
        return self._metric.score(problem.y[valid], outputs, positive_class(problem))
