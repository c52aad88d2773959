"""The rival: XGBoost, which tries what a competent user would and keeps what validation favours."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.booster import (
    VARIANTS,
    Booster,
    BoostingSettings,
    outputs_of,
    read_trees,
    xgboost_threads,
)
from tabnet_core.models.booster import import_xgboost as import_xgboost
from tabnet_core.models.contract import Model
from tabnet_core.models.tree_inputs import level_counts, many_levels
from tabnet_core.training.held_out import training_losses
from tabnet_core.training.progress import Callback, Progress
from tabnet_core.words import listed

_MOST_CLASSES_FOR_MEANS = 10
_LEAST_SKEW = 1.5
# In training rows times the trees of a round. Above it, the variants compete on a sample.
_MOST_WORK, _SAMPLE_WORK, _FEWEST_SAMPLE_ROWS = 100_000, 20_000, 2_000
# A round grows one tree a class, so that many classes must do with few rounds.
_MANY_CLASSES, _MOST_TREES = 50, 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedTrees(Model):
    boosters: list[Booster]  # their margins are averaged; the best comes first
    n_outputs: int  # classes, or 1 for regression
    history: pd.DataFrame  # of the best: round, seconds, valid_loss (log loss or RMSE)
    fit_seconds: float
    threads: int
    note: str = ""
    is_cut_short: bool = False

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        variant: str | None = None,
        **changes: Any,
    ) -> Self:
        """A `variant` is the only one tried. `changes` are fields of `BoostingSettings`."""
        start, n_outputs = time.perf_counter(), len(problem.classes) or 1
        settings = replace(_settings_for(n_outputs), **changes)
        train, valid = problem.given_rows, problem.split.valid
        variants = [variant] if variant else variants_for(problem)
        trees = n_outputs if n_outputs > 2 else 1
        is_large = len(variants) > 1 and len(train) * trees > _MOST_WORK
        histories: list[list[tuple[int, float, float]]] = []

        def grow(variant: str, rows: tuple[np.ndarray, np.ndarray]) -> Booster:
            def each_round(number: int, loss: float) -> None:
                seconds = time.perf_counter() - start
                histories[-1].append((number, seconds, loss))
                if progress:
                    done = len(histories) - 1 + number / (number + 4 * settings.patience)
                    fraction = done / (len(variants) + is_large)
                    progress(Progress(sum(map(len, histories)), fraction, seconds, valid_loss=loss))

            histories.append([])
            return Booster.fit(problem, rows, variant, settings, seed, each_round)

        size = max(_SAMPLE_WORK // trees, _FEWEST_SAMPLE_ROWS)
        rng, rows = np.random.default_rng(seed), (train, valid)
        if is_large:
            rows = rng.permutation(train)[:size], rng.permutation(valid)[:size]
        tried = [grow(variant, rows) for variant in variants]
        kept = _tied_with_the_best(tried, problem, rows[1])
        history = histories[tried.index(kept[0])]
        if is_large:
            kept, history = [grow(kept[0].variant, (train, valid))], histories[-1]
        return cls(
            boosters=kept,
            n_outputs=n_outputs,
            history=pd.DataFrame(history, columns=["round", "seconds", "valid_loss"]),
            fit_seconds=time.perf_counter() - start,
            threads=xgboost_threads(),
            note=_note(variants, [booster.variant for booster in kept]),
            is_cut_short=n_outputs > _MANY_CLASSES and len(history) == settings.max_rounds,
        )

    @property
    def size_bytes(self) -> int:
        return sum(len(booster.trees.save_raw()) for booster in self.boosters)

    @property
    def n_trees(self) -> int:
        rounds = sum(booster.trees.num_boosted_rounds() for booster in self.boosters)
        return rounds * (self.n_outputs if self.n_outputs > 2 else 1)

    def curve(self) -> pd.DataFrame:
        return self.history[["seconds", "valid_loss"]]

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        margins = np.mean([booster.margins(codes) for booster in self.boosters], axis=0)
        return outputs_of(margins, self.n_outputs)

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """(rows, outputs): the target, each of two classes' log-odds, or softmax scores."""
        return self._by_class(np.mean([b.margins(codes) for b in self.boosters], axis=0))

    def shap_values(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """TreeSHAP values (rows, columns, outputs) and their base, which add up to `margins`."""
        values, bases = zip(*(booster.shap_values(codes) for booster in self.boosters), strict=True)
        return self._by_class(np.mean(values, axis=0)), self._by_class(np.mean(bases, axis=0))

    def _by_class(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([-values, values], axis=-1) if self.n_outputs == 2 else values

    def save(self, path: Path) -> None:
        boosters = [booster.to_json() for booster in self.boosters]
        fields = vars(self) | {"boosters": boosters, "history": self.history.to_dict("list")}
        path.write_text(json.dumps(fields))

    @classmethod
    def load(cls, path: Path) -> Self:
        import_xgboost()
        content = path.read_bytes()
        try:
            if content.startswith(b'{"'):
                fields = json.loads(content)
                boosters = [Booster.from_json(saved) for saved in fields["boosters"]]
            else:  # format 1: XGBoost's own file, with our fields among its attributes
                trees = read_trees(content)
                fields = json.loads(trees.attr("tabnet_lens"))
                trees.set_attr(tabnet_lens=None)
                boosters = [Booster(trees, fields.pop("centre"), fields.pop("scale"))]
            history = pd.DataFrame(fields["history"])
            return cls(**fields | {"boosters": boosters, "history": history})
        except (ValueError, TypeError, KeyError) as error:
            raise TabNetLensError("The saved XGBoost model is damaged. Train it again.") from error


def variants_for(problem: Problem) -> list[str]:
    """Those that are worth their time on this table."""
    classes, has_many_levels = len(problem.classes), bool(many_levels(problem))
    if classes > _MANY_CLASSES:
        return ["codes"]
    # Among many levels, native splits pick out the rows with an extreme target, and overfit.
    variants = [] if has_many_levels and not classes else ["native"]
    if max(level_counts(problem)) > 2:
        variants.append("codes")
    if has_many_levels and classes <= _MOST_CLASSES_FOR_MEANS:
        variants.append("means")
    if not problem.is_classification:
        y = problem.y[np.concatenate([problem.split.train, problem.split.valid])]
        if y.min() >= 0 and pd.Series(y / (y.max() or 1)).skew() > _LEAST_SKEW:
            variants.append("log")
    return variants


def _settings_for(n_outputs: int) -> BoostingSettings:
    if n_outputs <= _MANY_CLASSES:
        return BoostingSettings()
    rounds = _MOST_TREES // n_outputs
    rate = min(0.3, 20 / rounds)
    return BoostingSettings(learning_rate=rate, max_rounds=rounds, patience=max(5, rounds // 8))


def _tied_with_the_best(tried: list[Booster], problem: Problem, valid: np.ndarray) -> list[Booster]:
    """Those within two standard errors of it: on few rows, the very best is mostly the luckiest."""
    if len(tried) == 1:
        return tried
    y, weights, n_outputs = problem.y[valid], problem.weights_of(valid), len(problem.classes) or 1
    outputs = [outputs_of(booster.margins(problem.codes[valid]), n_outputs) for booster in tried]
    by_row = np.array([training_losses(y, each) for each in outputs]) / tried[0].scale ** 2
    by_row *= 1 if weights is None else weights
    order = np.argsort(by_row.mean(axis=1), kind="stable")
    gaps = by_row - by_row[order[0]]
    is_behind = gaps.mean(axis=1) > 2 * gaps.std(axis=1) / np.sqrt(len(y))
    return [tried[index] for index in order if not is_behind[index]]


def _note(tried: list[str], kept: list[str]) -> str:
    if len(tried) == 1:
        return ""
    chosen = listed([VARIANTS[name] for name in tried if name in kept])
    if len(kept) == len(tried):
        verdict = "The validation rows could not tell them apart, so it averages them"
    else:
        verdict = f"The validation rows favoured {chosen}" + ", which it averages" * (len(kept) > 1)
    return f"XGBoost was fitted with {listed([VARIANTS[name] for name in tried])}. {verdict}."
