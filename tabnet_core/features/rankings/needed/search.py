"""The test: a column is needed when a model uses it, and a model fitted without it does worse.

Both are one-sided t-tests of out-of-fold losses. The larger of a column's two p-values is a valid
one for both claims together, and goes through Benjamini and Hochberg's procedure.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from scipy.special import stdtr

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.needed.learner import Learner
from tabnet_core.features.rankings.needed.likeness import StandIns, near_twins
from tabnet_core.features.rankings.needed.result import FALSE_DISCOVERY_RATE, Need, Needs
from tabnet_core.features.rankings.needed.sample import Sample
from tabnet_core.measures.intervals import PairedBootstrap
from tabnet_core.measures.metrics import default_metric
from tabnet_core.measures.thinning import sample_rows

# A score is kept when it gives up at most this share of what all columns gain over the baseline.
TOLERANCE = 0.01

Columns = frozenset[int]
Progress = Callable[[float], object]

# Below the first number of units nothing is tested; below the second, finding nothing says little.
_UNITS = {"row": (30, 200), "group": (10, 50), "period": (5, 10)}
_MOST_REFITTED = 40
_ROWS_FOR_LIKENESS = 3_000
_STANDS_IN, _COVERS = 0.1, 0.03  # shares of a column's signal
# Any change of columns moves a model's loss a little, so a rise must exceed this share of it.
_JITTER = 0.001


def find_needs(
    problem: Problem,
    design: Design,
    *,
    order: Sequence[str],
    together: Mapping[str, Sequence[str]],
    seed: int,
    progress: Progress = lambda fraction: None,
) -> Needs:
    """`order` is a ranking from the training rows. `together` names columns to test as one."""
    sample = Sample.of(problem, design, order, together, seed)
    y, judged = sample.problem.y, sample.judged
    units = sample.design.take(judged).units(y[judged]) if judged.any() else [y[:0].astype(int)]
    unit = "group" if design.groups is not None else "row" if design.times is None else "period"
    count = len(np.unique(units[0]))
    outputs = len(sample.problem.classes) or 1
    needs = Needs(default_metric(outputs, y).key, len(y), count, unit, limits=sample.limits)
    folds = sample.design.folds(y, 5 if len(y) < 5_000 else 3, seed)
    if count < _UNITS[unit][0] or not folds:
        return replace(needs, too_few=True)
    if sample.problem.names:
        learner = Learner.of(sample.problem, y, outputs, folds)
        needs = _Search(sample, learner, units, seed, progress).run(needs, together)
    rare = outputs > 1 and len(y) - np.bincount(y).max() < _UNITS["row"][0]
    return replace(needs, too_few=not needs.needed and (count < _UNITS[unit][1] or rare))


def p_value(rises: np.ndarray, units: list[np.ndarray]) -> float:
    """That the mean rise is not above zero, by the kind of unit that gives the weakest evidence."""
    mean, found = rises.mean(), []
    for labels in units:
        sums, sizes = np.bincount(labels, rises - mean), np.bincount(labels).astype(float)
        effective = max(sizes.sum() ** 2 / (sizes**2).sum(), 1.001)
        error = np.sqrt((sums**2).sum() * effective / (effective - 1)) / len(rises)
        found.append(stdtr(effective - 1, -mean / error) if error > 0 else float(mean <= 0))
    return float(max(found))


def discoveries(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's procedure, as a mask."""
    ordered = np.sort(p_values)
    under = ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)
    return p_values <= ordered[under].max(initial=-1)


class _Search:
    def __init__(
        self,
        sample: Sample,
        learner: Learner,
        units: list[np.ndarray],
        seed: int,
        progress: Progress,
    ) -> None:
        self.sample, self.learner, self.units = sample, learner, units
        self.seed, self.progress = seed, progress
        self.names, self.judged = sample.problem.names, sample.judged
        self.everything = frozenset(range(len(self.names)))
        self.margins: dict[Columns, np.ndarray] = {}
        rows = sample_rows(np.arange(len(self.judged)), _ROWS_FOR_LIKENESS, seed)
        self.codes, self.kinds = sample.problem.codes[rows], sample.problem.encoder.is_category
        labels = learner.labels[rows]
        signal = labels[:, None] if learner.outputs == 1 else np.eye(learner.outputs)[labels]
        self.stand_ins = StandIns(self.codes, self.kinds, signal)

    def run(self, needs: Needs, together: Mapping[str, Sequence[str]]) -> Needs:
        labels, sets = self._sets(together)
        members = [[column] for columns in sets if len(columns) > 1 for column in columns]
        self.progress(0.0)
        self.margins[self.everything], rises = self.learner.shuffle_each(sets + members, self.seed)
        rises = rises[:, self.judged]
        use = {c: rise.mean() for own, rise in zip(sets + members, rises, strict=True) for c in own}
        sets = [sorted(columns, key=lambda column: -use[column]) for columns in sets]
        p_values = np.array([p_value(rise, self.units) for rise in rises[: len(sets)]])
        by_use = np.argsort(-rises[: len(sets)].mean(axis=1), kind="stable")
        used = by_use[discoveries(p_values)[by_use]]
        tested, limits = used[:_MOST_REFITTED], list(needs.limits)
        if len(tested) < len(used):
            limits.append(f"Only the {len(tested)} most used columns were dropped in turn.")
        base = frozenset(column for index in used for column in sets[index])

        refitted = np.ones(len(sets))
        refitted[tested], rivals = self._drop_each(base, [sets[index] for index in tested])
        passed = discoveries(np.maximum(p_values, refitted))
        found = [
            (sets[index], labels[index], rival)
            for index, rival in zip(tested, rivals, strict=True)
            if passed[index]
        ]
        found = [part for entry in found for part in self._told_apart(base, *entry)]
        self.progress(0.9)
        start = [c for own, label, _ in found for c in (own if label else own[:1])]
        spare = sorted(base.difference(start), key=lambda column: -use[column])
        smallest = self._smallest(frozenset(start), spare, needs)
        needed = {column for own, _, _ in found for column in own}
        covers = {
            column: self.stand_ins.of(column, sorted(smallest - {column}), _COVERS)
            for column in sorted(self.everything - needed)
        }
        return replace(
            needs,
            needed=self._with_losses(base, found, needs),
            used=self._named(sorted(base)),
            covered_by={self.names[c]: self._named(by) for c, by in covers.items() if by},
            smallest=self._named(sorted(smallest, key=lambda column: -use[column])),
            smallest_score=self._score(smallest, needs),
            with_all=self._score(self.everything, needs),
            limits=limits,
        )

    def _sets(self, together: Mapping[str, Sequence[str]]) -> tuple[list[str], list[list[int]]]:
        """The user's groups under their names, then near twins and single columns under none."""
        position = {name: index for index, name in enumerate(self.names)}
        named = {k: [position[n] for n in group if n in position] for k, group in together.items()}
        named = {label: columns for label, columns in named.items() if columns}
        rest = np.array(sorted(self.everything.difference(*named.values())), dtype=int)
        twins = [rest[found].tolist() for found in near_twins(self.codes[:, rest], self.kinds[rest])]
        return [*named, *[""] * len(twins)], [*named.values(), *twins]

    def _drop_each(self, base: Columns, sets: list[list[int]]) -> tuple[list[float], list[Columns]]:
        """Each set's p-value, and the better of two models without it: one may add stand-ins."""
        rivals = []
        for own in sets:
            others = sorted(self.everything.difference(own))
            helpers = [c for column in own for c in self.stand_ins.of(column, others, _STANDS_IN)]
            rivals.append([base.difference(own), base.difference(own).union(helpers)])
        self._fit([base, *(columns for pair in rivals for columns in pair)])
        best = [min(pair, key=lambda columns: self._losses(columns).mean()) for pair in rivals]
        own_losses = self._losses(base)
        bar = own_losses + _JITTER * own_losses.mean()
        return [p_value(self._losses(rival) - bar, self.units) for rival in best], best

    def _told_apart(
        self, base: Columns, own: list[int], label: str, rival: Columns
    ) -> list[tuple[list[int], str, Columns]]:
        """Twins stay together, unless the rows show that particular ones are needed."""
        if label or len(own) == 1:
            return [(own, label, rival)]
        singles = [[column] for column in own[:3]]
        p_values, rivals = self._drop_each(base, singles)
        clear = np.flatnonzero(np.array(p_values) < FALSE_DISCOVERY_RATE / len(self.names))
        return [(singles[index], "", rivals[index]) for index in clear] or [(own, label, rival)]

    def _smallest(self, start: Columns, spare: list[int], needs: Needs) -> Columns:
        """The needed columns, and those others that it takes to keep the score."""
        chosen, sign = start, needs.metric.sign
        whole, nothing = (sign * self._score(c, needs) for c in (self.everything, frozenset()))
        least = whole - TOLERANCE * abs(whole - nothing)
        if not (start or spare):
            return start
        for column in spare[:_MOST_REFITTED]:
            score = sign * self._score(chosen, needs)
            if score >= least:
                return chosen
            if sign * self._score(chosen | {column}, needs) > score:
                chosen |= {column}
        options = (chosen, start.union(spare), self.everything)
        return next((c for c in options if sign * self._score(c, needs) >= least), self.everything)

    def _with_losses(
        self, base: Columns, found: list[tuple[list[int], str, Columns]], needs: Needs
    ) -> list[Need]:
        if not found:
            return []
        models = {"base": base} | {str(index): rival for index, (*_, rival) in enumerate(found)}
        bootstrap = PairedBootstrap(
            needs.metric,
            self.sample.problem.y[self.judged],
            {key: self._outputs(columns) for key, columns in models.items()},
            units=min(self.units, key=np.max),
            most_resamples=200,
            random_state=self.seed,
        )
        needed = [
            Need(self._named(own), bootstrap.gain("base", str(index)), label)
            for index, (own, label, _) in enumerate(found)
        ]
        return sorted(needed, key=lambda need: -need.loss.estimate)

    def _fit(self, sets: Iterable[Columns]) -> None:
        new = [columns for columns in dict.fromkeys(sets) if columns not in self.margins]
        fits = Parallel(return_as="generator")(delayed(self.learner.predict)(c) for c in new)
        for columns, margins in zip(new, fits, strict=True):
            self.margins[columns] = margins
            self.progress(0.9 * len(self.margins) / (len(self.margins) + 8))

    def _losses(self, columns: Columns) -> np.ndarray:
        return self.learner.losses(self.margins[columns])[self.judged]

    def _outputs(self, columns: Columns) -> np.ndarray:
        self._fit([columns])
        return self.learner.in_target_units(self.margins[columns][self.judged])

    def _score(self, columns: Columns, needs: Needs) -> float:
        return needs.metric.score(self.sample.problem.y[self.judged], self._outputs(columns))

    def _named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[column] for column in columns]
