"""Nearest rows under ReliefF's distance, without a rows × rows matrix.

The search is compiled by numba. The machine code is cached on disk, so only the first use after an
installation waits for it. Where nothing can be written, each process compiles it anew.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from joblib import Parallel, delayed

from tabnet_core.parallel import thread_count

_TILE = 512  # candidates, which then stay in the fastest cache
_QUERIES_A_TASK = 256
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"nnan", "nsz"}}


def _search(
    columns: np.ndarray,  # (columns, rows)
    groups: np.ndarray,  # (rows,)
    units: np.ndarray,  # (rows,)
    queries: np.ndarray,
    found: np.ndarray,  # (queries, groups, k), the nearest first
) -> None:
    distances, last = np.full(found.shape, 1e30, np.float32), found.shape[2] - 1
    for start in range(0, len(groups), _TILE):
        tile = columns[:, start : start + _TILE].copy()
        sums = np.empty(tile.shape[1], np.float32)
        for query, row in enumerate(queries):
            sums.fill(0)
            for column in range(len(tile)):
                value = columns[column, row]
                for j in range(len(sums)):
                    sums[j] += min(abs(tile[column, j] - value), np.float32(1))
            farthest = distances[query, :, last].max()
            for j, distance in enumerate(sums):
                if distance >= farthest:
                    continue
                group, place = groups[start + j], last
                if distance < distances[query, group, last] and units[start + j] != units[row]:
                    while place > 0 and distance < distances[query, group, place - 1]:
                        distances[query, group, place] = distances[query, group, place - 1]
                        found[query, group, place] = found[query, group, place - 1]
                        place -= 1
                    distances[query, group, place], found[query, group, place] = distance, start + j


@cache
def _compiled_search() -> Callable[..., None]:
    """Given a signature, numba compiles and writes its cache here, and not in a later call."""
    signature = "void(f4[:,::1], i8[::1], i8[::1], i8[::1], i4[:,:,::1])"
    try:
        return numba.njit(signature, cache=True, **_OPTIONS)(_search)
    except Exception:  # The cache is read-only, full or damaged, each with errors of its own.
        return numba.njit(signature, **_OPTIONS)(_search)


def nearest_in_groups(
    points: np.ndarray, groups: np.ndarray, queries: np.ndarray, k: int, units: np.ndarray
) -> np.ndarray:
    """For each row in `queries`, its `k` nearest other rows in each group: (queries, groups, k).

    The distance is the sum over columns of min(|a − b|, 1). Ties go to the earlier row, and −1
    fills the places of a group that is too small. Rows of one unit are never neighbours.
    """
    columns, search = np.array(points.T, np.float32, order="C"), delayed(_compiled_search())
    groups, units, queries = (own.astype(np.int64) for own in (groups, units, queries))
    found = np.full((len(queries), groups.max() + 1, k), -1, dtype=np.int32)
    blocks = (slice(i, i + _QUERIES_A_TASK) for i in range(0, len(queries), _QUERIES_A_TASK))
    Parallel(thread_count(), require="sharedmem")(
        search(columns, groups, units, queries[block], found[block]) for block in blocks
    )
    return found
