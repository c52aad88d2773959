"""The test: a column is needed when a model uses it, and a model fitted without it does worse.

Both are one-sided t-tests of out-of-fold losses. The larger of a column's two p-values is a valid
one for both claims together, and goes through Benjamini and Hochberg's procedure.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.needed.learner import Learner
from tabnet_core.features.rankings.needed.likeness import StandIns, near_twins
from tabnet_core.features.rankings.needed.refits import Columns, Refits, discoveries, p_value
from tabnet_core.features.rankings.needed.result import FALSE_DISCOVERY_RATE, TOLERANCE, Need, Needs
from tabnet_core.features.rankings.needed.sample import Sample
from tabnet_core.measures.metrics import default_metric
from tabnet_core.measures.thinning import sample_rows

# Below the first number of units nothing is tested; below the second, finding nothing says little.
_UNITS = {"row": (30, 200), "group": (10, 50), "period": (5, 10)}
_MOST_REFITTED, _MOST_TWINS_TRIED = 40, 3
_ROWS_FOR_LIKENESS = 3_000
_HIDES, _STANDS_IN, _COVERS = 0.8, 0.1, 0.03  # shares of a column's signal


def find_needs(
    problem: Problem,
    design: Design,
    *,
    order: Sequence[str],
    together: Mapping[str, Sequence[str]],
    seed: int,
    progress: Callable[[float], object] = lambda fraction: None,
) -> Needs:
    """`order` is a ranking from the training rows. `together` names columns to test as one."""
    sample = Sample.of(problem, design, order, together, seed)
    y, outputs = sample.problem.y, len(sample.problem.classes) or 1
    unit = "group" if design.groups is not None else "row" if design.times is None else "period"
    count = len(np.unique(sample.units[0]))
    needs = Needs(default_metric(outputs, y).key, len(y), count, unit, limits=sample.limits)
    folds = sample.design.folds(y, 5 if len(y) < 5_000 else 3, seed)
    is_covered = sum(test.sum() for _, test in folds) == len(y)
    if count < _UNITS[unit][0] or not is_covered or outputs > len(y) / 3:
        return replace(needs, too_few=True)
    if sample.problem.names:
        refits = Refits(sample, Learner.of(sample.problem, folds), needs.metric, progress)
        drifting = sample.design.drifting(sample.problem.codes, y)
        names = sample.problem.names
        needs = replace(needs, tested=names, drifting=[names[column] for column in drifting])
        needs = _Search(sample, refits, seed).run(needs, together)
    rare = outputs > 1 and len(y) - np.bincount(y).max() < _UNITS["row"][0]
    return replace(needs, too_few=not needs.needed and bool(count < _UNITS[unit][1] or rare))


@dataclass(frozen=True)
class _Candidate:
    columns: list[int]
    name: str = ""  # the user's, for a group
    p_used: float = 0.0
    p_dropped: float = 1.0
    rival: Columns = frozenset()  # the columns of the best model without these


class _Search:
    def __init__(self, sample: Sample, refits: Refits, seed: int) -> None:
        self.names, self.units = sample.problem.names, sample.units
        self.refits, self.seed = refits, seed
        self.everything = self.base = frozenset(range(len(self.names)))
        self.use = np.zeros(len(self.names))  # each column's rise in loss under a shuffle
        rows = sample_rows(np.arange(len(sample.judged)), _ROWS_FOR_LIKENESS, seed)
        self.codes, self.kinds = sample.problem.codes[rows], sample.problem.encoder.is_category
        labels, outputs = refits.learner.labels[rows], refits.learner.outputs
        signal = labels[:, None] if outputs == 1 else np.eye(outputs)[labels]
        self.stand_ins = StandIns(self.codes, self.kinds, signal)

    def run(self, needs: Needs, together: Mapping[str, Sequence[str]]) -> Needs:
        candidates = self._shuffled(self._candidates(together))
        is_used = discoveries(np.array([one.p_used for one in candidates]))
        used = [one for one, passes in zip(candidates, is_used, strict=True) if passes]
        if not used:
            return needs
        # Columns that the whole model does not use would only blur the comparison of refits.
        self.base = frozenset(column for one in used for column in one.columns)
        if self.refits.p_worse(frozenset(), self.base) > FALSE_DISCOVERY_RATE / len(candidates):
            return needs  # They do not clearly beat a model without columns.
        tested, limits = self._dropped(used[:_MOST_REFITTED]), list(needs.limits)
        if passed_over := [one.columns for one in used[_MOST_REFITTED:]]:
            limits.append(f"Only the {len(tested)} most used columns were dropped in turn.")
        p_values = [max(one.p_used, one.p_dropped) for one in tested]
        passed = discoveries(np.array(p_values + [1.0] * (len(candidates) - len(tested))))
        found = [one for one, passes in zip(tested, passed, strict=False) if passes]
        found += self._hidden_pairs(candidates, found)
        found = [part for one in found for part in self._told_apart(one)]

        smallest = self._smallest(found, needs.metric.sign)
        losses = self.refits.score_lost(self.base, [one.rival for one in found])
        needed = [
            Need(self._named(one.columns), loss, one.name)
            for one, loss in zip(found, losses, strict=True)
        ]
        covers = {
            column: self.stand_ins.of(column, sorted(smallest - {column}), _COVERS)
            for column in sorted(self.everything.difference(*(one.columns for one in found)))
        }
        return replace(
            needs,
            needed=sorted(needed, key=lambda need: -need.loss.estimate),
            tested=self._named(sorted(self.everything.difference(*passed_over))),
            used=self._named(self._by_use(self.base)),
            covered_by={self.names[c]: self._named(by) for c, by in covers.items() if by},
            smallest=self._named(self._by_use(smallest)),
            smallest_score=self.refits.score(smallest),
            with_all=self.refits.score(self.everything),
            limits=limits,
        )

    def _candidates(self, together: Mapping[str, Sequence[str]]) -> list[_Candidate]:
        """The user's groups, then near twins and single columns."""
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
            self.use[columns] = rise.mean()
        pairs = sorted(zip(candidates, rises, strict=False), key=lambda pair: -pair[1].mean())
        return [
            replace(one, columns=self._by_use(one.columns), p_used=p_value(rise, self.units))
            for one, rise in pairs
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
            replace(one, rival=rival, p_dropped=self.refits.p_worse(rival, self.base))
            for one, rival in zip(candidates, rivals, strict=True)
        ]

    def _hidden_pairs(self, every: list[_Candidate], found: list[_Candidate]) -> list[_Candidate]:
        """Columns that are not alike can still hide each other, as an amount and its band do."""
        passed = {column for one in found for column in one.columns}
        free = {c: one for one in every for c in one.columns if not (one.name or c in passed)}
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
        """Twins stay together, unless the rows show that particular ones are needed."""
        if one.name or len(one.columns) == 1:
            return [one]
        singles = [_Candidate([column]) for column in one.columns[:_MOST_TWINS_TRIED]]
        return self._beyond_doubt(singles) or [one]

    def _beyond_doubt(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """Further tests must pass the strictest of the procedure's thresholds."""
        least = FALSE_DISCOVERY_RATE / len(self.names)
        return [one for one in self._dropped(candidates) if one.p_dropped <= least]

    def _smallest(self, found: list[_Candidate], sign: int) -> Columns:
        """The needed columns, one of each set of twins, and what else keeps the score."""

        def score(columns: Columns) -> float:
            return sign * self.refits.score(columns)

        whole = score(self.everything)
        least = whole - TOLERANCE * abs(whole - score(frozenset()))
        chosen = frozenset(c for one in found for c in one.columns[: None if one.name else 1])
        for column in self._by_use(self.base - chosen)[:_MOST_REFITTED]:
            if score(chosen) < least and score(chosen | {column}) > score(chosen):
                chosen |= {column}
        return next((c for c in (chosen, self.base) if c and score(c) >= least), self.everything)

    def _by_use(self, columns: Iterable[int]) -> list[int]:
        return sorted(columns, key=lambda column: (-self.use[column], column))

    def _named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[column] for column in columns]
