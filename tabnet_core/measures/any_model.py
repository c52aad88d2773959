"""Any fitted estimator or pipeline, ours or not, as one function from rows to outputs."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import Level, as_frame, level_key, plain_level
from tabnet_core.errors import TabNetLensError, quote_some


class AnyModel:
    """Wraps a model with the table `X` that it takes, and refuses at once if it does not.

    Attributes:
        table: `X` as a DataFrame, indexed 0, 1, 2…, with its column names as text.
        classes: the labels, in the order of the outputs; empty for regression.
    """

    def __init__(self, model: Any, X: Any) -> None:
        if isinstance(model, type) or not (
            hasattr(model, "predict") or hasattr(model, "predict_proba")
        ):
            what = f"the class {model.__name__}" if isinstance(model, type) else repr(type(model))
            raise TabNetLensError(
                f"model must be a fitted estimator or pipeline with `predict`, but it is {what}. "
                "Fit one, and pass it first."
            )
        frame = as_frame(X)
        if frame.empty:
            raise TabNetLensError(
                f"X has {len(frame)} rows and {frame.shape[1]} columns. "
                "Pass the rows that the model was fitted or tested on."
            )
        self._model = model
        self._labels = frame.columns
        self._array_type = np.asarray(X).dtype if isinstance(X, np.ndarray | list) else None
        self.table = frame.rename(columns=str).reset_index(drop=True).infer_objects()
        self._types = frame.rename(columns=str).dtypes
        self.classes: list[Level] = []
        self._find_classes()

    def outputs(self, rows: pd.DataFrame) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units.

        `rows` has the columns of `table`. A classifier without probabilities gives ones and zeros.
        """
        if hasattr(self._model, "predict_proba"):
            return self._numbers(self._call(self._model.predict_proba, rows), len(self.classes))
        predicted = self._call(self._model.predict, rows)
        if self.classes:
            return (predicted.reshape(-1, 1) == np.asarray(self._model.classes_)).astype(float)
        return self._numbers(predicted, 1)

    def column(self, column: object) -> str:
        """The name in `table` of a column given by its label or, failing that, its position."""
        names = list(self.table.columns)
        if str(column) in names:
            return str(column)
        if isinstance(column, int | np.integer) and 0 <= column < len(names):
            return names[column]
        raise TabNetLensError(f"X has no column {column!r}. Choose from {quote_some(names, 12)}.")

    def class_index(self, label: object) -> int:
        """Which output belongs to a class."""
        keys = [level_key(known) for known in self.classes]
        if level_key(label) in keys:
            return keys.index(level_key(label))
        if isinstance(label, int | float) and label in self.classes:  # True for 1, or 1 for True
            return self.classes.index(label)
        remedy = f"Choose from {quote_some(keys, 12)}" if keys else "It predicts numbers: name none"
        raise TabNetLensError(f"The model has no class {label!r}. {remedy}.")

    def units(self, groups: Any) -> np.ndarray:
        """A code for each row's group. Without `groups`, every row is its own."""
        if groups is None:
            return np.arange(len(self.table))
        if np.shape(groups) != (len(self.table),):
            raise TabNetLensError(
                f"groups has shape {np.shape(groups)}, but X has {len(self.table):,} rows. "
                "Pass one group label a row."
            )
        return pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]

    def _find_classes(self) -> None:
        # Scoring comes first, since only that tells an unfitted model from a regressor.
        has_probabilities = hasattr(self._model, "predict_proba")
        method = self._model.predict_proba if has_probabilities else self._model.predict
        first = self._call(method, self.table.head(2))
        labels = getattr(self._model, "classes_", None)
        if labels is None:
            labels = range(first.shape[-1]) if has_probabilities else []
        if any(np.ndim(label) for label in labels):
            raise _several_targets()
        self.classes = [plain_level(label) for label in labels]
        self.outputs(self.table.head(2))

    def _call(self, method: Callable[[Any], Any], rows: pd.DataFrame) -> np.ndarray:
        given = self._as_given(rows)
        try:
            with warnings.catch_warnings():
                # Said once by the model's own `predict`; here it would be said for every probe.
                warnings.filterwarnings("ignore", "Levels that training never saw")
                result = method(given)
        except TabNetLensError:
            raise
        except Exception as error:
            raise TabNetLensError(
                f"{type(self._model).__name__} could not score the rows of X ({error}). "
                "Fit it first, and pass X with the columns and types that it was fitted on."
            ) from error
        if isinstance(result, list) and result and np.ndim(result[0]) > 1:
            raise _several_targets()
        return np.asarray(result)

    def _as_given(self, rows: pd.DataFrame) -> Any:
        """Edited rows back in the form of `X`: its labels, its types, and an array if it was."""
        rows = rows[self.table.columns]
        if self._array_type is not None:
            return rows.to_numpy(dtype=self._array_type)
        changed = rows.columns[rows.dtypes != self._types]
        restored = rows.astype(self._types[changed].to_dict()) if len(changed) else rows
        return restored.set_axis(self._labels, axis=1)

    def _numbers(self, result: np.ndarray, width: int) -> np.ndarray:
        if result.size != len(result) * width:
            raise _several_targets()
        if result.dtype.kind not in "fiub" or not np.isfinite(result).all():
            raise TabNetLensError(
                f"{type(self._model).__name__} gave outputs that are not all finite numbers. "
                "A classifier needs `classes_`; for a regressor, check X for blanks."
            )
        return result.reshape(len(result), width).astype(float)


def _several_targets() -> TabNetLensError:
    return TabNetLensError(
        "The model predicts several targets at once. Pass a model of one target."
    )
