"""CatBoost and LightGBM, for those who have them. Each reads categories in its own way."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.models.boosting import (
    BoostingSettings,
    outputs_of,
    relative_weights,
    xgboost_threads,
)
from tabnet_core.models.derived import DerivedInputs, level_counts
from tabnet_core.models.registry import Model
from tabnet_core.training.progress import Callback, Progress

Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # inputs, targets, weights
EachRound = Callable[[float], None]

_SETTINGS = BoostingSettings()


@dataclass(kw_only=True, eq=False)
class _OtherBooster(Model):
    inputs: DerivedInputs
    categories: list[int]
    n_outputs: int
    centre: float
    scale: float
    trees: Any = None
    history: pd.DataFrame | None = None

    @classmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        start, train, valid = time.perf_counter(), problem.given_rows, problem.split.valid
        inputs, y = DerivedInputs.fit(problem, train)[0], problem.y[train]
        centre, scale = (0.0, 1.0) if problem.classes else (y.mean(), y.std() or 1.0)
        model = cls(
            inputs=inputs,
            categories=np.flatnonzero(level_counts(problem)).tolist(),
            n_outputs=len(problem.classes) or 1,
            centre=centre,
            scale=scale,
        )
        rounds: list[tuple[float, float]] = []

        def labelled(rows: np.ndarray) -> Rows:
            weights = relative_weights(problem, rows)
            return inputs(problem.codes[rows]), (problem.y[rows] - centre) / scale, weights

        def each_round(loss: float) -> None:
            rounds.append((time.perf_counter() - start, loss * scale))
            if progress:
                fraction = len(rounds) / (len(rounds) + 4 * _SETTINGS.patience)
                progress(Progress(len(rounds), fraction, rounds[-1][0], valid_loss=rounds[-1][1]))

        model.trees = model._grow(labelled(train), labelled(valid), seed, each_round)
        model.history = pd.DataFrame(rounds, columns=["seconds", "valid_loss"])
        model.fit_seconds, model.threads = time.perf_counter() - start, xgboost_threads()
        return model

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        margins = self._margins(self.inputs(codes)).reshape(len(codes), -1)
        return outputs_of(margins * self.scale + self.centre, self.n_outputs)

    def curve(self) -> pd.DataFrame | None:
        return self.history

    def _grow(self, train: Rows, valid: Rows, seed: int, each_round: EachRound) -> Any:
        raise NotImplementedError

    def _margins(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class CatBoost(_OtherBooster):
    def _grow(self, train: Rows, valid: Rows, seed: int, each_round: EachRound) -> Any:
        import catboost

        loss = {1: "RMSE", 2: "Logloss"}.get(self.n_outputs, "MultiClass")
        raised: list[BaseException] = []

        def after_iteration(info: Any) -> bool:
            # CatBoost would turn a stop into an error of its own.
            try:
                each_round(info.metrics["validation"][loss][-1])
            except BaseException as stop:
                raised.append(stop)
            return not raised

        trees = catboost.CatBoost(
            {
                "loss_function": loss,
                "iterations": _SETTINGS.max_rounds,
                "learning_rate": _SETTINGS.learning_rate,
                "random_seed": seed,
                "thread_count": xgboost_threads(),
                "allow_writing_files": False,
                **({"classes_count": self.n_outputs} if self.n_outputs > 2 else {}),
            }
        ).fit(
            self._pool(*train),
            eval_set=self._pool(*valid),
            early_stopping_rounds=2 * _SETTINGS.patience,
            logging_level="Silent",
            callbacks=[SimpleNamespace(after_iteration=after_iteration)],
        )
        if raised:
            raise raised[0]
        return trees

    def _margins(self, values: np.ndarray) -> np.ndarray:
        pool = self._pool(values)
        return self.trees.predict(pool, "RawFormulaVal", thread_count=xgboost_threads())

    def _pool(self, values: np.ndarray, y: Any = None, weights: Any = None) -> Any:
        import catboost

        frame = pd.DataFrame(values)
        frame[self.categories] = frame[self.categories].fillna(-1).astype(int)
        y = y.astype(int) if y is not None and self.n_outputs > 1 else y
        return catboost.Pool(frame, y, weight=weights, cat_features=self.categories)

    @property
    def size_bytes(self) -> int:
        return len(pickle.dumps(self.trees))


class LightGBM(_OtherBooster):
    def _grow(self, train: Rows, valid: Rows, seed: int, each_round: EachRound) -> Any:
        import lightgbm

        data, checks = (
            lightgbm.Dataset(values, y, weight=weights, categorical_feature=self.categories)
            for values, y, weights in (train, valid)
        )
        parameters = {
            "objective": {1: "rmse", 2: "binary"}.get(self.n_outputs, "multiclass"),
            "num_class": self.n_outputs if self.n_outputs > 2 else 1,
            "learning_rate": _SETTINGS.learning_rate,
            "bagging_fraction": _SETTINGS.subsample,
            "bagging_freq": 1,
            "seed": seed % 2**31,
            "num_threads": xgboost_threads(),
            "verbosity": -1,
        }
        callbacks: list[Any] = [
            lambda state: each_round(state.evaluation_result_list[0][2]),
            lightgbm.early_stopping(_SETTINGS.patience, verbose=False),
        ]
        return lightgbm.train(parameters, data, _SETTINGS.max_rounds, [checks], callbacks=callbacks)

    def _margins(self, values: np.ndarray) -> np.ndarray:
        return self.trees.predict(values, raw_score=True, num_threads=xgboost_threads())

    @property
    def size_bytes(self) -> int:
        return len(self.trees.model_to_string())
