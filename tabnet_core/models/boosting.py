"""Early-stopped XGBoost on a problem's codes.

XGBoost sees only arrays of our own codes: given a DataFrame it rejects some column names and
unseen levels, and silently misreads category labels outside ASCII.
"""

import json
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.contract import Model
from tabnet_core.parallel import thread_count
from tabnet_core.training.progress import Callback, Progress

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix


@dataclass(frozen=True)
class BoostingSettings:
    """Slow learning with early stopping: a much harder opponent than XGBoost's own defaults."""

    learning_rate: float = 0.05
    max_depth: int = 6
    min_child_weight: float = 1.0
    subsample: float = 0.8
    colsample_bytree: float = 1.0
    reg_lambda: float = 1.0
    max_rounds: int = 2000
    patience: int = 50


def xgboost_threads() -> int:
    """One on macOS, where XGBoost's OpenMP and torch's can crash a process that holds both."""
    return 1 if sys.platform == "darwin" else thread_count()


@dataclass(frozen=True, eq=False)
class BoostedTrees(Model):
    """A fitted XGBoost model, cut back to its best round."""

    booster: "Booster"
    n_outputs: int  # classes, or 1 for regression
    # The trees fit (y − centre) / scale, since float32 and XGBoost's least gain spoil other scales.
    centre: float
    scale: float
    history: pd.DataFrame  # round, seconds, valid_loss (log loss, or RMSE in the target's units)
    fit_seconds: float
    threads: int

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        **changes: Any,
    ) -> Self:
        """`changes` are fields of `BoostingSettings`."""
        xgboost = import_xgboost()
        seed = changes.pop("random_state", seed)
        settings = changes.pop("settings", None) or BoostingSettings(**changes)
        start = time.perf_counter()
        n_outputs = len(problem.classes) or 1
        known = problem.y[problem.split.train]
        centre, scale = (known.mean(), known.std() or 1.0) if n_outputs == 1 else (0.0, 1.0)
        train, valid = _labelled_matrices(problem, (problem.y - centre) / scale)
        booster = xgboost.Booster(_parameters(settings, n_outputs, seed), [train, valid])
        rounds: list[tuple[int, float, float]] = []
        best = 0
        for index in range(settings.max_rounds):
            booster.update(train, index)
            loss = float(booster.eval(valid).rpartition(":")[2]) * scale
            rounds.append((index + 1, time.perf_counter() - start, loss))
            best = index if loss < rounds[best][2] else best
            if progress:
                fraction = index / (index + 4 * settings.patience)
                progress(Progress(index + 1, fraction, rounds[-1][1], valid_loss=loss))
            if index - best >= settings.patience:
                break
        history = pd.DataFrame(rounds, columns=["round", "seconds", "valid_loss"])
        seconds = time.perf_counter() - start
        kept = booster[: best + 1]
        return cls(
            kept, n_outputs, float(centre), float(scale), history, seconds, xgboost_threads()
        )

    @property
    def size_bytes(self) -> int:
        return len(self.booster.save_raw())

    def curve(self) -> pd.DataFrame:
        return self.history[["seconds", "valid_loss"]]

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """(rows, outputs): each class's probability, or the target in its own units."""
        raw = self.booster.inplace_predict(codes).astype(float).reshape(len(codes), -1)
        return np.hstack([1 - raw, raw]) if self.n_outputs == 2 else raw * self.scale + self.centre

    @property
    def n_trees(self) -> int:
        return self.booster.num_boosted_rounds() * (self.n_outputs if self.n_outputs > 2 else 1)

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """(rows, outputs): what `shap_values` add up to."""
        raw = self.booster.inplace_predict(codes, predict_type="margin").reshape(len(codes), -1)
        margins = raw.astype(float) * self.scale + self.centre
        return np.hstack([-margins, margins]) if self.n_outputs == 2 else margins

    def shap_values(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Exact TreeSHAP: values (rows, features, outputs) and the base value (outputs,).

        They add up to the target for regression, to each class's log-odds for two classes, and
        to the scores ahead of the softmax for more.
        """
        matrix = _matrix(codes, self.booster.feature_types)
        raw = self.booster.predict(matrix, pred_contribs=True).astype(float) * self.scale
        parts = raw.reshape(len(codes), -1, codes.shape[1] + 1).transpose(0, 2, 1)
        if self.n_outputs == 2:
            parts = np.concatenate([-parts, parts], axis=2)
        return parts[:, :-1], parts[0, -1] + self.centre

    def save(self, path: Path) -> None:
        """XGBoost's own binary JSON, with our fields among its attributes."""
        fields = {name: value for name, value in vars(self).items() if name != "booster"}
        fields["history"] = self.history.to_dict("list")
        stored = self.booster.copy()
        stored.set_attr(tabnet_lens=json.dumps(fields))
        path.write_bytes(stored.save_raw())

    @classmethod
    def load(cls, path: Path) -> Self:
        xgboost, content = import_xgboost(), path.read_bytes()
        try:
            if not content:
                raise ValueError("no content")
            booster = xgboost.Booster({"nthread": xgboost_threads()}, model_file=bytearray(content))
            fields = json.loads(booster.attr("tabnet_lens"))
            booster.set_attr(tabnet_lens=None)
            return cls(booster, **fields | {"history": pd.DataFrame(fields["history"])})
        except (ValueError, TypeError, KeyError) as error:
            raise TabNetLensError("The saved XGBoost model is damaged. Train it again.") from error


def import_xgboost() -> Any:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        raise TabNetLensError(
            "XGBoost could not be loaded. Install it with `pip install xgboost`; "
            "on macOS it also needs `brew install libomp`."
        ) from error
    return xgboost


def _matrix(codes: np.ndarray, kinds: Any, **labels: np.ndarray | None) -> "DMatrix":
    return import_xgboost().DMatrix(
        codes, feature_types=kinds, enable_categorical=True, nthread=xgboost_threads(), **labels
    )


def _labelled_matrices(problem: Problem, labels: np.ndarray) -> list["DMatrix"]:
    kinds = ["c" if is_category else "q" for is_category in problem.encoder.is_category]
    matrices = []
    for rows in (problem.split.train, problem.split.valid):
        weights = problem.weights_of(rows)
        # XGBoost's regularisation is in units of weight, so only relative weights may count.
        relative = weights / weights.mean() if weights is not None and weights.any() else None
        matrices.append(_matrix(problem.codes[rows], kinds, label=labels[rows], weight=relative))
    return matrices


def _parameters(settings: BoostingSettings, n_outputs: int, seed: int) -> dict[str, Any]:
    parameters = asdict(settings) | {"seed": seed, "nthread": xgboost_threads()}
    del parameters["max_rounds"], parameters["patience"]
    if n_outputs == 1:
        return parameters | {"objective": "reg:squarederror"}
    if n_outputs == 2:
        return parameters | {"objective": "binary:logistic"}
    return parameters | {"objective": "multi:softprob", "num_class": n_outputs}


_import_xgboost, _threads = import_xgboost, xgboost_threads  # until their callers follow
