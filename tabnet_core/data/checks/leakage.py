"""Inputs that all but give the target: one column in any shape, or a linear mix of columns.

The bars are high on purpose. A strong predictor is what the user hopes to find.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabnet_core.data.checks.finding import Finding, Subject, standardised
from tabnet_core.data.choices import Remedy
from tabnet_core.errors import quote_some

_FEWEST_ROWS = 20
_FEWEST_IN_MINORITY = 8
_ALONE = {"classification": 0.95, "regression": 0.98}
_MIX_R2 = 0.99
_MOST_NAMED = 8
_MOST_FITTED = 300
_ADVICE = (
    "If that is not known before the target is, scores will look too good and every other "
    "column will look useless."
)


def check_leakage(subject: Subject) -> Iterator[Finding]:
    values, y = subject.sample
    is_class = subject.task == "classification"
    if len(y) < _FEWEST_ROWS or np.ptp(y) == 0 or (is_class and not _has_enough_classes(y)):
        return
    scores = neighbour_scores(values, y, is_class, subject.is_ordered)
    alone = np.flatnonzero(scores >= _ALONE[subject.task])
    # A column that leaks perfectly would hide a mix behind it.
    ordered = np.flatnonzero(subject.is_ordered & (scores < (0.95 if is_class else 0.999)))
    found = (_separating_mix if is_class else _linear_mix)(values[:, ordered], y)
    mix = ordered[found]
    if len(mix) == 1:
        alone = np.union1d(alone, mix)
    elif len(mix):
        alone = np.setdiff1d(alone, mix)
        yield _mix_finding(subject, np.sort(mix))
    if names := tuple(subject.inputs[index] for index in alone):
        gives = "alone all but gives" if len(names) == 1 else "each all but give"
        text = f"{quote_some(names)} {gives} the target {subject.target!r}. {_ADVICE}"
        yield Finding("leakage", "warning", text, names, _ignore(names))


def _has_enough_classes(y: np.ndarray) -> bool:
    counts = np.bincount(y)
    return len(y) - counts.max() >= _FEWEST_IN_MINORITY and (counts > 0).sum() <= len(y) / 5


def _ignore(names: tuple[str, ...]) -> Remedy:
    label = "Ignore it" if len(names) == 1 else "Ignore them"
    return Remedy(label, use=dict.fromkeys(names, False))


def neighbour_scores(
    values: np.ndarray, y: np.ndarray, is_class: bool, is_ordered: np.ndarray
) -> np.ndarray:
    """For each column, how alike the targets of rows with neighbouring values are.

    0 is chance and 1 is perfect, for any shape of relation and with nothing fitted, so a column
    with many levels gains nothing. Rows must come in random order.
    """
    values = np.nan_to_num(values, nan=np.inf)  # blanks are one more value
    order = np.argsort(values, axis=0, kind="stable")
    ranked = np.take_along_axis(values, order, axis=0)
    is_tie = ranked[1:] == ranked[:-1]
    if is_class:
        errors = np.diff(y[order], axis=0) != 0
        chance, unavoidable = 1 - ((np.bincount(y) / len(y)) ** 2).sum(), len(np.unique(y)) - 1
    else:
        ranks = pd.Series(y).rank().to_numpy()
        errors, chance, unavoidable = np.diff(ranks[order], axis=0) ** 2, 2 * ranks.var(), 0
    ties = is_tie.sum(axis=0)
    within_levels = (errors * is_tie).sum(axis=0) / np.maximum(ties, 1)
    along_order = np.where(is_ordered, (errors.sum(axis=0) - unavoidable) / (len(y) - 1), chance)
    # Ties decide only where levels are well filled: lone values would go unjudged.
    is_lone = np.pad(~is_tie, ((1, 0), (0, 0)), constant_values=True)
    is_lone &= np.pad(~is_tie, ((0, 1), (0, 0)), constant_values=True)
    has_levels = (is_lone.mean(axis=0) < 0.02) & (ties > 0.7 * len(y))
    if is_class:
        rare = y[order] != np.bincount(y).argmax()
        has_levels &= (is_lone & rare).sum(axis=0) <= 0.1 * rare.sum(axis=0)
    return 1 - np.where(has_levels, within_levels, along_order) / chance


def _complete(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns, and the rows that are filled in all of them: at least a third of the rows."""
    is_blank = np.isnan(values)
    rows = np.ones(len(values), bool)
    kept = ~is_blank.any(axis=0)
    gappy = np.flatnonzero(~kept)
    for column in gappy[np.argsort(is_blank[:, gappy].sum(axis=0))]:
        if (rows & ~is_blank[:, column]).sum() >= max(len(values) / 3, _FEWEST_ROWS):
            rows &= ~is_blank[:, column]
            kept[column] = True
    return np.flatnonzero(kept), np.flatnonzero(rows)


def _by_weight(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of a least-squares fit, heaviest first, and the rows it could use."""
    columns, rows = _complete(values)
    x, goal = standardised(values[np.ix_(rows, columns)]), standardised(y[rows, None])[:, 0]
    if len(columns) > min(_MOST_FITTED, len(rows) / 5):
        picked = _greedy(x, goal, min(_MOST_NAMED, len(rows) // 15))
        columns, x = columns[picked], x[:, picked]
    return columns[np.argsort(-np.abs(_least_squares(x, goal)))], rows


def _least_squares(x: np.ndarray, goal: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(x.T @ x, x.T @ goal, rcond=1e-10)[0]


def _greedy(x: np.ndarray, goal: np.ndarray, count: int) -> list[int]:
    """Forward selection, for tables so wide that all columns together would fit anything."""
    picked = []
    for _ in range(count):
        lengths = np.maximum(np.linalg.norm(x, axis=0), 1e-6)
        picked.append(int(np.argmax(np.abs(goal @ x) / lengths)))
        direction = x[:, picked[-1]] / lengths[picked[-1]]
        x = x - np.outer(direction, direction @ x)
    return picked


def _unexplained(values: np.ndarray, y: np.ndarray) -> float:
    x, goal = standardised(values), standardised(y[:, None])[:, 0]
    return float(((goal - x @ _least_squares(x, goal)) ** 2).sum()) if goal.any() else 1.0


def _linear_mix(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The fewest columns whose weighted sum is the target, or none."""
    columns, rows = _by_weight(values, y)
    best = _unexplained(values[np.ix_(rows, columns)], y[rows])
    if best * len(rows) / (len(rows) - len(columns) - 1) > 1 - _MIX_R2:
        return columns[:0]
    for count in range(1, min(len(columns), _MOST_NAMED) + 1):
        if _unexplained(values[np.ix_(rows, columns[:count])], y[rows]) <= 1.5 * best + 1e-6:
            return columns[:count]
    return columns


def _separating_mix(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Two to four columns whose weighted sum splits two classes with hardly an error, or none."""
    none = np.array([], int)
    if y.max() != 1 or np.bincount(y).min() < 50:
        return none
    columns, rows = _by_weight(values, y.astype(float))
    y = y[rows]
    for count in range(2, min(len(columns), 4) + 1):
        x = standardised(values[np.ix_(rows, columns[:count])]) * np.sqrt(len(rows))
        if (_logistic_sides(x, y) != y).sum() < 0.005 * np.bincount(y, minlength=2).min():
            return columns[:count]
    return none


def _logistic_sides(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's side of a logistic fit. A few Newton steps spare the page importing sklearn."""
    x = np.column_stack([x, np.ones(len(x))])
    weights, ridge = np.zeros(x.shape[1]), 1e-6
    for _ in range(15):
        chances = 1 / (1 + np.exp(-np.clip(x @ weights, -30, 30)))
        curvature = (x.T * (chances * (1 - chances))) @ x + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - chances) - ridge * weights)
    return x @ weights > 0


def _mix_finding(subject: Subject, mix: np.ndarray) -> Finding:
    names = tuple(subject.inputs[index] for index in mix)
    if len(names) > _MOST_NAMED:
        text = (
            f"The target {subject.target!r} is almost exactly a weighted sum of many columns. "
            "If it was computed from them, the models will only find that formula again."
        )
        return Finding("leakage", "warning", text, names)
    text = f"{quote_some(names, _MOST_NAMED)} together all but give the target"
    if subject.task == "regression" and all(subject.summaries[n].kind == "number" for n in names):
        values, y = subject.sample
        formula = _formula(values[:, mix], y, names)
        text = f"A sum of other columns all but gives the target: {subject.target} ≈ {formula}"
    return Finding("leakage", "warning", f"{text}. {_ADVICE}", names, _ignore(names))


def _formula(values: np.ndarray, y: np.ndarray, names: tuple[str, ...]) -> str:
    rows = ~np.isnan(values).any(axis=1)
    values, y = values[rows], y[rows]
    weights = np.linalg.lstsq(values - values.mean(axis=0), y - y.mean())[0]
    constant = y.mean() - values.mean(axis=0) @ weights
    terms = [
        (weight, name if f"{abs(weight):.3g}" == "1" else f"{abs(weight):.3g} × {name}")
        for weight, name in zip(weights, names, strict=True)
    ]
    if abs(constant) > 0.01 * y.std():
        terms.append((constant, f"{abs(constant):.3g}"))
    return " ".join(f"{'+' if w > 0 else '−'} {term}" for w, term in terms).removeprefix("+ ")
