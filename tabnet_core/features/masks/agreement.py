"""How far the members of an ensemble attend to the same columns."""

import numpy as np

_MOST_ROWS = 500
_SHUFFLES = 5


def overlaps(aggregates: np.ndarray) -> np.ndarray:
    """(members, members): the share of a row's attention that two members put in the same places.

    `aggregates` is (members, rows, columns). 1 means equal masks, and 0 no column in common.
    """
    some = aggregates[:, :_MOST_ROWS]
    return np.array([np.minimum(own, some).sum(axis=2).mean(axis=1) for own in some])


def mean_overlap(aggregates: np.ndarray) -> float:
    return float(overlaps(aggregates)[np.triu_indices(len(aggregates), k=1)].mean())


def chance_overlap(aggregates: np.ndarray) -> float:
    """The same with each row's columns shuffled: even masks overlap whatever was learned."""
    rng, some = np.random.default_rng(0), aggregates[:, :_MOST_ROWS]
    return float(np.mean([mean_overlap(rng.permuted(some, axis=2)) for _ in range(_SHUFFLES)]))
