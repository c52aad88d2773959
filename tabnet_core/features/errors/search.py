"""A beam search for the short rule whose rows have the most surprising errors.

A rule's merit is a log likelihood ratio: one error rate inside and another outside, against one
for all. Each condition pays a price, about what the best of many useless ones gains by luck.
"""

from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabnet_core.features.errors.bins import Bins, bins_of

MOST_CONDITIONS = 3
_MOST_COLUMNS, _BEAM = 30, 4
_NARROW, _BROAD = 0.15, 0.6  # the most that a rule may hold, as a share of the rows
# A first condition is cheaper, since the confirming rows will judge it anyway.
_HEAD_START = 0.3

Rule = frozenset[tuple[Bins, int]]  # columns, each with the position of a condition on it


class _Found(NamedTuple):
    merit: float
    rule: Rule


_merit = attrgetter("merit")


class Search:
    """Over the rows of `table`, whose `scores` are chances of a mistake if `is_rate`."""

    def __init__(self, table: pd.DataFrame, scores: np.ndarray, is_rate: bool) -> None:
        self._is_rate, self._rows = is_rate, len(table)
        self._fewest = int(np.clip(len(table) / 100, 10, 30))
        self._price = 2.5 + 0.7 * np.log(table.shape[1])
        self._aim_at(scores, np.ones(len(table), dtype=bool))
        columns = (bins for _, cells in table.items() if len((bins := bins_of(cells)).costs))
        self._columns = nlargest(
            _MOST_COLUMNS, columns, key=lambda bins: self._merits(bins, self._open, 1).max()
        )

    def best(self, scores: np.ndarray, among: np.ndarray, length: int) -> Rule:
        """Counting only the rows `among`; empty if none pays its price.

        A broad rule has more evidence, but a narrow one wins if its rows are clearly worse.
        """
        self._aim_at(scores, among)
        broad, narrow = self._climb(_BROAD, length), self._climb(_NARROW, length)
        likelier = max(broad, narrow, key=_merit)
        inside = self._holds(narrow.rule)
        rest = self._holds(broad.rule) & ~inside
        if not narrow.rule or rest.sum() < self._fewest:
            return likelier.rule
        sums = (inside.sum(), self._scores[inside].sum(), rest.sum(), self._scores[rest].sum())
        is_worse = self._evidence(*sums) > self._price * max(1, len(narrow.rule - broad.rule))
        return narrow.rule if is_worse else likelier.rule

    def _aim_at(self, scores: np.ndarray, among: np.ndarray) -> None:
        self._scores, self._open = scores / (1 if self._is_rate else scores.mean()), among
        self._total = self._scores.sum()
        # Sizes of errors follow a gamma distribution well enough. This is its shape.
        self._shape = 1 / max(self._scores.var(), 0.25)

    def _climb(self, share: float, length: int) -> _Found:
        """Rules on the way may be as broad as they like; only the one returned must fit."""
        beam: list[Rule] = [frozenset()]
        best = _Found(-_HEAD_START * self._price, frozenset())
        for _ in range(length):
            steps = [pair for rule in beam for pair in self._extended(rule, self._columns, share)]
            fitting, loose = (sorted({pair[side] for pair in steps}, key=_rank) for side in (0, 1))
            for found in fitting[:2]:
                best = max(best, self._polished(found, share), key=_merit)
            tried = (found for found in (*fitting[:_BEAM], *loose[:_BEAM]) if found.merit > -np.inf)
            beam = list(dict.fromkeys(found.rule for found in tried))
        return best

    def _extended(
        self, rule: Rule, columns: Iterable[Bins], share: float
    ) -> list[tuple[_Found, _Found]]:
        """For each column that the rule lacks: its best condition that fits, and of all."""
        inside, used = self._holds(rule), {bins for bins, _ in rule}
        paid = self._price * sum(bins.costs[choice] for bins, choice in rule)
        pairs = []
        for bins in (bins for bins in columns if bins not in used):
            fitting, loose = (
                _Found(round(float(merits.max() - paid), 6), rule | {(bins, int(merits.argmax()))})
                for merits in self._merits(bins, inside, share)
            )
            pairs.append((fitting, loose))
        return pairs

    def _polished(self, found: _Found, share: float) -> _Found:
        """Each condition is chosen anew, now that the others are known."""
        for bins in sorted((bins for bins, _ in found.rule), key=lambda bins: bins.name) * 2:
            others = frozenset(term for term in found.rule if term[0] is not bins)
            found = max(found, self._extended(others, [bins], share)[0][0], key=_merit)
        return found

    def _holds(self, rule: Rule) -> np.ndarray:
        return np.logical_and.reduce([self._open, *(bins.holds(choice) for bins, choice in rule)])

    def _merits(self, bins: Bins, inside: np.ndarray, share: float) -> np.ndarray:
        """(2, conditions): with and without the limit on a rule's share of the rows."""
        codes, width = bins.codes[inside], bins.choices.shape[1]
        by_bin = [np.bincount(codes, weights, width) for weights in (None, self._scores[inside])]
        rows, sums = np.array(by_bin) @ bins.choices.T
        evidence = self._evidence(rows, sums, self._rows - rows, self._total - sums)
        merits = np.where(rows >= self._fewest, evidence - self._price * bins.costs, -np.inf)
        return np.array([np.where(rows <= share * self._rows, merits, -np.inf), merits])

    def _evidence(self, rows: Any, sums: Any, other_rows: Any, other_sums: Any) -> np.ndarray:
        """The log likelihood ratio, or zero where the first rows are no worse than the others."""
        apart = self._likelihood(rows, sums) + self._likelihood(other_rows, other_sums)
        ratio = apart - self._likelihood(rows + other_rows, sums + other_sums)
        return np.where(sums * other_rows > other_sums * rows, ratio, 0.0)

    def _likelihood(self, rows: Any, sums: Any) -> np.ndarray:
        mean = sums / np.maximum(rows, 1)
        if not self._is_rate:
            return -self._shape * rows * np.log(np.maximum(mean, 1e-3))
        wrong, right = np.maximum([mean, 1 - mean], 1e-12)
        return sums * np.log(wrong) + (rows - sums) * np.log(right)


def _rank(found: _Found) -> tuple:
    """Best first, and ties in an order that does not depend on hashing."""
    return -found.merit, sorted((bins.name, choice) for bins, choice in found.rule)
