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

# Candidates come in tiles and queries in bundles, so that their sums stay in the fastest cache.
_TILE, _BUNDLE, _UNROLLED = 256, 16, 4
_QUERIES_A_TASK = 256
_ONE = np.float32(1)

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"nnan", "nsz"}}


@numba.njit(**_OPTIONS)
def _fill_distances(tile: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """`tile` is (columns, _TILE), `values` is (queries, columns) and `sums` (queries, _TILE)."""
    for query in range(len(values)):
        for j in range(_TILE):
            sums[query, j] = 0
    for f in range(0, len(tile), _UNROLLED):
        for query in range(len(values)):
            a, b = values[query, f], values[query, f + 1]
            c, d = values[query, f + 2], values[query, f + 3]
            for j in range(_TILE):
                first = min(abs(tile[f, j] - a), _ONE) + min(abs(tile[f + 1, j] - b), _ONE)
                second = min(abs(tile[f + 2, j] - c), _ONE) + min(abs(tile[f + 3, j] - d), _ONE)
                sums[query, j] += first + second


def _search(
    tiles: np.ndarray,  # (tiles, columns, _TILE)
    groups: np.ndarray,  # (rows,)
    values: np.ndarray,  # (queries, columns)
    units: np.ndarray,  # (rows,)
    queries: np.ndarray,  # (queries,) their own units
    distances: np.ndarray,  # (queries, groups, k), kept sorted
    found: np.ndarray,  # (queries, groups, k)
    sums: np.ndarray,  # (_BUNDLE, _TILE) scratch
) -> None:
    last = found.shape[2] - 1
    for start in range(0, len(groups), _TILE):
        for query in range(len(queries)):
            if query % _BUNDLE == 0:
                _fill_distances(tiles[start // _TILE], values[query : query + _BUNDLE], sums)
            for j in range(min(_TILE, len(groups) - start)):
                group, distance = groups[start + j], sums[query % _BUNDLE, j]
                if distance < distances[query, group, last] and units[start + j] != queries[query]:
                    place = last
                    while place > 0 and distance < distances[query, group, place - 1]:
                        distances[query, group, place] = distances[query, group, place - 1]
                        found[query, group, place] = found[query, group, place - 1]
                        place -= 1
                    distances[query, group, place] = distance
                    found[query, group, place] = start + j


@cache
def _compiled_search() -> Callable[..., None]:
    """Given a signature, numba compiles and writes its cache here, and not in a later call."""
    inputs = "f4[:,:,::1], i8[::1], f4[:,::1], i8[::1], i8[::1]"
    signature = f"void({inputs}, f4[:,:,::1], i4[:,:,::1], f4[:,::1])"
    try:
        return numba.njit(signature, cache=True, **_OPTIONS)(_search)
    except Exception:  # The cache is read-only, full or damaged, each with errors of its own.
        return numba.njit(signature, **_OPTIONS)(_search)


def nearest_in_groups(
    points: np.ndarray,
    groups: np.ndarray,
    queries: np.ndarray,
    k: int,
    units: np.ndarray | None = None,
) -> np.ndarray:
    """For each row in `queries`, its `k` nearest other rows in each group: (queries, groups, k).

    The distance is the sum over columns of min(|a − b|, 1). Ties go to the earlier row, and −1
    fills the places of a group that is too small. Rows of one unit are never neighbours.
    """
    padded = np.pad(points, [(0, -len(points) % _TILE), (0, -points.shape[1] % _UNROLLED)])
    padded = np.ascontiguousarray(padded, dtype=np.float32)
    tiles = padded.reshape(-1, _TILE, padded.shape[1]).transpose(0, 2, 1).copy()
    groups, queries = groups.astype(np.int64), queries.astype(np.int64)
    units = (np.arange(len(groups)) if units is None else units).astype(np.int64)
    found = np.full((len(queries), groups.max() + 1, k), -1, dtype=np.int32)

    compiled = _compiled_search()

    def search(block: slice) -> None:
        distances = np.full(found[block].shape, np.finfo(np.float32).max, dtype=np.float32)
        own = queries[block]
        sums = np.empty((_BUNDLE, _TILE), dtype=np.float32)
        compiled(tiles, groups, padded[own], units, units[own], distances, found[block], sums)

    Parallel(n_jobs=thread_count(), require="sharedmem")(
        delayed(search)(slice(start, start + _QUERIES_A_TASK))
        for start in range(0, len(queries), _QUERIES_A_TASK)
    )
    return found
