"""One early-stopped XGBoost booster.

XGBoost sees only arrays of our own codes: given a DataFrame it rejects some column names and
unseen levels, and silently misreads category labels outside ASCII.
"""

import base64
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import exprel, softmax

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.tree_inputs import TreeInputs, level_counts
from tabnet_core.parallel import thread_count

VARIANTS = {
    "native": "native categories",
    "codes": "integer codes",
    "means": "each level's mean target",
    "log": "a log link",
}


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


@dataclass(frozen=True, eq=False)
class Booster:
    """Cut back to its best round."""

    trees: Any  # an xgboost.Booster
    # The trees fit (y − centre) / scale, since float32 and XGBoost's least gain spoil other scales.
    centre: float
    scale: float
    variant: str = "native"
    inputs: TreeInputs = field(default_factory=TreeInputs)

    @classmethod
    def fit(
        cls,
        problem: Problem,
        rows: tuple[np.ndarray, np.ndarray],
        variant: str,
        settings: BoostingSettings,
        seed: int,
        each_round: Callable[[int, float], None],
    ) -> Self:
        """`rows` train and validate. `each_round` gets its number and the log loss or RMSE."""
        train, valid = rows
        centre, scale = 0.0, 1.0
        if not problem.is_classification:
            centre = 0.0 if variant == "log" else float(problem.y[train].mean())
            scale = float(problem.y[train].std()) or 1.0
        inputs, values = TreeInputs.fit(problem, train, means=variant == "means", seed=seed)
        kinds = ["c" if count and variant == "native" else "q" for count in level_counts(problem)]
        kinds += ["q"] * (values.shape[1] - len(kinds))

        def labelled(values: np.ndarray, rows: np.ndarray) -> Any:
            y = (problem.y[rows] - centre) / scale
            return _matrix(values, kinds, label=y, weight=relative_weights(problem, rows))

        matrices = [labelled(values, train), labelled(inputs(problem.codes[valid]), valid)]
        parameters = _parameters(settings, len(problem.classes), variant) | {"seed": seed}
        trees, losses = import_xgboost().Booster(parameters, matrices), []
        for index in range(settings.max_rounds):
            trees.update(matrices[0], index)
            losses.append(float(trees.eval(matrices[1]).rpartition(":")[2]) * scale)
            each_round(index + 1, losses[-1])
            if index - np.argmin(losses) >= settings.patience:
                break
        return cls(trees[: int(np.argmin(losses)) + 1], centre, scale, variant, inputs)

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """(rows, k): the target, the log-odds of the second of two classes, or softmax scores."""
        raw = self.trees.inplace_predict(self.inputs(codes), predict_type="margin")
        return self._in_units(raw.astype(float).reshape(len(codes), -1))

    def shap_values(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """TreeSHAP by the user's columns: values (rows, columns, k) and the base value (k,)."""
        inputs = self.inputs(codes)
        raw = self.trees.predict(_matrix(inputs, self.trees.feature_types), pred_contribs=True)
        parts = raw.astype(float).reshape(len(codes), -1, inputs.shape[1] + 1).transpose(0, 2, 1)
        values, base = self.inputs.folded(parts[:, :-1]), parts[0, -1]
        if self.variant == "log":
            # Each column keeps its share of the move in logs, now of the move in the target.
            values *= np.exp(base) * exprel(values.sum(axis=1, keepdims=True))
        return values * self.scale, self._in_units(base)

    def _in_units(self, raw: np.ndarray) -> np.ndarray:
        return (np.exp(raw) if self.variant == "log" else raw) * self.scale + self.centre

    def to_json(self) -> dict[str, Any]:
        trees = base64.b64encode(self.trees.save_raw()).decode()
        return vars(self) | {"trees": trees, "inputs": self.inputs.to_json()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        trees = read_trees(base64.b64decode(saved["trees"]))
        restored: dict[str, Any] = {"trees": trees, "inputs": TreeInputs.from_json(saved["inputs"])}
        return cls(**saved | restored)


def outputs_of(margins: np.ndarray, n_outputs: int) -> np.ndarray:
    """Probabilities from the log-odds of two classes or the scores of more. A number stays."""
    if n_outputs == 1:
        return margins
    return softmax(np.hstack([0 * margins, margins]) if n_outputs == 2 else margins, axis=1)


def relative_weights(problem: Problem, rows: np.ndarray) -> np.ndarray | None:
    """With a mean of 1, since a booster's regularisation is in units of weight."""
    weights = problem.weights_of(rows)
    return weights / weights.mean() if weights is not None and weights.any() else None


def read_trees(content: bytes) -> Any:
    if not content:  # XGBoost would abort the process
        raise ValueError("no content")
    return import_xgboost().Booster({"nthread": xgboost_threads()}, model_file=bytearray(content))


def import_xgboost() -> Any:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        raise TabNetLensError(
            "XGBoost could not be loaded. Install it with `pip install xgboost`; "
            "on macOS it also needs `brew install libomp`."
        ) from error
    return xgboost


def xgboost_threads() -> int:
    """One on macOS, where XGBoost's OpenMP and torch's can crash a process that holds both."""
    return 1 if sys.platform == "darwin" else thread_count()


def _matrix(values: np.ndarray, kinds: Any, **labels: np.ndarray | None) -> Any:
    return import_xgboost().DMatrix(
        values, feature_types=kinds, enable_categorical=True, nthread=xgboost_threads(), **labels
    )


def _parameters(settings: BoostingSettings, classes: int, variant: str) -> dict[str, Any]:
    parameters = asdict(settings) | {"nthread": xgboost_threads()}
    del parameters["max_rounds"], parameters["patience"]
    if classes > 2:
        return parameters | {"objective": "multi:softprob", "num_class": classes}
    if classes:
        return parameters | {"objective": "binary:logistic"}
    # Tweedie's loss has a log link and takes zeros, and its prediction is still a mean.
    objective = "reg:tweedie" if variant == "log" else "reg:squarederror"
    return parameters | {"objective": objective, "eval_metric": "rmse"}
