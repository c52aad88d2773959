"""One ranking out of many, in which each family of methods counts once."""

import numpy as np
import pandas as pd

from tabnet_core.features.rankings.registry import all_methods


def to_ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """Rank 1 is the highest score. Ties share their best place, but ties at zero their worst."""
    best, worst = (scores.rank(ascending=False, method=method) for method in ("min", "max"))
    return best.mask((scores == 0) & (best > 1), worst)


def consensus_ranks(scores: pd.DataFrame, first: pd.Series | None = None) -> pd.Series:
    """Rank by the geometric mean of ranks: within each family, then over the families.

    A geometric mean cares more about first against fifth than about fiftieth against ninetieth.
    Each column's worst family is left out, so that one family's blind spot cannot sink it; that
    family only breaks ties. Columns marked in `first` come before all others.
    """
    families = [all_methods()[key].family for key in scores.columns]
    # Ties take their mean place here: hundreds of zeros must not all count as a good rank.
    logs = np.log(scores.rank(ascending=False))
    by_family = np.sort(logs.T.groupby(families).mean().dropna().to_numpy(), axis=0)
    kept = by_family[: max(1, len(by_family) - 1)]
    later = np.zeros(len(scores)) if first is None else ~first.to_numpy()
    keys = np.column_stack([later, kept.sum(axis=0), by_family.sum(axis=0)]).round(9)
    place = pd.Series(np.unique(keys, axis=0, return_inverse=True)[1].ravel(), scores.index)
    return place.rank(method="min").astype(int).rename("consensus")
