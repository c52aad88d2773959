"""The one adapter for an estimator or pipeline, ours or not: fitted, or to be fitted by us."""

import pickle
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.cells import Level, as_labels, level_key, plain_level
from tabnet_core.data.columns import ISO_DATE, Column, column_of, column_spelled_by
from tabnet_core.data.encoding import as_frame
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some

# With fewer values, another's model most likely reads text as levels, whatever it spells.
_MOST_TEXTS_AS_LEVELS = 20


class AnyModel:
    """Wraps a model with the table `X` that it takes, and refuses at once if it does not.

    Attributes:
        table: `X` as a DataFrame, indexed 0, 1, 2…, with its column names as text. Text that
            spells numbers or dates is those.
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
        # To XGBoost, a cell that is not stored is a blank and no zero.
        self._sparse_type = type(X) if scipy.sparse.issparse(X) else None
        self._given = frame.rename(columns=str).reset_index(drop=True)
        self.table = self._given.infer_objects()
        self._spellings: dict[str, _Spelling] = {}
        own = getattr(getattr(model, "encoder_", None), "columns", [])
        by_name = {column.name: column for column in own if isinstance(column, Column)}
        for name, cells in self._given.items():
            self._read(str(name), cells.infer_objects(), by_name.get(str(name)))
        self.classes: list[Level] = []
        self._find_classes()

    def _read(self, name: str, cells: pd.Series, column: Column | None) -> None:
        """Ordered cells in any other form are typed. Our own model says how it reads them."""
        if cells.dtype.kind in "biufmM" and not isinstance(cells.dtype, pd.ArrowDtype):
            return
        if column is None:
            with suppress(TabNetLensError):  # cells that only this model can read
                is_many = cells.astype("str").nunique() > _MOST_TEXTS_AS_LEVELS
                column = (column_spelled_by if is_many else column_of)(cells)
        if column and column.is_ordered and not np.isnan(column.encode(cells)).all():
            self.table[name] = column.read(cells)
            self._spellings[name] = _Spelling.of(column, cells)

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
                warnings.simplefilter("ignore", TabNetLensWarning)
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

    def in_given_form(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Edited rows of `table`, with the labels and types of `X`."""
        spelled = {name: spelling(rows[name]) for name, spelling in self._spellings.items()}
        rows, types = rows[self.table.columns].assign(**spelled), self._given.dtypes
        changed = rows.columns[rows.dtypes != types]
        restored = rows.astype(types[changed].to_dict()) if len(changed) else rows
        return restored.set_axis(self._labels, axis=1)

    def _as_given(self, rows: pd.DataFrame) -> Any:
        """And an array or a sparse matrix, if `X` was."""
        if self._sparse_type is not None:
            return self._sparse_type(rows[self.table.columns].to_numpy())
        if self._array_type is not None and not self._spellings:
            return rows[self.table.columns].to_numpy(dtype=self._array_type)
        restored = self.in_given_form(rows)
        return restored if self._array_type is None else restored.to_numpy(dtype=self._array_type)

    def _numbers(self, result: np.ndarray, width: int) -> np.ndarray:
        if result.size != len(result) * width:
            raise _several_targets()
        if result.dtype.kind not in "fiub" or not np.isfinite(result).all():
            raise TabNetLensError(
                f"{type(self._model).__name__} gave outputs that are not all finite numbers. "
                "A classifier needs `classes_`; for a regressor, check X for blanks."
            )
        return result.reshape(len(result), width).astype(float)


@dataclass(frozen=True, eq=False)
class _Spelling:
    """Writes typed cells as the table had them, since a model may know no other form."""

    column: Column
    codes: np.ndarray  # rising
    cells: np.ndarray  # one for each code

    @classmethod
    def of(cls, column: Column, cells: pd.Series) -> Self:
        codes = column.encode(cells)
        known = ~np.isnan(codes)
        distinct, first = np.unique(codes[known], return_index=True)
        return cls(column, distinct, cells.to_numpy(dtype=object)[known][first])

    def __call__(self, typed: pd.Series) -> pd.Series:
        """A value that the table lacks becomes the nearest that it has, unless it is a date."""
        codes = self.column.encode(typed)
        nearest = np.searchsorted((self.codes[1:] + self.codes[:-1]) / 2, codes)
        cells, example = pd.Series(self.cells[nearest], typed.index, object), self.cells[0]
        if isinstance(example, str) and re.fullmatch(ISO_DATE, example):
            pattern = f"%Y-%m-%d{example[10]}%H:%M:%S" if example[10:] else "%Y-%m-%d"
            zone = re.sub(r"^[\d:.]*", "", example[11:])
            cells = cells.where(self.codes[nearest] == codes, typed.dt.strftime(pattern) + zone)
        elif isinstance(example, date):
            cells = typed.astype(object) if isinstance(example, datetime) else typed.dt.date
        return cells.where(~np.isnan(codes))


@dataclass(frozen=True, eq=False)
class OwnModel:
    """A user's estimator as a rival. It reads their table `X` as they gave it, not our codes."""

    name: str
    estimator: Any
    X: Any
    classes: list[Level]

    @classmethod
    def checked(cls, name: str, estimator: Any, X: Any, problem: Problem, argument: str) -> Self:
        """`argument` is the name of the user's dictionary, for messages."""
        from sklearn.base import BaseEstimator, is_classifier, is_regressor

        has_methods = hasattr(estimator, "fit") and hasattr(estimator, "predict")
        if isinstance(estimator, type) or not has_methods:
            raise TabNetLensError(
                f"{argument}[{name!r}] is not an estimator. "
                "Pass an object with fit and predict, such as Ridge() or a pipeline."
            )
        is_other_task = is_regressor if problem.classes else is_classifier
        if isinstance(estimator, BaseEstimator) and is_other_task(estimator):
            raise TabNetLensError(
                f"{argument}[{name!r}] is not for {problem.task}, which this target sets. "
                "Pass another estimator, or set task."
            )
        return cls(name, estimator, X.tocsr() if scipy.sparse.issparse(X) else X, problem.classes)

    def fit(self, problem: Problem, seed: int) -> Self:
        """A fitted copy. It cannot stop on the validation rows, so it learns from them too."""
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        for parameter, value in getattr(estimator, "get_params", dict)().items():
            if parameter.endswith("random_state") and value is None:
                estimator.set_params(**{parameter: seed})
        rows, weights = np.union1d(problem.split.train, problem.split.valid), {}
        if problem.weights is not None:
            rows = rows[problem.weights[rows] > 0]
            weights = self._weights(problem.weights[rows])
        y = as_labels(self.classes)[problem.y[rows]] if self.classes else problem.y[rows]
        estimator.fit(self.inputs(problem, rows), y, **weights)
        return replace(self, estimator=estimator)

    def inputs(self, problem: Problem, rows: np.ndarray) -> Any:
        from sklearn.utils import _safe_indexing

        return _safe_indexing(self.X, problem.source_rows[rows])

    def outputs(self, inputs: Any) -> np.ndarray:
        """Over all the problem's classes, though one may have no training row."""
        estimator = self.estimator
        if not self.classes:
            return np.asarray(estimator.predict(inputs), dtype=float).reshape(-1, 1)
        code_of = {level_key(label): code for code, label in enumerate(self.classes)}
        if hasattr(estimator, "predict_proba"):
            own = np.asarray(estimator.predict_proba(inputs))
        elif hasattr(estimator, "decision_function"):
            scores = np.asarray(estimator.decision_function(inputs))
            own = scipy.special.softmax(
                np.c_[0 * scores, scores] if scores.ndim == 1 else scores, axis=1
            )
        else:
            predicted = [code_of[level_key(label)] for label in estimator.predict(inputs)]
            return np.eye(len(code_of))[predicted]
        outputs, known = np.zeros((len(own), len(code_of))), getattr(estimator, "classes_", code_of)
        outputs[:, [code_of[level_key(label)] for label in known]] = own
        return outputs

    @property
    def size_bytes(self) -> float:
        with suppress(pickle.PicklingError, AttributeError, TypeError):  # as with a lambda inside
            return len(pickle.dumps(self.estimator))
        return np.nan

    def _weights(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """The argument of `fit` that takes them to a pipeline's last step."""
        from sklearn.utils.validation import has_fit_parameter

        last, path = self.estimator, ""
        while steps := getattr(last, "steps", None):
            last, path = steps[-1][1], f"{path}{steps[-1][0]}__"
        if has_fit_parameter(last, "sample_weight"):
            return {f"{path}sample_weight": weights}
        message = f"{self.name} takes no sample_weight, so it learns without the weights."
        warnings.warn(message, TabNetLensWarning, stacklevel=2)
        return {}


def _several_targets() -> TabNetLensError:
    return TabNetLensError(
        "The model predicts several targets at once. Pass a model of one target."
    )
