"""What would change a prediction: few and small changes, with values that the table holds.

A goal is a margin: above 0 once it is achieved, and rising on the way. A beam search changes one
more column at a time, until it is. What it finds is then pared down: needless changes go, and
numbers slide back as far as they can. The model is only ever called on batches, so any will do.

A candidate is an array with, for each column, a position in its `Alternatives.values`.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.columns import column_of
from tabnet_core.data.encoding import as_frame
from tabnet_core.data.target import Threshold
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.measures.any_model import AnyModel

Goal = Callable[[np.ndarray], np.ndarray]  # outputs (rows, outputs) to margins (rows,)
Margins = Callable[[pd.DataFrame], np.ndarray]  # above 0 for each row that reaches the goal

MOST_ROWS = 20_000  # that values are taken from
MOST_COLUMNS = 100  # that are worth offering to one search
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
    given = type(X)(table.to_numpy()) if scipy.sparse.issparse(X) else given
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


# In log odds. A change must clear the line by more than a model's rounding.
_CLEARANCE = 1e-4


def class_goal(wanted: list[int], threshold: Threshold | None = None) -> Goal:
    """Any of these classes is predicted, by the rule of `Target.predicted`."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        logs = np.log(np.maximum(outputs, 1e-300))
        if threshold is not None:
            # The class sought leads the best other by as much as it is over its threshold.
            sought = logs[:, threshold.sought] - np.log(max(threshold.value, 1e-301))
            logs[:, threshold.sought] = np.delete(logs, threshold.sought, 1).max(axis=1) + sought
        return logs[:, wanted].max(axis=1) - np.delete(logs, wanted, 1).max(axis=1) - _CLEARANCE

    return margins


def range_goal(low: float, high: float) -> Goal:
    """The prediction is from `low` to `high`. Either may be infinite."""

    def margins(outputs: np.ndarray) -> np.ndarray:
        inside = np.minimum(outputs[:, 0] - low, high - outputs[:, 0])
        return np.where(inside == 0, np.finfo(float).tiny, inside)

    return margins


def value_goal(value: float, *, upward: bool) -> Goal:
    return range_goal(value, np.inf) if upward else range_goal(-np.inf, value)


_PROBES, _LEVELS_PROBED = 12, 40


@dataclass(frozen=True, eq=False)
class Alternatives:
    """Everything here but `values` is, or goes by, positions in `values`."""

    values: pd.Series  # rising if they have an order; with the row's own
    own: int
    distances: np.ndarray  # from the row's own value, 0 to 1
    probes: np.ndarray  # a few that span the column, to try first
    of_rows: np.ndarray  # each row's value; a blank counts as no change
    can_slide: bool  # whether the values between `own` and another are lesser changes

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        """The first of `cells` is the row's own, and the others are the table's."""
        ordered = column_of(cells).is_ordered
        is_value = cells.notna().to_numpy() & ~cells.isin([np.inf, -np.inf]).to_numpy()
        found, _ = pd.factorize(cells.where(is_value), sort=ordered)
        is_blank = found[0] < 0
        own = found[0] = found.max() + 1 if is_blank else found[0]
        places, first_rows = np.unique(found, return_index=True)
        values = cells.iloc[first_rows[places >= 0]].reset_index(drop=True)
        counts = np.bincount(found[1:][found[1:] >= 0], minlength=len(values))
        if ordered and counts.any():
            distances, probes = _along(values[: len(values) - is_blank], counts, own)
        else:
            # A rare level is a longer way off than a common one.
            distances = 1 - 0.7 * np.sqrt(counts / max(counts.sum(), 1))
            probes = np.argsort(-counts, kind="stable")[:_LEVELS_PROBED]
        distances[own] = 0
        of_rows = np.where(found < 0, own, found)[1:]
        return cls(values, own, distances, probes[probes != own], of_rows, ordered and not is_blank)


def _along(values: pd.Series, counts: np.ndarray, own: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and probes go by rank and by size alike, to suit even and skewed columns."""
    held = counts[: len(values)]
    ranks = (held.cumsum() - held / 2) / held.sum()
    numbers = pd.to_numeric(values).to_numpy(dtype=float)  # dates too
    sizes = (numbers - numbers[0]) / (np.ptp(numbers) or 1)
    start = own if own < len(values) else np.searchsorted(ranks, 0.5)  # a blank: the median
    distances = (np.abs(ranks - ranks[start]) + np.abs(sizes - sizes[start])) / 2
    steps = np.linspace(0, 1, _PROBES)
    probes = np.r_[np.searchsorted(ranks, steps), np.searchsorted(sizes, steps), own - 1, own + 1]
    return np.resize(distances, len(counts)), np.unique(probes.clip(0, len(values) - 1))


_COLUMNS_FOLLOWED, _VALUES_FOLLOWED = 24, 3
# The beam's width after each change. Few goals need many changes, so it narrows.
_BEAMS = (16,) * 7 + (2,) * (_COLUMNS_FOLLOWED - 7)
_PARED_FOR_EACH = 3
_ROWS_BORROWED = 2_000
_RETREATS = np.array([0.001, 0.003, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95])
_SLIDES = 8


def find_changes(table: pd.DataFrame, margins: Margins, count: int) -> pd.DataFrame:
    """Up to `count` changed copies of the first row, with values from the other rows.

    Fewest columns come first, and then the nearest. None changes all the columns that another does.
    """
    columns = {name: Alternatives.of(cells) for name, cells in table.items()}
    if not any(len(column.probes) for column in columns.values()):
        return table.head(0)
    search = _BeamSearch(margins, columns)
    found = search.grow(count)
    if not len(found):
        found = search.borrow()
    pared = search.pare(search.different(found, _PARED_FOR_EACH * count))
    return search.rows(search.different(pared, count))


class _BeamSearch:
    def __init__(self, margins: Margins, columns: dict[str, Alternatives]) -> None:
        self._margins = lambda candidates: margins(self.rows(candidates))
        self._names, self._columns = list(columns), list(columns.values())
        self._own = np.array([column.own for column in self._columns])
        self._slides = np.array([column.can_slide for column in self._columns])

    def rows(self, candidates: np.ndarray) -> pd.DataFrame:
        cells = zip(self._names, self._columns, candidates.T, strict=True)
        return pd.DataFrame({name: column.values.array.take(at) for name, column, at in cells})

    def grow(self, count: int) -> np.ndarray:
        moves = np.array([(c, v) for c, column in enumerate(self._columns) for v in column.probes])
        beam, found, best = self._own[None], self._own[None][:0], -np.inf
        for depth, width in enumerate(_BEAMS, 1):
            tried = self._beyond(self._extended(beam, moves), found)
            if not len(tried):
                break
            margins = self._margins(tried)
            is_last = len(found) > 0 or margins.max() <= best
            found = self.different(np.vstack([found, tried[margins > 0]]), _PARED_FOR_EACH * count)
            if is_last or len(found) >= count:
                break
            if depth == 1:
                moves = _promising(moves, margins)
            best, ranked = margins.max(), self._beyond(tried[np.argsort(-margins)], found)
            _, firsts = np.unique(ranked != self._own, axis=0, return_index=True)
            beam = ranked[np.sort(firsts)[:width]]
        return found

    def _extended(self, beam: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Each candidate with each move (column, value) on a column that it has left alone."""
        parent, move = np.nonzero((beam == self._own)[:, moves[:, 0]])
        extended = beam[parent]
        extended[np.arange(len(move)), moves[move, 0]] = moves[move, 1]
        return extended

    def _beyond(self, candidates: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Those that do not just add to the columns of one already found."""
        lacking = (candidates == self._own).astype(np.float32) @ (found != self._own).T
        return candidates[(lacking > 0).all(axis=1)]

    def borrow(self) -> np.ndarray:
        """Other rows' values, all at once: for a model that no single change moves."""
        rows = np.column_stack([column.of_rows[:_ROWS_BORROWED] for column in self._columns])
        return rows[self._margins(rows) > 0]

    def pare(self, found: np.ndarray) -> np.ndarray:
        found = self._improved(found, self._undone, len(self._columns))
        # Together first, or one number would slide far back and leave the other at its extreme.
        found = self._improved(found, self._slid_together, 1)
        found = self._improved(found, self._slid_apart, _SLIDES)
        return self._improved(found, self._undone, len(self._columns))

    def _improved(
        self, found: np.ndarray, variants: Callable[[np.ndarray], Iterator[np.ndarray]], rounds: int
    ) -> np.ndarray:
        """Replace each candidate by its nearest variant that still reaches the goal."""
        found, moving = found.copy(), np.arange(len(found))
        for _ in range(rounds):
            pairs = [(place, variant) for place in moving for variant in variants(found[place])]
            if not pairs:
                break
            places, tried = map(np.array, zip(*pairs, strict=True))
            good = (self._margins(tried) > 0) & (tried != found[places]).any(axis=1)
            order = self._nearest_first(tried[good])
            moving, firsts = np.unique(places[good][order], return_index=True)
            found[moving] = tried[good][order][firsts]
        return found

    def _undone(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        for column in np.flatnonzero(candidate != self._own):
            yield np.where(np.arange(len(candidate)) == column, self._own, candidate)

    def _slid_together(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        yield from self._slid(candidate, self._slides)

    def _slid_apart(self, candidate: np.ndarray) -> Iterator[np.ndarray]:
        for column in np.flatnonzero((candidate != self._own) & self._slides):
            yield from self._slid(candidate, np.arange(len(candidate)) == column)

    def _slid(self, candidate: np.ndarray, which: np.ndarray) -> np.ndarray:
        gaps = (self._own - candidate) * which
        steps = np.sign(gaps) * np.ceil(np.abs(gaps) * _RETREATS[:, None]).astype(int)
        return candidate + steps[np.r_[True, np.diff(steps, axis=0).any(axis=1)]]

    def _nearest_first(self, candidates: np.ndarray) -> np.ndarray:
        distances = [c.distances[at] for c, at in zip(self._columns, candidates.T, strict=True)]
        return np.lexsort((np.sum(distances, axis=0), (candidates != self._own).sum(axis=1)))

    def different(self, candidates: np.ndarray, most: int) -> np.ndarray:
        left, chosen = candidates[self._nearest_first(candidates)], candidates[:0]
        while len(left) and len(chosen) < most:
            chosen = np.vstack([chosen, left[0]])
            left = self._beyond(left, left[:1])
        return chosen


def _promising(moves: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Of the columns that did most alone: their best values, and a few that span the others."""
    ranked = moves[np.argsort(-margins, kind="stable")]
    kept = []
    for column in list(dict.fromkeys(ranked[:, 0]))[:_COLUMNS_FOLLOWED]:
        own = ranked[ranked[:, 0] == column]
        # A value that does harm alone may help once another column has changed.
        places = np.r_[:_VALUES_FOLLOWED, np.linspace(0, len(own) - 1, _VALUES_FOLLOWED + 1)]
        kept.append(own[np.unique(places.astype(int).clip(max=len(own) - 1))])
    return np.concatenate(kept)
