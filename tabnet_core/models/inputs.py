"""Check the arguments of an estimator's `fit` and `predict`, and turn them into codes."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.cells import plain_level
from tabnet_core.data.columns import Supervision
from tabnet_core.data.design import Design
from tabnet_core.data.encoding import TableEncoder, as_frame
from tabnet_core.data.problem import Problem, labelled_rows, without_wild
from tabnet_core.data.splitting import Split, hold_out
from tabnet_core.data.target import Target, Task, as_target, is_labelled
from tabnet_core.data.weights import as_weights, weight_of_classes
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.words import counted

_VALIDATION_SHARE = 0.15
_MOST_VALIDATION_ROWS = 20_000
# With fewer rows, a held-out few would steer by chance and be missed in training.
_FEWEST_ROWS_TO_HOLD_OUT = 100
_MOST_FRACTIONAL_CLASSES = 20


@dataclass(frozen=True)
class Header:
    """The columns that `fit` was given."""

    labels: list[Any]  # plain values, or tuples of them
    matches_by_name: bool

    @classmethod
    def read(cls, X: Any) -> tuple[Self, pd.DataFrame]:
        frame = _as_table(X, fitting=True)
        return cls([_label(name) for name in frame.columns], _has_names(X)), frame

    @classmethod
    def from_json(cls, labels: list[Any], matches_by_name: bool) -> Self:
        return cls([tuple(x) if isinstance(x, list) else x for x in labels], matches_by_name)

    def match(self, X: Any, estimator: str = "the model") -> pd.DataFrame:
        """New rows under the training names. Without names on both sides, order decides."""
        frame = _as_table(X, fitting=False)
        # 0, 1, 2… are names only for a model that was trained on such names.
        is_counted = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        is_named = _has_names(X) and (not is_counted or set(self.labels) <= set(frame.columns))
        if self.matches_by_name and is_named:
            return frame
        if frame.shape[1] != len(self.labels):
            raise TabNetLensError(
                f"X has {frame.shape[1]} features, but {estimator} is expecting "
                f"{len(self.labels)} features as input. Pass the columns it was trained on."
            )
        return frame.set_axis(pd.Index(self.labels), axis=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class _GivenProblem(Problem):
    """Two tables may have other dtypes, so they are joined as codes. `X` holds only the names."""

    encoder: TableEncoder = field()
    codes: np.ndarray = field()
    given_rows: np.ndarray = field()


def problem_of_fit(
    header: Header,
    frame: pd.DataFrame,
    y: Any,
    task: Task,
    *,
    sample_weight: Any,
    eval_set: Any,
    class_weight: Any,
    exclude: Any,
    seed: int,
) -> Problem:
    """It has no test rows. Its validation rows are `eval_set`, or else some of the table's."""
    frame, labels, weights = _labelled(frame, y, sample_weight, task)
    if task == "classification":
        _refuse_continuous(labels)
    excluded = excluded_names(exclude, [str(name) for name in frame.columns])
    target = Target.fit(labels, task)
    values, given = target.encode(labels), np.arange(len(frame))
    encoder = TableEncoder.infer(frame, unused=excluded)
    encoder = encoder.learn(frame, Supervision(values, len(target.classes), weights))
    codes = encoder.transform(frame, learned=given)
    if eval_set is None or (isinstance(eval_set, list | tuple) and not eval_set):
        held = validation_rows(values, seed)
    else:
        X_valid, *rest = _unpack_eval_set(eval_set)
        extra = _eval_rows(header.match(X_valid), encoder, target, *rest)
        codes, values, weights = map(
            np.concatenate, zip((codes, values, weights), extra, strict=True)
        )
        held = np.arange(len(values)) >= len(given)
    if target.classes:
        _warn_of_lone_classes(values, target)
        weights = weights * weight_of_classes(class_weight, values[~held], target.classes)[values]
    return _GivenProblem(
        X=frame.iloc[:0].set_axis(encoder.names, axis=1),
        y=values,
        target=target,
        design=Design(len(values)),
        weights=weights,
        split=Split(np.flatnonzero(~held), np.flatnonzero(held), given[:0]),
        source_rows=np.arange(len(values)),
        excluded=excluded,
        encoder=encoder,
        codes=codes,
        given_rows=given,
    )


def scored_rows(
    y: Any, sample_weight: Any, outputs: np.ndarray, classes: list[Any]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For `score`: the target as `fit` reads it, with the outputs and weights of its rows."""
    labels = as_target(y, len(outputs))
    rows = labelled_rows(labels)
    if not len(rows):
        raise TabNetLensError("The target is blank in every row, so there is nothing to score.")
    target = Target.of(classes)
    weights = as_weights(sample_weight, len(labels))
    return target.encode(labels.iloc[rows]), outputs[rows], weights[rows]


def validation_rows(y: np.ndarray, seed: int) -> np.ndarray:
    """A mask of the rows to stop on when there is no `eval_set`: none of a tiny table."""
    if len(y) < _FEWEST_ROWS_TO_HOLD_OUT:
        return np.zeros(len(y), dtype=bool)
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(y))
    return hold_out(y, share, stratify=y.dtype.kind == "i", seed=seed)


def excluded_names(exclude: Any, names: list[str]) -> tuple[str, ...]:
    listed = [exclude] if isinstance(exclude, str | int) else exclude
    excluded = tuple(str(name) for name in ([] if listed is None else listed))
    if unknown := sorted(set(excluded).difference(names)):
        raise TabNetLensError(
            f"exclude names {quote_some(unknown)}, but the table has no such column. "
            f"Its columns are {quote_some(names)}."
        )
    return excluded


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")


def _label(name: Any) -> Any:
    """A column's name as a model file can hold it, and with the same text."""
    label = tuple(map(plain_level, name)) if isinstance(name, tuple) else plain_level(name)
    return label if str(label) == str(name) else str(name)


def _as_table(X: Any, *, fitting: bool) -> pd.DataFrame:
    if not _has_names(X):
        from sklearn.utils import check_array

        try:
            X = check_array(
                np.array(X, dtype=object) if isinstance(X, list) else X,
                accept_sparse=True,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=int(fitting),
            )
        except (TypeError, ValueError) as error:
            raise TabNetLensError(f"X is not a table of rows and columns. {error}") from error
    frame = as_frame(X)
    if fitting and frame.empty:
        raise TabNetLensError(
            f"X has {len(frame)} rows and {frame.shape[1]} columns. Pass a table with some of each."
        )
    return frame


def _labelled(
    frame: pd.DataFrame, y: Any, sample_weight: Any, task: Task
) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
    """The rows that have a weight and a target that is not wild."""
    if y is None:
        raise TabNetLensError(
            "fit requires y to be passed, but the target y is None. Pass one target value a row."
        )
    labels = as_target(y, frame)
    if not isinstance(y, pd.Series | pd.DataFrame) and np.asarray(y).ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=5)
    weights = as_weights(sample_weight, len(frame))
    keep = labelled_rows(labels)
    keep = keep[weights[keep] > 0]
    if task == "regression":
        keep = without_wild(keep, labels, frame)
    if len(keep) == len(frame):
        return frame, labels, weights
    return frame.iloc[keep], labels.iloc[keep], weights[keep]


def _unpack_eval_set(eval_set: Any) -> list[Any]:
    """The last entry's table, target and perhaps weights."""
    is_pair = isinstance(eval_set, tuple) and isinstance(eval_set[0], pd.DataFrame | np.ndarray)
    entries = [eval_set] if is_pair else eval_set
    last = entries[-1] if isinstance(entries, list | tuple) else None
    if not isinstance(last, list | tuple) or len(last) not in (2, 3):
        raise TabNetLensError(
            "eval_set must be a list of pairs. Pass eval_set=[(X_valid, y_valid)], "
            "with row weights as a third item if you have them."
        )
    return list(last)


def _eval_rows(
    frame: pd.DataFrame, encoder: TableEncoder, target: Target, y: Any, weights: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Validation rows, without those whose target is blank, wild or a class that training lacks."""
    codes, labels = encoder.transform(frame), as_target(y, frame)
    rows = np.flatnonzero(is_labelled(labels))
    rows = rows if target.classes else without_wild(rows, labels, frame)
    values = target.encode(labels.iloc[rows])
    known = values >= 0 if target.classes else np.ones(len(rows), dtype=bool)
    if not known.any():
        raise TabNetLensError(
            "No row of eval_set has a target that training also has. "
            "Check that both spell their labels alike."
        )
    if not known.all():
        warnings.warn(
            f"Left out of eval_set: {counted((~known).sum(), 'row')} whose class training lacks, "
            f"{quote_some(list(labels.iloc[rows[~known]].unique()))}.",
            TabNetLensWarning,
            stacklevel=5,
        )
    return codes[rows[known]], values[known], as_weights(weights, len(codes))[rows[known]]


def _refuse_continuous(target: pd.Series) -> None:
    if not pd.api.types.is_float_dtype(target) or (target % 1 == 0).all():
        return
    if target.nunique() > min(_MOST_FRACTIONAL_CLASSES, max(2, len(target) / 2)):
        raise TabNetLensError(
            f"Unknown label type: the target is continuous, with {target.nunique():,} different "
            "numbers. Use a regressor, or group the values into classes."
        )


def _warn_of_lone_classes(y: np.ndarray, target: Target) -> None:
    lone = [target.classes[code] for code in np.flatnonzero(np.bincount(y) == 1)]
    if lone:
        warnings.warn(
            f"A class with only one row cannot be learned or checked: {quote_some(lone)}. "
            "Add rows, or merge it into another class.",
            TabNetLensWarning,
            stacklevel=5,
        )
