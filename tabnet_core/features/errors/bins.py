"""A column as bins, with every condition that a rule may set on it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from tabnet_core.measures.cells import BLANK, as_levels
from tabnet_core.measures.conditions import Condition, OneOf, Within
from tabnet_core.measures.grid import FEWEST_ROWS, cuts_of

_INTERVALS = 40
_LEVELS, _LEVELS_COMBINED = 40, 10
_COST_OF_MORE = 0.6  # of a second limit or a further level, where the first costs 1


@dataclass(frozen=True, eq=False)
class Bins:
    name: str
    codes: np.ndarray  # (rows,)
    choices: np.ndarray  # (conditions, bins), 1 where a condition takes in a bin
    costs: np.ndarray  # (conditions,)
    cuts: list  # empty for levels
    # For each condition: positions in `cuts` of its two limits, or else its levels and negation.
    terms: list[tuple]

    def holds(self, choice: int) -> np.ndarray:
        return self.choices[choice].astype(bool)[self.codes]

    def condition(self, choice: int, slack: int = 0) -> Condition:
        """`slack` moves each limit outwards by so many cuts."""
        low, high = self.terms[choice]
        if isinstance(low, tuple):
            return OneOf(self.name, low, high)
        if low is None and high == 0 and not slack and self.codes.min() > 0:
            low = 0  # "is 0" reads better than "≤ 0" where nothing is less
        cut_at = dict(enumerate(self.cuts)).get  # Beyond the outer cuts there is no limit.
        least = None if low is None else cut_at(low - slack)
        return Within(self.name, least, None if high is None else cut_at(high + slack))


def bins_of(cells: pd.Series) -> Bins:
    cuts = cuts_of(cells, _INTERVALS)
    return _ordered_bins(cells, cuts) if cuts else _level_bins(cells)


def _ordered_bins(cells: pd.Series, cuts: list) -> Bins:
    """Bin 2k + 1 holds the rows at cut k, bin 2k those just below it, and the last the blanks."""
    count, is_blank, index = len(cuts), cells.isna().to_numpy(), pd.Index(cuts)
    codes, known = np.full(len(cells), 2 * count + 1), cells[~is_blank]
    known = known.to_numpy(dtype=float) if index.dtype == float else known
    codes[~is_blank] = index.searchsorted(known, "left") + index.searchsorted(known, "right")
    # Limits of -1 and `count` stand for none.
    lows, highs = np.triu_indices(count + 2) - np.array(1)
    is_sound = (lows < count) & (highs >= 0)
    lows, highs, bins = lows[is_sound], highs[is_sound], np.arange(2 * count + 2)
    choices = (bins > 2 * lows[:, None]) & (bins <= np.minimum(2 * highs + 1, 2 * count)[:, None])
    costs = 1 + _COST_OF_MORE * ((lows >= 0) & (highs < count) & (lows < highs))
    terms: list[tuple] = [
        (None if low < 0 else low, None if high == count else high)
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]
    choices = np.vstack([choices, bins == bins[-1]]).astype(np.float32)
    terms.append(((BLANK,), False))
    return Bins(str(cells.name), codes, choices, np.append(costs, 1), cuts, terms)


def _level_bins(cells: pd.Series) -> Bins:
    """The last bin holds the rare levels, which no rule names."""
    levels = as_levels(cells)
    count = min(_LEVELS, int((levels.value_counts() >= FEWEST_ROWS).sum()))
    names, combined = list(levels.cat.categories), range(min(count, _LEVELS_COMBINED))
    sets: list[tuple[tuple[int, ...], bool]]
    sets = [((level,), negated) for negated in (False, True) for level in range(count)]
    sets += [(chosen, False) for size in (2, 3) for chosen in combinations(combined, size)]
    choices = np.zeros((len(sets), count + 1), dtype=np.float32)
    for row, (chosen, negated) in zip(choices, sets, strict=True):
        row[:] = negated
        row[list(chosen)] = not negated
    codes = levels.cat.codes.to_numpy().astype(int).clip(max=count)
    costs = np.array([1 + _COST_OF_MORE * (len(chosen) - 1) for chosen, _ in sets])
    terms = [(tuple(names[level] for level in chosen), negated) for chosen, negated in sets]
    return Bins(str(cells.name), codes, choices, costs, [], terms)
