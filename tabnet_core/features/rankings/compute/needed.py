"""A column is needed when a model uses it, and a model fitted without it does worse.

Both are one-sided t-tests of out-of-fold losses. The larger of a column's two p-values is a valid
one for both claims together, and goes through Benjamini and Hochberg's procedure. Whatever shapes
the smallest set goes by the rows outside the test part, so that the test rows can score it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.design import sample_rows
from tabnet_core.data.features import varying_columns
from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.rankings.compute.likeness import StandIns, near_twins, with_text_scored
from tabnet_core.features.rankings.compute.refits import Columns, Refits, make_folds, p_value
from tabnet_core.models.registry import Models, fit_model
from tabnet_core.words import in_words

FALSE_DISCOVERY_RATE = 0.1
# A score is kept when it gives up at most this share of what all columns gain over the baseline.
TOLERANCE = 0.01
MOST_COLUMNS = 150

# Below the first number of units nothing is tested; below the second, finding nothing says little.
_UNITS = {"row": (30, 200), "group": (10, 50), "period": (5, 10)}
_UNIT_OF_SPLIT = {"random": "row", "group": "group", "time": "period"}
_MOST_CLASSES = 12
_CELLS, _ROWS = 300_000, (3_000, 20_000)
_MOST_REFITTED, _MOST_TWINS_TRIED = 40, 3
_ROWS_FOR_LIKENESS = 3_000
_HIDES, _STANDS_IN, _COVERS = 0.8, 0.1, 0.2  # shares of a column's signal
_WORTH_A_REFIT = 0.2  # a false discovery rate. It only screens, so it is lenient
_ONE_ERROR = 0.16  # the p-value of a rise of one standard error
_FURTHER_COLUMNS, _AMPLE = (0, 1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 95), 19


@dataclass(frozen=True)
class Need:
    """One column that is needed, or several that are tested as one."""

    columns: list[str]  # the most used first
    loss: Interval  # of score, when a model is fitted without them
    name: str = ""  # of a group that the user named

    @property
    def is_twins(self) -> bool:
        return len(self.columns) > 1 and not self.name

    @property
    def label(self) -> str:
        """`age`, `price or cost`, or the name that the user gave."""
        if self.is_twins and len(self.columns) > 2:
            return f"{in_words(self.columns[:1])} or one of its {len(self.columns) - 1} twins"
        return self.name or " or ".join(in_words([name]) for name in self.columns)


@dataclass(frozen=True)
class Needs:
    metric_key: str = "r2"
    rows: int = 0
    units: int = 0  # independent observations: rows, groups or stretches of time
    unit: str = "row"
    too_few: bool = False  # to tell whether any column is needed
    needed: list[Need] = field(default_factory=list)  # the largest loss first
    tested: list[str] = field(default_factory=list)
    used: list[str] = field(default_factory=list)  # clearly, by a model on all columns
    covered_by: dict[str, list[str]] = field(default_factory=dict)  # for the other columns
    smallest: list[str] = field(default_factory=list)  # empty when nothing was learned
    smallest_score: float | None = None
    with_all: float | None = None
    scored_rows: int = 0  # the test rows behind those two scores; 0 if they had a say in the set
    limits: list[str] = field(default_factory=list)  # sentences on what was left out

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_key]

    @property
    def smallest_set(self) -> list[str]:
        """What users are given: nothing where all columns leave no score to keep."""
        return self.smallest if self.with_all is None or self.with_all > 0 else []

    @property
    def by_column(self) -> dict[str, Need]:
        return {name: need for need in self.needed for name in need.columns}


def find_needs(
    models: Models,
    order: Sequence[str],
    together: Mapping[str, Sequence[str]] | None = None,
    progress: Callable[[float], object] = lambda fraction: None,
) -> Needs:
    """`order` is a ranking from the training rows. `together` names columns to test as one."""
    sample, judged, limits = _affordable(models.problem, order, together or {}, models.seed)
    y, unit = sample.y, _UNIT_OF_SPLIT[sample.design.kind]
    count = len(np.unique(sample.design.take(judged).unit_sets[0]))
    needs = Needs(sample.target.metric_for(y).key, len(judged), count, unit, limits=limits)
    folds = make_folds(sample, models.seed)
    is_covered = sum(predicted.sum() for _, predicted in folds) == len(y)
    if count < _UNITS[unit][0] or not is_covered or sample.target.width > len(y) / 3:
        return replace(needs, too_few=True)
    if sample.names:
        search = _NeedSearch(Refits(sample, folds, progress), judged, models.seed)
        needs = search.run(replace(needs, tested=sample.names), order, together or {})
    rare = bool(sample.classes) and len(y) - np.bincount(y).max() < _UNITS["row"][0]
    needs = replace(needs, too_few=not needs.needed and bool(count < _UNITS[unit][1] or rare))
    return _with_scores(needs, models) if needs.smallest else needs


def _affordable(
    problem: Problem, order: Sequence[str], together: Mapping[str, Sequence[str]], seed: int
) -> tuple[Problem, np.ndarray, list[str]]:
    """A problem without validation rows, its rows that may judge a column, and what it lacks."""
    names, limits = list(problem.X.columns[varying_columns(problem.codes)]), []
    problem = with_text_scored(problem)
    if is_wide := len(names) > MOST_COLUMNS:
        chosen = {*order[:MOST_COLUMNS], *(n for group in together.values() for n in group)}
        names = [name for name in names if name in chosen]
        limits.append(
            f"Only the {len(names)} highest-ranked columns were tested, on the rows that had "
            "no part in that ranking."
        )
    pool = problem.with_features(problem.X[names]).commonest_classes(_MOST_CLASSES)
    if len(pool.classes) < len(problem.classes):
        limits.append(f"Only rows of the {_MOST_CLASSES} commonest classes were used.")
    most = np.clip(_CELLS / max(1, len(names)) / max(1, len(pool.classes) / 3), *_ROWS)
    rng, share = np.random.default_rng(seed), most / len(pool.y)
    # A rare class's rows carry most of the evidence, so each class keeps more than its share.
    fitted, test = (
        pool.sample(rows, share * len(rows), rng, least=share * len(rows) / 20)
        for rows in (np.union1d(pool.split.train, pool.split.valid), pool.split.test)
    )
    if pool.design.groups is not None and pool.design.times is not None:
        test = test[:0]  # They are other groups' rows, but of the same periods.
    # The rows that chose a wide table's columns would confirm their own luck.
    judged = ~(is_wide & np.isin(np.concatenate([fitted, test]), pool.split.train))
    return pool.take([fitted, test[:0], test]), np.flatnonzero(judged), limits


def _with_scores(needs: Needs, models: Models) -> Needs:
    """By the run's own XGBoost, which has already found the variant that suits the table."""
    problem, test = models.problem, models.problem.split.test
    kept = problem.with_features(problem.X[[n for n in problem.names if n in needs.smallest]])
    outputs = fewer = models.outputs("xgboost", problem.codes[test])
    if len(kept.names) < len(problem.names):
        variant = models["xgboost"].boosters[0].variant
        fewer = fit_model("xgboost", kept, models.seed, variant=variant).outputs(kept.codes[test])
    score, with_all = (problem.score(own, needs.metric) for own in (fewer, outputs))
    return replace(needs, smallest_score=score, with_all=with_all, scored_rows=len(test))


def _discoveries(p_values: Sequence[float], rate: float = FALSE_DISCOVERY_RATE) -> np.ndarray:
    from scipy.stats import false_discovery_control

    return false_discovery_control(p_values) <= rate


@dataclass(frozen=True)
class _Candidate:
    columns: list[int]
    name: str = ""  # the user's, for a group
    # Each test's p-value, from the rows that judge, and from those that choose the smallest set.
    p_used: float = 0.0
    p_used_choosing: float = 0.0
    p_dropped: float = 1.0
    p_dropped_choosing: float = 1.0
    rival: Columns = frozenset()  # the columns of the best model without these


class _NeedSearch:
    def __init__(self, refits: Refits, judged: np.ndarray, seed: int) -> None:
        problem, self.refits, self.seed = refits.problem, refits, seed
        self.names, self.judged, self.choosing = problem.names, judged, problem.split.train
        self.everything = self.base = frozenset(range(len(self.names)))
        self.strictest = FALSE_DISCOVERY_RATE / len(self.names)  # of the procedure's thresholds
        self.use = np.zeros(len(self.names))  # each column's rise in loss under a shuffle
        rows = sample_rows(self.choosing, _ROWS_FOR_LIKENESS, seed)
        self.codes, self.kinds = problem.codes[rows], problem.encoder.is_category
        labels, outputs = refits.learner.labels[rows], refits.learner.outputs
        signal = labels[:, None] if outputs == 1 else np.eye(outputs)[labels]
        self.stand_ins = StandIns(self.codes, self.kinds, signal)

    def run(
        self, needs: Needs, order: Sequence[str], together: Mapping[str, Sequence[str]]
    ) -> Needs:
        candidates = self._shuffled(self._candidates(together))
        # These rows picked a wide table's columns, so the ones passed over count as tests too.
        rate = _WORTH_A_REFIT * len(self.names) / max(len(self.names), len(order))
        is_tried = _discoveries([one.p_used_choosing for one in candidates], rate)
        tried = [one for one, passes in zip(candidates, is_tried, strict=True) if passes]
        # Columns that the whole model does not use would only blur the comparison of refits.
        self.base = frozenset(column for one in tried for column in one.columns)
        # The base was picked for doing well, so it must beat a model without columns more clearly.
        bars = {self.everything: FALSE_DISCOVERY_RATE / 2, self.base: self.strictest}
        if all(self.refits.p_worse(frozenset(), own, self.judged) > bars[own] for own in bars):
            return needs
        tested, limits = self._dropped(tried[:_MOST_REFITTED]), list(needs.limits)
        if passed_over := [one.columns for one in tried[_MOST_REFITTED:]]:
            limits.append(f"Only the {len(tested)} most used columns were dropped in turn.")
        found, kept = self._needed_and_kept(tested, candidates)
        smallest = self._smallest(kept, tested, order)
        losses = self.refits.score_lost(self.base, [one.rival for one in found], self.judged)
        needed = [
            Need(self._named(one.columns), loss, one.name)
            for one, loss in zip(found, losses, strict=True)
        ]
        covers = {
            column: self.stand_ins.of(column, sorted(smallest - {column}), _COVERS)
            for column in sorted(self.everything.difference(*(one.columns for one in found)))
        }
        is_used = _discoveries([one.p_used for one in candidates])
        used = [c for one, yes in zip(candidates, is_used, strict=True) if yes for c in one.columns]
        return replace(
            needs,
            needed=sorted(needed, key=lambda need: -need.loss.estimate),
            tested=self._named(sorted(self.everything.difference(*passed_over))),
            used=self._named(self._by_use(used)),
            covered_by={self.names[c]: self._named(by) for c, by in covers.items() if by},
            smallest=self._named(self._by_use(smallest)),
            limits=limits,
        )

    def _candidates(self, together: Mapping[str, Sequence[str]]) -> list[_Candidate]:
        """The user's groups, then twins and single columns."""
        position = {name: index for index, name in enumerate(self.names)}
        named = {k: [position[n] for n in group if n in position] for k, group in together.items()}
        rest = np.array(sorted(self.everything.difference(*named.values())), dtype=int)
        twins = near_twins(self.codes[:, rest], self.kinds[rest])
        groups = [_Candidate(columns, name) for name, columns in named.items() if columns]
        return groups + [_Candidate(rest[found].tolist()) for found in twins]

    def _shuffled(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """With the first test's p-values, the most used first."""
        sets = [one.columns for one in candidates]
        sets += [[column] for columns in sets if len(columns) > 1 for column in columns]
        rises = self.refits.shuffled(self.everything, sets, self.seed)
        for columns, rise in zip(sets, rises, strict=True):
            self.use[columns] = rise[self.choosing].mean()
        judging, choosing = map(self.refits.problem.design.take, (self.judged, self.choosing))
        pairs = zip(candidates, rises, strict=False)
        return [
            replace(
                one,
                columns=self._by_use(one.columns),
                p_used=p_value(rise[self.judged], judging),
                p_used_choosing=p_value(rise[self.choosing], choosing),
            )
            for one, rise in sorted(pairs, key=lambda pair: -pair[1][self.choosing].mean())
        ]

    def _dropped(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """With the second test's p-values. A model without them may take unused stand-ins."""
        options = []
        for one in candidates:
            others = sorted(self.everything.difference(one.columns))
            helpers = [self.stand_ins.of(column, others, _STANDS_IN) for column in one.columns]
            without = self.base.difference(one.columns)
            options.append([without, without.union(*helpers)])
        self.refits.fit([self.base, *(columns for pair in options for columns in pair)])
        rivals = [min(pair, key=self.refits.loss) for pair in options]
        return [
            replace(
                one,
                rival=rival,
                p_dropped=self.refits.p_worse(rival, self.base, self.judged),
                p_dropped_choosing=self.refits.p_worse(rival, self.base, self.choosing),
            )
            for one, rival in zip(candidates, rivals, strict=True)
        ]

    def _needed_and_kept(
        self, tested: list[_Candidate], every: list[_Candidate]
    ) -> tuple[list[_Candidate], Columns]:
        """What is needed, and the start of the smallest set, which holds one of each of those."""
        p_values = [max(one.p_used, one.p_dropped) for one in tested]
        passed = _discoveries(p_values + [1.0] * (len(every) - len(tested)))
        sure = {
            c for one in tested if one.p_dropped_choosing <= self.strictest for c in one.columns
        }
        pairs = self._hidden_pairs(every, sure)
        found: list[_Candidate] = []
        kept: set[int] = set()
        for one, passes in [
            *zip(tested, passed, strict=False),
            *((p, self._holds(p)) for p in pairs),
        ]:
            if one.p_dropped_choosing <= FALSE_DISCOVERY_RATE:
                singles = self._told_apart(one)
                kept.update(*(part.columns[: None if one.name else 1] for part in singles or [one]))
                if passes and not any(set(other.columns) <= set(one.columns) for other in found):
                    found += [part for part in singles if self._holds(part)] or [one]
        return found, frozenset(kept)

    def _hidden_pairs(self, every: list[_Candidate], sure: set[int]) -> list[_Candidate]:
        """Columns that are no twins can still hide each other, as an amount and its band do."""
        free = {c: one for one in every for c in one.columns if not (one.name or c in sure)}
        pairs = []
        for column in self._by_use(self.base)[:_MOST_REFITTED]:
            if column in free:
                others = sorted(self.everything.difference(free[column].columns))
                partner = self.stand_ins.of(column, others, _HIDES)
                if partner and partner[0] in free:
                    both = self._by_use(free[column].columns + free[partner[0]].columns)
                    pairs.append(_Candidate(both))
                    free = {c: one for c, one in free.items() if c not in both}
        return self._beyond_doubt(pairs)

    def _told_apart(self, one: _Candidate) -> list[_Candidate]:
        """The particular twins that the rows single out, if any."""
        # One twin is missed no more than all of them, so a doubtful set needs no further fits.
        if one.name or len(one.columns) == 1 or one.p_dropped_choosing > 3 * self.strictest:
            return []
        # The most used comes first. If it can be spared, the next can too.
        each = (self._beyond_doubt([_Candidate([c])]) for c in one.columns[:_MOST_TWINS_TRIED])
        return [found for (found,) in takewhile(bool, each)]

    def _beyond_doubt(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """Further tests come after the procedure, so they must pass its strictest threshold."""
        return [o for o in self._dropped(candidates) if o.p_dropped_choosing <= 3 * self.strictest]

    def _holds(self, one: _Candidate) -> bool:
        return one.p_dropped <= self.strictest

    def _smallest(self, kept: Columns, tested: list[_Candidate], order: Sequence[str]) -> Columns:
        """Adds columns, the hardest to replace first, until the score is that of many more."""
        refits, rows = self.refits, self.choosing
        hardest = sorted(tested, key=lambda one: -refits.loss(one.rival))
        ranked = [c for c in pd.Index(self.names).get_indexer(pd.Index(order)).tolist() if c >= 0]
        waiting = [one.columns[0] for one in hardest] + self._by_use(self.base) + ranked
        further = [column for column in dict.fromkeys(waiting) if column not in kept]
        best = min(self.everything, self.base, kept.union(further[:_AMPLE]), key=refits.loss)
        top, design = refits.merit(best, rows), refits.problem.design.take(rows)
        least = top - TOLERANCE * abs(top - refits.merit(frozenset(), rows))
        for chosen in filter(None, (kept.union(further[:count]) for count in _FURTHER_COLUMNS)):
            rises = refits.losses(chosen, rows) - refits.losses(best, rows)
            if refits.merit(chosen, rows) >= least or p_value(rises, design) >= _ONE_ERROR:
                return chosen
        return best

    def _by_use(self, columns: Iterable[int]) -> list[int]:
        return sorted(columns, key=lambda column: (-self.use[column], column))

    def _named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[column] for column in columns]


def check_together(together: Any, names: Iterable[str]) -> dict[str, list[str]]:
    """Groups of columns by name, all as text."""
    if together is None:
        return {}
    if not isinstance(together, Mapping) or not all(
        map(pd.api.types.is_list_like, together.values())
    ):
        raise TabNetLensError(
            f"together={together!r} is not valid. Give each group a name and a list of columns, "
            "as in {'address': ['lat', 'long']}."
        )
    groups = {str(name): list(dict.fromkeys(map(str, own))) for name, own in together.items()}
    members = pd.Index([column for columns in groups.values() for column in columns])
    if not all(name.strip() and columns for name, columns in groups.items()):
        raise TabNetLensError("A group in `together` is empty. Give it a name and some columns.")
    if unknown := list(members.difference(list(names))):
        raise TabNetLensError(
            f"`together` names {quote_some(unknown)}, but there is no such column to rank. "
            "Check the spelling."
        )
    if members.has_duplicates:
        raise TabNetLensError(
            f"More than one group holds {quote_some(list(members[members.duplicated()]))}. "
            "Put each column in one group at most."
        )
    return groups
