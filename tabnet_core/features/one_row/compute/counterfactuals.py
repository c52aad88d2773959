"""`counterfactuals`: what would change a prediction, for any fitted model."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tabnet_core.data.encoding import as_frame
from tabnet_core.data.target import Threshold
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.one_row.compute.search import (
    MOST_COLUMNS,
    MOST_ROWS,
    Goal,
    Margins,
    class_goal,
    find_changes,
    range_goal,
    value_goal,
)
from tabnet_core.measures.any_model import AnyModel

_ROWS_SCREENED = 500
_CELLS_AT_ONCE = 5_000_000


def counterfactuals(
    model: Any,
    row: Any,
    X: Any,
    *,
    to: Any = None,
    fixed: Iterable[Any] = (),
    count: int = 3,
    threshold: float | None = None,
) -> pd.DataFrame:
    """A few different, small changes to a row that make the model predict something else.

    Args:
        model: any fitted estimator or pipeline that takes `X`.
        row: a frame of one row.
        X: rows like those that the model was fitted on. New values are taken from these alone.
        to: a class, by default any but the one predicted. For regression, a value to reach or
            pass, or a range as `(low, high)`.
        fixed: columns that must not change.
        count: the most rows to return.
        threshold: the probability of `to` that is enough, for a class too rare to be predicted.

    Returns:
        The changed rows, with X's columns: fewest changes first, and then the smallest. If none
        is found, there are no rows and a warning says so. A row that is already predicted as
        `to` comes back unchanged, also with a warning.
    """
    if not isinstance(count, Integral) or count < 1:
        raise TabNetLensError(f"count={count!r} cannot be used. Give a whole number from 1 up.")
    table = _row_and_table(row, as_frame(X))
    given = table.to_numpy() if isinstance(X, np.ndarray | list) else table
    given = type(X)(table.to_numpy()) if sparse.issparse(X) else given
    scorer = AnyModel(model, given)
    margins_of, own = _margins(model, scorer, given, to, threshold), scorer.table.head(1)
    if margins_of(own)[0] > 0:
        _warn(f"The row is already predicted as {to!r}, so it needs no change.")
        return table.head(1)

    def whole(changed: pd.DataFrame) -> pd.DataFrame:
        rest = own.drop(columns=changed.columns).iloc[np.zeros(len(changed), dtype=int)]
        return pd.concat([rest.set_axis(changed.index), changed], axis=1)[own.columns]

    def margins(changed: pd.DataFrame) -> np.ndarray:
        size = max(1, _CELLS_AT_ONCE // own.shape[1])
        blocks = (changed[start : start + size] for start in range(0, len(changed), size))
        return np.concatenate([margins_of(whole(block)) for block in blocks])

    free = scorer.table[_free_columns(model, scorer, fixed, margins_of)]
    found = whole(find_changes(free, margins, int(count)))
    if found.empty:
        _warn(
            "No change was found that gets there with the values in X. "
            "Fix fewer columns, aim for a nearer value, or give a rare class a `threshold`."
        )
    return scorer.in_given_form(found).astype(table.dtypes)


def _warn(message: str) -> None:
    warnings.warn(message, TabNetLensWarning, stacklevel=3)


def _row_and_table(row: Any, X: pd.DataFrame) -> pd.DataFrame:
    """The row on top of a random sample of X, in X's types as far as its cells allow."""
    if X.empty:
        raise TabNetLensError("X is empty. Pass the rows that the model was fitted or tested on.")
    if isinstance(row, pd.Series | dict):
        row = pd.DataFrame([dict(row)])
    elif isinstance(row, np.ndarray | list | tuple) and np.shape(row)[-1:] == X.shape[1:]:
        row = pd.DataFrame(list(row) if np.ndim(row) == 2 else [row], columns=X.columns)
    if np.ndim(row) != 2 or len(row := as_frame(row)) != 1:
        raise TabNetLensError("row must be one row with X's columns. Pass it as X.iloc[[0]].")
    if missing := [name for name in X.columns if name not in row.columns]:
        raise TabNetLensError(f"row lacks {quote_some(missing)}. Add them; they may be blank.")
    row = row[X.columns].infer_objects()
    for name in X.columns[row.dtypes != X.dtypes]:
        row[name] = _like(row[name], X[name])
    return pd.concat([row, X.sample(min(len(X), MOST_ROWS), random_state=0)], ignore_index=True)


def _like(cell: pd.Series, column: pd.Series) -> pd.Series:
    """A column of whole numbers cannot take a blank or 1.5, and is then widened instead."""
    is_blank = cell.isna().all()
    with suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
        cast = cell.astype(column.dtype)
        if cast.isna().all() if is_blank else cast.iloc[0] == cell.iloc[0]:
            return cast
    return pd.Series(np.nan, cell.index) if is_blank else cell


def _margins(model: Any, scorer: AnyModel, given: Any, to: Any, threshold: float | None) -> Margins:
    some = scorer.table.head(_ROWS_SCREENED)
    outputs = scorer.outputs(some)
    if threshold is not None or not scorer.classes:
        if threshold is None:
            goal = _number_goal(to, outputs[0, 0])
        else:
            goal = _probability_goal(scorer, to, threshold)
        return lambda rows: goal(scorer.outputs(rows))
    # `predict` has the last word: a tuned threshold, or an SVM, departs from the probabilities.
    decider = scorer
    if hasattr(model, "predict") and hasattr(model, "classes_"):
        decider = AnyModel(SimpleNamespace(predict=model.predict, classes_=model.classes_), given)
    decided = decider.outputs(some).argmax(axis=1)
    others = [index for index in range(len(scorer.classes)) if index != decided[0]]
    if not others:
        raise TabNetLensError("The model knows only one class. Fit it on rows of two or more.")
    goal = class_goal(others if to is None else [scorer.class_index(to)])
    if (decided == outputs.argmax(axis=1)).all():
        return lambda rows: goal(scorer.outputs(rows))
    # Log odds lie within ±700, so this keeps their order and takes its sign from `predict`.
    return lambda rows: goal(scorer.outputs(rows)) / 1000 + np.sign(goal(decider.outputs(rows)))


def _probability_goal(scorer: AnyModel, to: Any, threshold: Any) -> Goal:
    is_share = isinstance(threshold, Real) and 0 < float(threshold) < 1
    if not (is_share and scorer.classes and to is not None):
        raise TabNetLensError(
            f"threshold={threshold!r} cannot be used. Give a probability between 0 and 1, "
            "and name its class with `to`."
        )
    sought = scorer.class_index(to)
    return class_goal([sought], Threshold(sought, float(threshold)))


def _number_goal(to: Any, now: float) -> Goal:
    if isinstance(to, Real) and np.isfinite(float(to)):
        return value_goal(float(to), upward=float(to) >= now)
    with suppress(TypeError, ValueError):
        low, high = (0, 0) if isinstance(to, str) else to
        low, high = -np.inf if low is None else float(low), np.inf if high is None else float(high)
        if low < high:
            return range_goal(low, high)
    raise TabNetLensError(
        f"to={to!r} is no goal for a model that predicts numbers ({now:.6g} for this row). "
        "Give a value to reach, or a range as (low, high)."
    )


def _free_columns(
    model: Any,
    scorer: AnyModel,
    fixed: Iterable[Any] | None,
    margins_of: Margins,
) -> list[str]:
    """Of a wide table, those that the model leans on most or, failing that, follows most."""
    labels = [fixed] if isinstance(fixed, str | Integral) else [] if fixed is None else fixed
    held = {scorer.column(label) for label in labels}
    free = [name for name in scorer.table.columns if name not in held]
    if len(free) <= MOST_COLUMNS:
        return free
    weights = np.abs(getattr(model, "feature_importances_", []))
    if len(weights) != scorer.table.shape[1]:
        some = scorer.table.head(_ROWS_SCREENED)
        ranks = some.apply(lambda cells: pd.factorize(cells, sort=cells.dtype != object)[0])
        with np.errstate(invalid="ignore", divide="ignore"):
            weights = ranks.corrwith(pd.Series(margins_of(some)).rank()).abs().to_numpy()
    return list(pd.Series(weights, scorer.table.columns)[free].nlargest(MOST_COLUMNS).index)
