"""The values that a column may be changed to: those that the table holds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.measures.cells import is_ordered

MOST_ROWS = 20_000  # that values are taken from

_PROBES, _LEVELS_PROBED = 12, 40


@dataclass(frozen=True, eq=False)
class Choices:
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
        ordered = is_ordered(cells)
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
