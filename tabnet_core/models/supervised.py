"""Fitting a network to a target, and predicting with it: shared by TabNet and SAN."""

import warnings
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning

from tabnet_core.data.encoding import Level, TableEncoder
from tabnet_core.data.problem import labelled_rows
from tabnet_core.data.target import TargetEncoder, Task, as_target
from tabnet_core.data.weights import as_weights, weight_of_classes
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import seed_from
from tabnet_core.models.base import NetworkEstimator
from tabnet_core.models.predictor import Predictor
from tabnet_core.models.rows import (
    Rows,
    encode_eval_rows,
    unpack_eval_set,
    validation_rows,
    warn_of_lone_classes,
)
from tabnet_core.training.progress import Callback
from tabnet_core.training.schedule import Schedule
from tabnet_core.training.supervised import Penalty, SupervisedObjective

_MOST_FRACTIONAL_CLASSES = 20


class SupervisedEstimator(NetworkEstimator):
    """A subclass gives `_learn`, `_build_network`, and `_summarise` if it has importances."""

    _task: Task

    @property
    def predictor_(self) -> Predictor:
        return Predictor(self.network_, self.features_, *self._target_scale)

    @property
    def _outputs(self) -> int:
        return len(self._target.classes) or 1

    def _learn(self, train: Rows, valid: Rows | None, seed: int, **options: Any) -> None:
        """Choose settings and `features_`, then call `_train_on`."""
        raise NotImplementedError

    def _summarise(self, codes: np.ndarray, y: np.ndarray) -> None:
        """Set what is computed from the trained network over all rows given to `fit`."""

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        eval_set: Any,
        classes: list[Level] | None = None,
        **options: Any,
    ) -> Self:
        """`classes` may list some that `y` lacks. `options` go to `_learn`."""
        frame, seed = self._begin_fit(X), seed_from(self.random_state)
        rows = self._encode(frame, y, sample_weight, classes)
        if eval_set is None or (isinstance(eval_set, list | tuple) and not eval_set):
            held = validation_rows(rows.y, seed)
            train, valid = rows.where(~held), rows.where(held)
        else:
            X_valid, y_valid, weights = unpack_eval_set(eval_set)
            codes = self.encoder_.transform(self._table(X_valid))
            train, valid = rows, encode_eval_rows(codes, y_valid, weights, self._target)
        train, valid = self._rescale(train, valid)
        self._learn(train, valid if len(valid) else None, seed, **options)
        self._summarise(rows.codes, rows.y)
        return self._end_fit()

    def _encode(
        self, frame: pd.DataFrame, y: Any, sample_weight: Any, classes: list[Level] | None
    ) -> Rows:
        """The rows that have a target and a weight."""
        if y is None:
            raise TabNetLensError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Pass one target value a row."
            )
        target = as_target(y, len(frame))
        if not isinstance(y, pd.Series | pd.DataFrame) and np.asarray(y).ndim == 2:
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        weights = as_weights(sample_weight, len(frame))
        keep = labelled_rows(target)
        keep = keep[weights[keep] > 0]
        if len(keep) < len(frame):
            frame, target, weights = frame.iloc[keep], target.iloc[keep], weights[keep]
        if self._task == "classification" and not classes:
            _refuse_continuous(target)
        self._target = TargetEncoder.fit(target, self._task)
        if classes:
            self._target = replace(self._target, classes=classes)
        self.encoder_ = TableEncoder.fit(frame)
        return Rows(self.encoder_.transform(frame), self._target.transform(target), weights)

    def _rescale(self, train: Rows, valid: Rows) -> tuple[Rows, Rows]:
        """Apply the class weights, or standardise a regression target."""
        if self._task == "regression":
            mean, spread = float(train.y.mean()), float(train.y.std()) or 1.0
            self._target_scale = (mean, spread)
            return replace(train, y=(train.y - mean) / spread), replace(
                valid, y=(valid.y - mean) / spread
            )
        self._target_scale = (0.0, 1.0)
        warn_of_lone_classes(np.concatenate([train.y, valid.y]), self._target)
        class_weight = getattr(self, "class_weight", None)
        weights = weight_of_classes(class_weight, train.y, self._target.classes)
        return train.weighted_by_class(weights), valid.weighted_by_class(weights)

    def _train_on(
        self,
        train: Rows,
        valid: Rows | None,
        schedule: Schedule,
        seed: int,
        callback: Callback | None,
        penalty: Penalty | None = None,
        **options: Any,
    ) -> None:
        examples = train.examples(self.features_)
        checks = None if valid is None else valid.examples(self.features_)
        self._train(
            lambda network: SupervisedObjective(network, examples, checks, self._outputs, penalty),
            schedule,
            seed,
            callback,
            **options,
        )

    def _describe(self) -> dict[str, Any]:
        target = {"target": asdict(self._target), "target_scale": self._target_scale}
        return super()._describe() | target

    def _read(self, description: dict[str, Any]) -> None:
        super()._read(description)
        self._target = TargetEncoder(**description["target"])
        self._target_scale = tuple(description["target_scale"])


class Classifier(ClassifierMixin, SupervisedEstimator):
    _task: Task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted, in the order of `predict_proba`'s columns."""
        if not self.__sklearn_is_fitted__():
            raise AttributeError("classes_ is set by fit")
        classes = self._target.classes
        return np.array(classes, dtype=object if any(isinstance(c, str) for c in classes) else None)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities, (rows, classes)."""
        codes = self._codes(X)
        return self.predictor_.outputs(codes)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row."""
        codes = self._codes(X)
        return self.classes_[self.predictor_.outputs(codes).argmax(axis=1)]


class Regressor(RegressorMixin, SupervisedEstimator):
    _task: Task = "regression"

    def predict(self, X: Any) -> np.ndarray:
        """The predicted value of each row, in the target's units."""
        codes = self._codes(X)
        return self.predictor_.outputs(codes)[:, 0]


def _refuse_continuous(target: pd.Series) -> None:
    if not pd.api.types.is_float_dtype(target) or (target % 1 == 0).all():
        return
    if target.nunique() > min(_MOST_FRACTIONAL_CLASSES, max(2, len(target) / 2)):
        raise TabNetLensError(
            f"Unknown label type: the target is continuous, with {target.nunique():,} different "
            "numbers. Use a regressor, or group the values into classes."
        )
