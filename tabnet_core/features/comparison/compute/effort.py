"""What more effort would buy: more labelled rows, or tuning both models for the same time."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import Metric
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import Split
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.compute.contest import Recipe, measure, outputs_and_costs
from tabnet_core.features.comparison.compute.scoreboard import RIVALS, Outputs, Scoreboard
from tabnet_core.models.registry import Model, Models
from tabnet_core.parallel import Tick, fan_out, slots

_FEWEST_LABELS = 40
_POINTS = 5
# Small samples differ a lot and cost little, so they are drawn several times.
_DRAWS, _MOST_LABELS_TO_REDRAW = 3, 1500
# Optuna's ten random trials at the start would use up most short budgets.
_RANDOM_TRIALS = 4


@dataclass(frozen=True)
class CurvePoint:
    labels: int  # training and validation rows together: both use up labels
    draw: int

    def of(self, problem: Problem, seed: int) -> Problem:
        """The problem with only this many labels. Within a draw, each sample holds the smaller."""
        split, rng = problem.split, np.random.default_rng([seed, self.draw])
        share = self.labels / (len(split.train) + len(split.valid))
        if share == 1:
            return problem
        valid = max(1, round(share * len(split.valid)))
        parts = (split.train, self.labels - valid), (split.valid, valid)
        train_rows, valid_rows = (problem.sample(rows, most, rng, least=0) for rows, most in parts)
        return problem.with_split(Split(train_rows, valid_rows, split.test))


def plan(problem: Problem) -> list[CurvePoint]:
    """From a few dozen labels up to half of them, evenly on a log scale, and then all."""
    total = len(problem.split.train) + len(problem.split.valid)
    half = total // 2
    fewest = min(half, max(_FEWEST_LABELS, 4 * len(problem.classes), total // 200))
    steps = int(min(_POINTS - 1, 1 + round(np.log2(half / fewest))))
    sizes = np.geomspace(half, fewest, steps).round().astype(int)[::-1].tolist()
    return [
        CurvePoint(size, draw)
        for size in [*sizes, total]
        for draw in range(_DRAWS if size < min(total, _MOST_LABELS_TO_REDRAW) else 1)
    ]


def learn(
    problem: Problem, recipe: Recipe, pretrained: Any, known: Outputs, point: CurvePoint, tick: Tick
) -> Outputs:
    """`known` holds the two rivals' outputs with all the labels, or nothing."""
    sample, seeded = point.of(problem, recipe.seed), replace(recipe, seed=recipe.seed ^ point.draw)
    codes = sample.codes[sample.split.test]
    if sample is not problem or not known:
        known = {name: seeded.fit(name, sample, tick).outputs(codes) for name in RIVALS}
    started = seeded.fit("tabnet", sample, tick, pretrained=pretrained)
    return known | {"tabnet_pretrained": started.outputs(codes)}


def doubling_gains(
    problem: Problem, played: Mapping[CurvePoint, Outputs]
) -> dict[str, dict[str, Interval]]:
    """By metric and model: the gain from the last doubling of the labels."""
    *_, half, whole = played
    halves = [point for point in played if point.labels == half.labels]
    outputs = {f"{name} {p}": played[p][name] for name in RIVALS for p in (*halves, whole)}
    gains = {}
    for metric in problem.target.metrics:
        gain = problem.bootstrap(outputs, metric).gain
        gains[metric.key] = {
            name: gain(f"{name} {whole}", *(f"{name} {p}" for p in halves)) for name in RIVALS
        }
    return gains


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


class _OutOfTime(Exception):
    pass


def _suggest_tabnet(trial: Any) -> dict[str, Any]:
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


def _suggest_xgboost(trial: Any, variants: list[str]) -> dict[str, Any]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 10),
        "min_child_weight": trial.suggest_float("min_child_weight", 0.1, 30, log=True),
        "subsample": trial.suggest_float("subsample", 0.5, 1.0),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.4, 1.0),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.1, 30, log=True),
        "variant": trial.suggest_categorical("variant", variants),
    }


class Tuner:
    """Starts from the holder's own two models, so tuning never does worse on validation rows.

    Given the `earlier` trials of a search that was stopped, it carries on with the time left.
    """

    def __init__(
        self, models: Models, recipe: Recipe, metric: Metric, seconds: float, earlier: list[Trial]
    ) -> None:
        from tabnet_core.models.boosting import variants_for

        self._models, self._recipe, self._metric = models, recipe, metric
        self._budget, self._problem = seconds, models.problem
        self._suggest: dict[str, Callable[[Any], dict[str, Any]]] = {
            "tabnet": _suggest_tabnet,
            "xgboost": partial(_suggest_xgboost, variants=variants_for(self._problem)),
        }
        self.trials = list(earlier) or [
            Trial(name, 0.0, _score(models[name], self._problem, metric), {}) for name in RIVALS
        ]
        if np.isnan(self.trials[0].score):
            raise TabNetLensError(
                f"{metric.label} is undefined on the validation rows: {metric.undefined_when}. "
                "Choose another metric."
            )
        self._spent = {trial.model: trial.seconds for trial in self.trials}

    def run(self, report: Callable[[float], None]) -> None:
        """Add to `trials`. `report` gets the fraction of all time spent, and may raise to stop."""
        studies, at_once = {name: self._study(name) for name in RIVALS}, slots()
        while min(self._spent.values()) < self._budget:
            # Turns go to whichever has had less time, so a search stopped early is even too.
            name = min(RIVALS, key=self._spent.__getitem__)
            self._take_turn(name, studies[name], at_once, report)

    def scoreboard(self, tick: Tick) -> Scoreboard:
        """The only look at the test rows: the two best models, fitted again, once."""
        played = {"baseline": measure(self._models["baseline"], self._problem)}
        for name in RIVALS:
            best = best_trial(self.trials, name, self._metric).settings
            tuned = best and self._recipe.fit(name, self._problem, tick, **best)
            played[name] = measure(tuned or self._models[name], self._problem)
        return Scoreboard.of_split(self._problem, *outputs_and_costs(played))

    def _study(self, name: str) -> Any:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        done = [t for t in self.trials if t.model == name and t.settings and np.isfinite(t.score)]
        seed = self._recipe.seed ^ len(self.trials)  # or a resumed search would repeat its draws
        study = optuna.create_study(
            direction="maximize" if self._metric.higher_is_better else "minimize",
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS),
        )
        for trial in done:
            study.enqueue_trial(trial.settings)
            asked = study.ask()
            self._suggest[name](asked)
            study.tell(asked, trial.score)
        return study

    def _take_turn(
        self, name: str, study: Any, count: int, report: Callable[[float], None]
    ) -> None:
        """Trials side by side cost the time of the longest."""
        before, others = self._spent[name], sum(self._spent.values())
        asked = [study.ask() for _ in range(count)]
        batch = [_rounded(self._suggest[name](trial)) for trial in asked]

        def tick(seconds: float = 0) -> None:
            report(min((others + seconds) / (2 * self._budget), 1))

        left = self._budget - before
        work = partial(_try, self._recipe, self._problem, self._metric, name, left)
        results = zip(asked, batch, fan_out(work, batch, tick), strict=True)
        for trial, settings, (seconds, score) in sorted(results, key=lambda found: found[2][0]):
            with warnings.catch_warnings(action="ignore"):  # that NaN marks the trial as failed
                study.tell(trial, score)
            self._spent[name] = self._budget if seconds >= left else before + seconds
            self.trials.append(Trial(name, self._spent[name], score, settings))


def _rounded(settings: dict[str, Any]) -> dict[str, Any]:
    return {k: float(f"{v:.3g}") if type(v) is float else v for k, v in settings.items()}


def _try(
    recipe: Recipe,
    problem: Problem,
    metric: Metric,
    name: str,
    seconds_left: float,
    settings: dict[str, Any],
    tick: Tick,
) -> tuple[float, float]:
    """The seconds that a trial took, and its score: NaN if it failed or ran out of time."""
    start = perf_counter()

    def watch(_: object) -> None:
        tick(seconds := perf_counter() - start)
        if seconds >= seconds_left:
            raise _OutOfTime

    try:
        with warnings.catch_warnings(action="ignore"):
            score = _score(recipe.fit(name, problem, watch, **settings), problem, metric)
    except (_OutOfTime, TabNetLensError):  # the second: a learning rate that diverged
        score = np.nan
    return perf_counter() - start, score


def _score(model: Model, problem: Problem, metric: Metric) -> float:
    valid = problem.split.valid
    return problem.score(model.outputs(problem.codes[valid]), metric, valid)
