"""Inputs that give the target away: alone, by their blanks, or as a sum of a few.

A strong predictor is what the user hopes to find, so only what is all but exact is a leak. What
comes close, and far outdoes all the other columns together, is a doubt for the user to settle.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.data.checks import Finding, TableSetup, standardised
from tabnet_core.data.choices import Remedy
from tabnet_core.data.design import unit_ranks
from tabnet_core.errors import quote_some

_FEWEST_ROWS = 20
_FEWEST_IN_MINORITY = 8
# On a scale from chance to perfect: from where a column is in doubt, and from where it leaks.
_BARS = {"classification": (0.9, 0.985), "regression": (0.98, 0.997)}
_MIX_R2 = 0.99
_MOST_NAMED = 8
_MOST_FITTED = 300


@dataclass(frozen=True)
class Leak:
    columns: tuple[str, ...]
    how: str  # a sentence without its full stop
    is_certain: bool

    def finding(self, is_left_out: bool) -> Finding:
        it, them = ("it is", "it") if len(self.columns) == 1 else ("they are", "them")
        if is_left_out:
            text = f"{self.how}, so {it} left out."
            remedy = Remedy("Use anyway", use=dict.fromkeys(self.columns, True))
        else:
            text = f"{self.how}. Unless {it} known before the target is, scores will look too good."
            remedy = Remedy(f"Leave {them} out", use=dict.fromkeys(self.columns, False))
        return Finding("leakage", "warning", text, self.columns, remedy)


def find_leaks(
    setup: TableSetup, groups: np.ndarray | None, order: np.ndarray | None
) -> list[Leak]:
    """`groups` and `order` are those of rows that depend on each other, whatever the split.

    A column that only tells which person a row is, or when it was, is a matter for the split.
    """
    (values, y), target = setup.sample, setup.problem.target
    is_class = bool(target.classes)
    if len(y) < _FEWEST_ROWS or np.ptp(y) == 0 or (is_class and not _has_enough_classes(y)):
        return []
    units = setup.sampled if groups is None else groups[setup.sampled]
    scores = neighbour_scores(values, y, is_class, setup.is_ordered, units)
    scores = 1 - (1 - scores) / _left_by_time(setup.problem.y, is_class, order)
    found = [*_alone(setup, scores, units), *_by_blanks(setup, units)]
    leaks = dict(sorted(found, key=lambda pair: pair[1].is_certain))
    # A column that leaks would hide a mix behind it. A date in a sum is only a trend.
    is_free = np.array([setup.summaries[n].kind in ("number", "boolean") for n in setup.inputs])
    is_free[[column for column, leak in leaks.items() if leak.is_certain]] = False
    mix = _mix(setup, np.flatnonzero(is_free), order)
    named = mix.columns if mix else ()
    alone = [leak for _, leak in sorted(leaks.items()) if leak.columns[0] not in named]
    return [*alone, mix] if mix else alone


def _has_enough_classes(y: np.ndarray) -> bool:
    counts = np.bincount(y)
    return len(y) - counts.max() >= _FEWEST_IN_MINORITY and (counts > 0).sum() <= len(y) / 5


def _left_by_time(y: np.ndarray, is_class: bool, order: np.ndarray | None) -> float:
    """The share of the target's variance that the row before leaves open."""
    if order is None:
        return 1.0
    ranks = unit_ranks(y[order, None] == np.unique(y)[:10] if is_class else y[order])
    return float(np.clip((np.diff(ranks, axis=0) ** 2).sum() / 2 / (ranks**2).sum(), 1e-9, 1))


def _alone(setup: TableSetup, scores: np.ndarray, units: np.ndarray) -> Iterator[tuple[int, Leak]]:
    (values, y), target = setup.sample, setup.problem.target
    doubtful, certain = _BARS[target.task]
    distinct = np.array([setup.summaries[name].distinct for name in setup.inputs])
    is_mirror = distinct <= len(target.classes)  # the classes under other names, at best
    suspects = np.flatnonzero(scores >= np.where(is_mirror, doubtful - 0.1, doubtful))
    if not len(suspects):
        return
    rest = [column for column in np.argsort(-scores) if column not in suspects]
    left = _left_by(values[:, rest], setup.is_ordered[rest], y, bool(target.classes))
    minority = units[y != np.bincount(y).argmax()] if target.classes else units
    for column in suspects.tolist():
        score, name = scores[column], setup.inputs[column]
        # Classes that lie far apart, as some species do, are told exactly by many a column.
        is_easy = bool(target.classes) and left < (0.4 if setup.is_ordered[column] else 0.05)
        is_exact = score >= (certain - 0.03 if is_mirror[column] else certain)
        is_lone = len(suspects) == 1 or score > (doubtful + certain) / 2 + 0.01
        if is_exact and (is_mirror[column] or not is_easy) and len(set(minority)) >= _FEWEST_ROWS:
            yield column, Leak((name,), f"{name!r} gives the target {setup.target!r} away", True)
        elif is_exact or (is_lone and 1 - score < left / 4):
            how = f"{name!r} alone all but gives the target {setup.target!r}"
            yield column, Leak((name,), how, False)


def _left_by(values: np.ndarray, is_ordered: np.ndarray, y: np.ndarray, is_class: bool) -> float:
    """The share of the target that a ridge regression on the first columns leaves unexplained."""
    parts = [np.zeros((len(y), 1))]
    for cells, has_order in zip(values.T[:30], is_ordered, strict=False):
        parts.append(cells if has_order else cells[:, None] == np.arange(12))
    x = unit_ranks(np.column_stack(parts))
    goal = unit_ranks(y[:, None] == np.unique(y)[:10] if is_class else y)
    seen, new = slice(len(y) // 3, None), slice(len(y) // 3)
    ridge = x[seen].T @ x[seen] + np.eye(x.shape[1]) * x.shape[1] / len(y) / 10
    errors = goal[new] - x[new] @ np.linalg.solve(ridge, x[seen].T @ goal[seen])
    return min(float((errors**2).sum() / (goal[new] ** 2).sum()), 1.0)


def _by_blanks(setup: TableSetup, units: np.ndarray) -> Iterator[tuple[int, Leak]]:
    """Cells that are filled in, or are other than 0, only once the outcome is known."""
    (values, y), target = setup.sample, setup.problem.target
    if target.classes:
        codes = np.argsort(-np.bincount(y))[:10]
        members, said = y[:, None] == codes, [f"is {target.labels[code]!r}" for code in codes]
    else:
        members, said = np.column_stack([y == 0, y != 0]), ["is 0", "is not 0"]
    counts = members.sum(axis=0)
    for column, (name, cells) in enumerate(zip(setup.inputs, values.T, strict=True)):
        is_blank, summary = np.isnan(cells), setup.summaries[name]
        sides = {"filled in": ~is_blank, "blank": is_blank}
        if not is_blank.any():
            has_zeros = summary.kind == "number" and summary.distinct > 2 and len(counts) == 2
            sides = {"other than 0": cells != 0} if has_zeros else {}
        for state, side in sides.items():
            if not _FEWEST_ROWS <= side.sum() <= len(y) - _FEWEST_IN_MINORITY:
                continue
            hits, share = members[side].sum(axis=0), counts / len(y)
            best = int(np.argmax(hits / side.sum() - share))
            if not 0 < share[best] < 1:
                continue
            # The share of the class that it covers, and of chance's other rows that it avoids.
            covers = hits[best] / counts[best]
            purity = 1 - (1 - hits[best] / side.sum()) / (1 - share[best])
            luck = len(np.unique(units[side])) * np.log(share[best])
            is_sign = purity > 0.97 and share[best] < 0.6 and luck < -20
            is_copy = purity * covers > 0.75 and luck < -10
            if is_copy or (is_sign and covers > (0.15 if state == "filled in" else 0.6)):
                is_certain = purity * covers > 0.93 or (is_sign and covers > 0.4)
                is_certain &= state == "filled in" or purity * covers > 0.98
                only = "only" if purity == 1 else "almost only"
                how = f"{name!r} is {state} {only} where {setup.target!r} {said[best]}"
                yield column, Leak((name,), how, bool(is_certain))
                if is_certain:
                    break


def neighbour_scores(
    values: np.ndarray, y: np.ndarray, is_class: bool, is_ordered: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """For each column, how alike the targets of rows with neighbouring values are.

    0 is chance and 1 is perfect, for any shape of relation and with nothing fitted, so a column
    with many levels gains nothing. Rows come in random order. Two of one unit say nothing.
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
    is_pair = np.diff(units[order], axis=0) != 0
    errors, pairs, ties = errors * is_pair, is_pair.sum(axis=0), (is_tie & is_pair).sum(axis=0)
    within_levels = (errors * is_tie).sum(axis=0) / np.maximum(ties, 1)
    along_order = (errors.sum(axis=0) - unavoidable) / np.maximum(pairs, 1)
    along_order = np.where(is_ordered & (pairs >= _FEWEST_ROWS - 1), along_order, chance)
    # Ties decide only where levels are well filled: lone values would go unjudged.
    is_lone = np.pad(~is_tie, ((1, 0), (0, 0)), constant_values=True)
    is_lone &= np.pad(~is_tie, ((0, 1), (0, 0)), constant_values=True)
    has_levels = (is_lone.mean(axis=0) < 0.02) & (ties > 0.7 * np.maximum(pairs, _FEWEST_ROWS))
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
        probabilities = 1 / (1 + np.exp(-np.clip(x @ weights, -30, 30)))
        curvature = (x.T * (probabilities * (1 - probabilities))) @ x + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - probabilities) - ridge * weights)
    return x @ weights > 0


def _mix(setup: TableSetup, columns: np.ndarray, order: np.ndarray | None) -> Leak | None:
    """Parts that add up to the target leak. Other weights may be a law worth finding."""
    values, y = setup.sample
    is_class = bool(setup.problem.classes)
    mix = np.sort(columns[(_separating_mix if is_class else _linear_mix)(values[:, columns], y)])
    names = tuple(setup.inputs[index] for index in mix)
    if not names:
        return None
    if is_class:
        return Leak(names, f"{quote_some(names)} together all but give the target", False)
    rows = ~np.isnan(values[:, mix]).any(axis=1)
    x, y = values[np.ix_(rows, mix)], y[rows]
    weights = np.linalg.lstsq(x - x.mean(axis=0), y - y.mean())[0]
    errors = y - x @ weights
    steps = (
        2 * y.var()
        if order is None
        else np.mean(np.diff(setup.problem.y[order].clip(y.min(), y.max())) ** 2)
    )
    is_exact = errors.var() < 1e-4 * y.var()
    if errors.var() > (1 - _MIX_R2) * steps / 2 or (len(names) > 4 and not is_exact):
        return None
    is_sum = np.allclose(np.abs(weights), 1, atol=0.005) and abs(errors.mean()) < 0.01 * y.std()
    terms = [
        (weight, name if f"{abs(weight):.3g}" == "1" else f"{abs(weight):.3g} × {name}")
        for weight, name in zip(weights, names, strict=True)
    ]
    if abs(errors.mean()) > 0.01 * y.std():
        terms.append((errors.mean(), f"{abs(errors.mean()):.3g}"))
    formula = " ".join(f"{'+' if w > 0 else '−'} {term}" for w, term in terms).removeprefix("+ ")
    formula = formula if len(names) <= _MOST_NAMED else "a weighted sum of them"
    verb = "gives" if len(names) == 1 else "give"
    how = f"{quote_some(names, _MOST_NAMED)} all but {verb} the target: {setup.target} ≈ {formula}"
    return Leak(names, how, bool(is_sum and is_exact))
