"""Rows that are not cases of their own: repeated people, copies, and a series in time.

Each is a way to pair rows such that a row's partner tells its target. A random split would put
the partner among the training rows, and the score would measure memory. The table must show
this; a column's name only settles what the cells leave open, such as a customer against a shop.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from tabnet_core.data.checks.columns import has_id_name
from tabnet_core.data.columns import is_free_text
from tabnet_core.data.design import unit_ranks
from tabnet_core.data.problem import Problem
from tabnet_core.data.splitting import SplitRule, percentiles, split_keys
from tabnet_core.words import counted, in_words, percent

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_PAIRS = 40, 100_000, 40, 4_000
_CLEAR = 4  # standard errors
_LEAST_GAIN = 0.05  # the share of the target's variance that a partner must give away
_LEAST_HIDDEN = 0.1  # or, for exact copies, the share of a model's error that they would hide
_FEW_ROWS_EACH = 20  # people recur a few times, shops and regions far more often
_FEW_LEVELS = 12
_LEAST_SHARED = 0.12  # of the variance: what partners share beyond what their inputs explain
_BEYOND_CHANCE = 8  # times as many equal rows as unrelated columns would give
_PERSON = re.compile(
    r"(?i)(customer|cust|client|patient|subject|subj|participant|respondent|person|user|member"
    r"|employee|student|player|speaker|household|account|animal)[\W_]*(id|no|nr|num|number|name|code)?"
    r"|[psu]?id"
)
_PLACE = re.compile(
    r"(?i)(shop|store|branch|outlet|zone|location|region|city|zip|product|item)[\W_]*(id|no|nr|name|code)?$"
)
_STEP = re.compile(r"(?i)(t|time(stamp)?|day|week|month|quarter|year|period|step)[\W_]*(no|index)?")


@dataclass(frozen=True)
class Dependence:
    rule: SplitRule
    reason: str  # a sentence without its full stop
    gain: float
    order: np.ndarray | None = None  # of a series: the rows, each after the one most like it


def find_dependence(
    table: pd.DataFrame, inputs: Sequence[str], y: np.ndarray, has_classes: bool
) -> Dependence | None:
    """The dependence that would flatter most. `table` also holds the ids, but not the target."""
    if len(y) < _FEWEST_ROWS or np.ptp(y[:_MOST_ROWS]) == 0:
        return None
    # One stretch, since a random sample would part neighbours and copies alike.
    rows = _Rows(table.iloc[:_MOST_ROWS], inputs, y[:_MOST_ROWS], has_classes)
    groups = (found for rule in _groupings(rows) if (found := _repeats(rows, rule)))
    series = [found for name in rows.distinct for found in _series(rows, name)]
    both = [*islice(groups, 1), *(series or _series_of_rows(rows))]
    return max(both, key=lambda found: found.gain, default=None)


def dependence_of(problem: Problem) -> str:
    """For a problem whose rows were taken as independent: why they are not, or nothing."""
    if not problem.design.is_independent:
        return ""
    found = find_dependence(problem.X, problem.names, problem.y, bool(problem.classes))
    return f"{found.reason}, so the rows are not independent." if found else ""


class _Rows:
    def __init__(
        self, table: pd.DataFrame, inputs: Sequence[str], y: np.ndarray, has_classes: bool
    ) -> None:
        self.table, self.inputs, self.y, self.has_classes = table, list(inputs), y, has_classes
        self.rng = np.random.default_rng(0)
        targets = y[:, None] == np.argsort(-np.bincount(y))[:10] if has_classes else y
        ranks = unit_ranks(targets)
        # (rows, classes or 1) with a total variance of 1, in which a rare class counts fully.
        self.signal = ranks * np.sqrt(len(y) / ranks.any(axis=0).sum())
        distinct = table.iloc[:, : 25 * _MOST_COLUMNS].nunique().loc[lambda count: count > 1]
        # Of a wide table, the columns that could name a row come first, and measurements last.
        is_measured = np.array([table[name].dtype.kind == "f" for name in distinct.index], bool)
        order = np.lexsort((-distinct, is_measured & (distinct > 0.95 * len(y)).to_numpy()))
        self.distinct: dict[str, int] = distinct.iloc[order[:_MOST_COLUMNS]].to_dict()
        self.codes = {n: pd.factorize(table[n], sort=self.is_ordered(n))[0] for n in self.distinct}

    def is_ordered(self, name: str) -> bool:
        return self.table[name].dtype.kind in "iufM"

    def is_whole(self, name: str) -> bool:
        cells = self.table[name]
        return cells.dtype.kind in "iuf" and bool((cells.dropna() % 1 == 0).all())

    def is_label(self, name: str) -> bool:
        """Whether its values name things, so that close values mean nothing."""
        is_named = has_id_name(name) or _PERSON.fullmatch(name) or _PLACE.search(name)
        return not self.is_ordered(name) or (bool(is_named) and self.is_whole(name))

    def keys_of(self, names: Sequence[str]) -> np.ndarray:
        keys = np.zeros(len(self.y), dtype=np.int64)
        for name in names:
            keys = keys * 1_000_003 + self.codes[name]
        return pd.factorize(keys)[0]

    def pairs(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows with a partner of the same key, and those partners. A blank pairs with nothing."""
        order = self._shuffled[np.argsort(keys[self._shuffled], kind="stable")]
        found = np.flatnonzero((np.diff(keys[order]) == 0) & (keys[order[1:]] >= 0))
        found = self.rng.permutation(found)[:_MOST_PAIRS]
        return order[found], order[found + 1]

    def gaps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How far apart the targets of pairs are: 1 on average for unrelated rows."""
        return ((self.signal[first] - self.signal[second]) ** 2).sum(axis=1) / 2

    def agreement(self, name: str, first: np.ndarray, second: np.ndarray) -> float:
        """Cohen's kappa: 1 if the pairs always hold the same cell, 0 if no oftener than any do."""
        chance, codes = self._collisions[name], self.codes[name]
        return float((np.mean(codes[first] == codes[second]) - chance) / (1 - chance))

    def likeness(self, name: str, first: np.ndarray, second: np.ndarray) -> float:
        """As `agreement`, where close numbers count too."""
        if self.is_label(name):
            return self.agreement(name, first, second)
        return 1 - float(np.mean((self.ranks[name][first] - self.ranks[name][second]) ** 2)) / 2

    def beyond_chance(self, names: Sequence[str], keys: np.ndarray) -> float:
        expected = np.prod([self._collisions[name] for name in names if name in self.codes])
        return _collision_share(keys) / max(float(expected), 1e-300)

    @cached_property
    def ranks(self) -> dict[str, np.ndarray]:
        return {n: unit_ranks(codes)[:, 0] * len(codes) ** 0.5 for n, codes in self.codes.items()}

    @cached_property
    def residuals(self) -> np.ndarray:
        """What a ridge regression on the inputs' ranks and commonest levels leaves of `signal`."""
        terms = [np.ones(len(self.y))]
        for name in (name for name in self.distinct if name in self.inputs):
            if not self.is_label(name):
                terms += [self.ranks[name], self.ranks[name] ** 2]
            elif self.distinct[name] <= _FEW_LEVELS:
                terms += [self.codes[name] == level for level in range(self.distinct[name])]
        x = np.column_stack(terms).astype(float)
        return self.signal - x @ np.linalg.solve(x.T @ x + np.eye(len(terms)), x.T @ self.signal)

    @cached_property
    def _collisions(self) -> dict[str, float]:
        return {name: _collision_share(codes) for name, codes in self.codes.items()}

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return self.rng.permutation(len(self.y))


def _collision_share(keys: np.ndarray) -> float:
    """The probability that two rows have the same key."""
    sizes = np.bincount(keys + 1).astype(float)
    return float(sizes @ (sizes - 1)) / (len(keys) * (len(keys) - 1))


def _groupings(rows: _Rows) -> Iterator[SplitRule]:
    """Ways in which rows might belong together, the easiest to explain first."""
    repeating = [name for name, count in rows.distinct.items() if count < 0.99 * len(rows.y)]
    rich = [n for n in repeating if rows.distinct[n] >= 10 and rows.table[n].dtype.kind != "M"]
    labels = (n for n in rich if rows.is_label(n) and not is_free_text(rows.table[n]))
    yield from (SplitRule("group", name) for name in labels)
    for name in rich:
        if rows.is_whole(name) and np.ptp(rows.table[name].dropna()) < 1.1 * rows.distinct[name]:
            yield SplitRule("group", name)  # numbered 1, 2, 3…
    repeating = [name for name in repeating if name in rows.inputs]
    for name in repeating:
        pairs = rows.pairs(rows.codes[name])
        if name in rich and len(pairs[0]) and rows.gaps(*pairs).mean() < 0.02:
            yield SplitRule("group", alike=(name,))
    for key in dict.fromkeys(_fingerprint(rows, name, repeating) for name in repeating[:5]):
        if key:
            yield SplitRule("group", alike=key)
    if repeating:
        yield SplitRule("group", alike=tuple(rows.inputs))
    measured = [n for n in rows.distinct if n in rows.inputs and rows.table[n].dtype.kind in "iuf"]
    if len(measured := [name for name in measured if rows.distinct[name] > 20][:8]) >= 3:
        yield SplitRule("group", alike=tuple(measured), near=_closer_than_chance(rows, measured))


def _fingerprint(rows: _Rows, start: str, names: list[str]) -> tuple[str, ...]:
    """Columns in which rows agree far more often than by chance, added one by one; or none."""
    key, keys = [start], rows.keys_of([start])
    while len((pairs := rows.pairs(keys))[0]) >= 10 and len(key) < min(len(names), 12):
        agreements = {name: rows.agreement(name, *pairs) for name in names if name not in key}
        # A column of few values tells few people apart.
        key.append(max(agreements, key=lambda n: agreements[n] * np.log(rows.distinct[n]) ** 0.5))
        if agreements[key[-1]] * np.sqrt(len(pairs[0])) <= 0.5:
            break
        keys = rows.keys_of(key)
        is_rare = _collision_share(keys) * len(keys) <= _FEW_ROWS_EACH
        if is_rare and rows.beyond_chance(key, keys) >= _BEYOND_CHANCE:
            is_idle = any(_is_idle(rows, name, key, keys) for name in key)
            return () if is_idle else tuple(name for name in rows.inputs if name in key)
    return ()


def _is_idle(rows: _Rows, name: str, key: list[str], keys: np.ndarray) -> bool:
    """Whether a column only divides larger groups, such as shops, whose rows are just as alike."""
    first, second = rows.pairs(rows.keys_of([other for other in key if other != name]))
    parted = rows.gaps(first, second)[keys[first] != keys[second]]
    return (
        len(parted) > len(first) / 2 and parted.mean() < 1.3 * rows.gaps(*rows.pairs(keys)).mean()
    )


def _closer_than_chance(rows: _Rows, names: list[str]) -> float:
    """A distance within which few rows would have a neighbour if the columns were unrelated."""
    chance = 0.2 / len(rows.y)
    return round(min(0.04, chance ** (1 / len(names)) / 3), 4)


def _repeats(rows: _Rows, rule: SplitRule) -> Dependence | None:
    """Groups count if partners tell more than strangers do, and if they are copies or people."""
    keys = split_keys(rows.table, rule)
    assert keys is not None
    counts = np.bincount(keys[keys >= 0])
    sizes = np.where(keys >= 0, counts[keys], 1)
    repeated, (first, second) = float(np.mean(sizes > 1)), rows.pairs(keys)
    can_split = counts.max() <= 0.2 * len(keys) and np.mean(keys < 0) < 0.3
    can_split &= not rows.has_classes or len(counts) >= 3 * (rows.y.max() + 1)
    if not can_split or len(first) < 10:
        return None
    own, strangers = rows.gaps(first, second).mean(), _strangers(rows, rule, keys, first)
    gaps = rows.gaps(first, strangers)
    if (gain := float(gaps.mean() - own)) <= _CLEAR * gaps.std() / np.sqrt(len(first)):
        return None
    told = gain / gaps.mean()  # the share of what a stranger leaves open that a partner tells
    is_large, is_few = gain * repeated >= _LEAST_GAIN, np.median(sizes) <= _FEW_ROWS_EACH
    others = [name for name in rows.distinct if name in rows.inputs and name not in rule.names]
    is_copy = len(others) + len(rule.names) > 1 and is_few
    if rule.near or (is_copy and all(rows.agreement(n, first, second) > 0.9 for n in others)):
        if rule.near:
            is_found = is_large and is_few and repeated > 0.3
        else:
            is_found = is_large or told * repeated >= _LEAST_HIDDEN
            is_found &= bool(rule.column) or rows.beyond_chance(rule.names, keys) >= 3
        reason = f"{percent(repeated)} of the rows have a {'near ' * bool(rule.near)}copy"
        return Dependence(rule, reason, gain * repeated) if is_found and told > 0.5 else None
    if not is_large:
        return None
    is_fixed = told > 0.9 and own < 0.02 and len(counts) >= 20
    is_place = any(  # the groups are only shops or the like
        _PLACE.search(n) and count > len(counts) / 2 and rows.agreement(n, first, second) > 0.9
        for n, count in rows.distinct.items()
    )
    if name := rule.column:
        # A person shows in other columns too, which are fixed or stay alike.
        traits = [
            n
            for n in others
            if rows.likeness(n, first, second) - max(rows.likeness(n, first, strangers), 0) > 0.5
        ]
        fixed = (n for n in traits if rows.distinct[n] >= 10)
        is_id = any(rows.agreement(n, first, second) > 0.9 for n in fixed)
        is_id |= (len(traits) > 1 and told > 0.4) or (has_id_name(name) and told > 0.75)
        is_found = is_fixed or (is_few and is_id and not is_place)
        reason = f"Each {name!r} has about {counted(round(sizes.mean()), 'row')}"
    else:
        # Related columns repeat together by themselves, so much is asked of a group without a name.
        is_plain = repeated > 0.9 and len(rule.alike) <= 4
        is_person = is_plain or (repeated > 0.6 and told > 0.5 and gain > 0.2)
        is_found = is_few and (told > 0.9 or (is_person and not is_place))
        is_found = is_found if len(rule.alike) > 1 else is_fixed
        shown = in_words([repr(name) for name in rule.alike], 3)
        reason = f"Rows that agree in {shown} seem to be one person or case"
    # Cars of one model are alike too, but mostly for reasons that the inputs show.
    if is_found:
        shared = (rows.residuals[first] * rows.residuals[second]).sum(axis=1).mean() * repeated
        is_found = shared >= (_LEAST_GAIN if told > 0.9 else _LEAST_SHARED)
    reason += ", with the same target" if own < 0.01 else ", with similar targets"
    is_named = _PERSON.fullmatch(name or "")
    return Dependence(rule, reason, gain * repeated) if is_found or is_named else None


def _strangers(rows: _Rows, rule: SplitRule, keys: np.ndarray, of: np.ndarray) -> np.ndarray:
    """For each row, one of the nearest other group: what a smooth relation alone would tell."""
    from scipy.spatial import KDTree

    names = [name for name in rule.names if name in rows.codes]
    names = [] if rule.column and rows.is_label(rule.column) else names[:8]
    members = rows.rng.permutation(len(keys))
    groups, firsts = np.unique(keys[members], return_index=True)
    members = members[firsts]
    ties = 1e-6 * rows.rng.random(len(groups))
    points = np.column_stack([*(rows.ranks[name][members] for name in names), ties])
    found = KDTree(points).query(points[groups.searchsorted(keys[of])], 2, eps=0.2)[1]
    return members[found[:, 1]]


def _series_of_rows(rows: _Rows) -> Iterator[Dependence]:
    """Tables are often sorted by place or by target, so the order of rows must show much."""
    following = np.arange(len(rows.y) - 1), np.arange(1, len(rows.y))
    gain = 1 - rows.gaps(*following).mean()
    slow = [n for n in rows.distinct if n in rows.inputs and rows.likeness(n, *following) > 0.9]
    slow = [name for name in slow if not rows.is_label(name) and rows.distinct[name] > 20]
    is_sorted = _is_sorted(rows.y) or (slow and all(_is_sorted(rows.codes[n]) for n in slow))
    if gain > 0.93 and slow and not is_sorted and np.count_nonzero(np.diff(rows.y)) >= 10:
        reason = f"The target and {slow[0]!r} drift from one row to the next, as a series does"
        rule = SplitRule("time", by_row_order=True)
        yield Dependence(rule, reason, gain / 2, np.arange(len(rows.y)))


def _series(rows: _Rows, name: str) -> Iterator[Dependence]:
    """One series, or one for each level of another column, such as each shop's sales."""
    times, size = rows.codes[name], len(rows.y)
    is_time = rows.table[name].dtype.kind == "M" or (
        _STEP.fullmatch(name) and rows.is_ordered(name)
    )
    if not is_time or rows.distinct[name] < 10 or np.mean(times < 0) > 0.2:
        return
    panels = [
        codes + 1
        for other, codes in rows.codes.items()
        if other != name and rows.distinct[other] <= size / 8
        if len(pd.unique((codes + 1) * (size + 1) + times)) > 0.98 * size
    ]
    is_regular = rows.distinct[name] > 0.98 * size
    steps = np.diff(np.unique(rows.table[name].dropna().to_numpy()).astype(float))
    is_even = np.mean(steps < 1.2 * np.median(steps)) > 0.7
    order = np.lexsort((rows.rng.random(size), times))
    parts_classes = rows.has_classes and rows.gaps(order[1:], order[:-1]).mean() < 0.1
    if parts_classes and not (is_regular and is_even) and not _is_sorted(times):
        return  # such as the date of last contact, which leaks
    for series in [np.zeros(size, int), *([] if is_regular else panels[:3])]:
        is_full = is_even and size > 0.7 * rows.distinct[name] * len(np.unique(series))
        is_grid = bool(is_full and (is_regular or series.any()))
        if not is_grid and rows.table[name].dtype.kind != "M":
            continue
        order = np.lexsort((rows.rng.random(size), times, series))
        # A smooth rise with a date of birth, say, is an effect of age and no trend.
        left = _beyond_calendar(rows, name, series, keeps_trend=is_grid or _is_sorted(times))
        if gain := _drift(left[order], times[order], least=0.15 if is_grid else 0.25):
            reason = f"The target drifts over {name!r}, and rows close in time have similar targets"
            yield Dependence(SplitRule("time", name), reason, gain, order)


def _beyond_calendar(rows: _Rows, name: str, series: np.ndarray, keeps_trend: bool) -> np.ndarray:
    """What is left of the signal without each series' level, and what recurs by the calendar."""
    cells = rows.table[name]
    along = percentiles(cells.to_frame())[:, 0].clip(0) - 0.5
    terms = [along**power for power in range(2 if keeps_trend else 5)]
    if cells.dtype.kind == "M":
        dates = cells.fillna(cells.min()).dt
        days = (cells.max() - cells.min()).days
        cycles = ((dates.hour, 3), (dates.day_of_week, 21), (dates.month, 330))
        terms += [part == value for part, need in cycles if days >= need for value in part.unique()]
        if days >= 330:
            angle = 2 * np.pi * dates.day_of_year / 365.25
            terms += [wave(k * angle) for k in (1, 2) for wave in (np.sin, np.cos)]
    known = np.column_stack(terms).astype(float)
    signal = rows.signal - pd.DataFrame(rows.signal).groupby(series).transform("mean").to_numpy()
    weights = np.linalg.lstsq(known.T @ known, known.T @ signal, rcond=1e-10)[0]
    weights[1] *= not keeps_trend
    left = signal - known @ weights
    return left - left.mean(axis=0)


def _drift(left: np.ndarray, times: np.ndarray, least: float) -> float:
    """The variance that a row shares with those just before it, if it is clear and large; or 0."""
    is_new = np.diff(times, prepend=-2) != 0
    starts = np.flatnonzero(is_new)[is_new.cumsum() - 1]  # where each row's own time begins
    sums = np.vstack([left[:1] * 0, left.cumsum(axis=0)])
    found = 0.0
    for window in (1, 8):
        earlier = (sums[starts] - sums[(starts - window).clip(0)]) / window
        products = (left * earlier).sum(axis=1)
        by_chance = np.sqrt((np.add.reduceat(products, np.unique(starts)) ** 2).sum()) / len(left)
        bar = max(_LEAST_GAIN, least * (left**2).sum(axis=1).mean(), _CLEAR * by_chance)
        found = max(found, products.mean() * (products.mean() > bar))
    return float(found)


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) < 0.02 * np.mean(steps != 0))
