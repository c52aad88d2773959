"""The target column: which task it sets, and its values as models read them."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Literal, Self, cast, get_args

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.encoding import NUMBER_OBJECTS, ColumnCoder, Level
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.words import counted

Task = Literal["classification", "regression"]

_MOST_INTEGER_CLASSES = 10
_MOST_CLASSES = 1000


def as_target(y: Any, rows: int) -> pd.Series:
    """Return `y` as a Series of one value a row. Rows match by position, never by index."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series):
        values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if values.ndim == 0 or values.size != len(values):
            raise TabNetLensError(
                f"The target y should be a 1d array, got shape {values.shape}. "
                "Pass one target column."
            )
        y = pd.Series(values.ravel()).infer_objects()
    if types.is_complex_dtype(y):
        raise TabNetLensError("Complex data not supported: predict one real-valued part.")
    if y.dtype == object and not y.map(types.is_hashable).all():
        raise TabNetLensError("The target holds lists or dictionaries. Pass one value a row.")
    if len(y) != rows:
        raise TabNetLensError(
            f"X has {rows:,} rows but the target has {len(y):,}. Pass one target value a row."
        )
    return y.reset_index(drop=True)


def is_labelled(y: pd.Series) -> np.ndarray:
    """Which rows have a target: not blank, and not infinite."""
    if _holds_amounts(y):
        return np.isfinite(_amounts(y))
    return y.notna().to_numpy()


def infer_task(y: pd.Series) -> Task:
    """Classification for text, for two values, and for a few whole numbers that repeat."""
    if not _holds_amounts(y):
        return "classification"
    values = _amounts(y[is_labelled(y)])
    distinct = np.unique(values)
    few_whole = len(distinct) <= _MOST_INTEGER_CLASSES and bool((distinct % 1 == 0).all())
    repeated = len(values) >= 3 * len(distinct)
    return "classification" if len(distinct) <= 2 or (few_whole and repeated) else "regression"


def resolve_task(y: pd.Series, task: str) -> Task:
    if task != "classification" and _holds_many_dates(y):
        raise TabNetLensError(
            "The target holds dates, which are neither classes nor amounts. "
            "Subtract a starting date, and predict the number of days."
        )
    if task not in ("auto", *get_args(Task)):
        raise TabNetLensError(
            f"task={task!r} is unknown. Use 'auto', 'classification' or 'regression'."
        )
    return infer_task(y) if task == "auto" else cast(Task, task)


@dataclass(frozen=True)
class TargetEncoder:
    """Class labels as codes 0..K-1 in sorted order, or a regression target as floats."""

    task: Task
    classes: list[Level] = field(default_factory=list)

    @classmethod
    def fit(cls, y: pd.Series, task: Task) -> Self:
        """Learn the classes from rows that all have a target."""
        title = "The target" if y.name is None else f"The target {str(y.name)!r}"
        if y.empty:
            raise TabNetLensError(f"{title} is blank in every row. Choose another column.")
        if y.nunique() == 1:
            what = "one class" if task == "classification" else "one value"
            raise TabNetLensError(
                f"{title} has only {what}, {str(y.iloc[0])!r}, in {counted(len(y), 'sample')}, "
                "so there is nothing to learn. Choose a column whose values differ."
            )
        if task == "regression":
            if _holds_durations(y):
                message = f"{title} holds durations. Predictions and errors are in seconds."
                warnings.warn(message, TabNetLensWarning, stacklevel=4)
            return cls(task)
        classes = ColumnCoder.fit("target", y.astype("category")).levels
        if len(classes) > _MOST_CLASSES:
            raise TabNetLensError(
                f"{title} has {len(classes):,} classes; the limit is {_MOST_CLASSES:,}. "
                "Use regression if it is a quantity, or merge the rare classes."
            )
        return cls(task, classes)

    def transform(self, y: pd.Series) -> np.ndarray:
        """Int64 class codes, with -1 for a label unseen in `fit`, or float64 values."""
        if self.task == "classification":
            codes = ColumnCoder("target", "category", self.classes).encode(y)
            return np.nan_to_num(codes, nan=-1).astype(np.int64)
        if types.is_numeric_dtype(y) or _holds_amounts(y):
            return _amounts(y)
        numbers = pd.to_numeric(y.astype(object), errors="coerce")
        if numbers.isna().any():
            raise TabNetLensError(
                "Regression needs a target of numbers, but it holds "
                f"{quote_some(list(y[numbers.isna()].unique()))}. "
                "Correct those cells, or use classification."
            )
        return numbers.to_numpy(dtype=float)


def _holds_durations(y: pd.Series) -> bool:
    return y.dtype.kind == "m" or (y.dtype == object and types.infer_dtype(y) == "timedelta")


def _holds_amounts(y: pd.Series) -> bool:
    if y.dtype == object and types.infer_dtype(y) in NUMBER_OBJECTS:
        return True
    return _holds_durations(y) or (types.is_numeric_dtype(y) and not types.is_bool_dtype(y))


def _holds_many_dates(y: pd.Series) -> bool:
    is_dated = y.dtype.kind == "M" or types.infer_dtype(y) in ("date", "datetime")
    return is_dated and y.nunique() > _MOST_INTEGER_CLASSES


def _amounts(y: pd.Series) -> np.ndarray:
    if _holds_durations(y):
        y = y.astype("timedelta64[us]").dt.total_seconds()
    return y.to_numpy(dtype=float, na_value=np.nan)
