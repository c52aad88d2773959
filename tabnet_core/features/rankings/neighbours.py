"""Nearest rows under ReliefF's distance, without a rows × rows matrix.

The search is compiled by numba. The machine code is cached on disk, so only the first use after an
installation waits for it.
"""

import numba
import numpy as np
from joblib import Parallel, delayed

from tabnet_core.models.threads import thread_count

# Candidates come in tiles and queries in bundles, so that their sums stay in the fastest cache.
_TILE, _BUNDLE, _UNROLLED = 256, 16, 4
_QUERIES_A_TASK = 256
_ONE = np.float32(1)

_compiled = numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})


@_compiled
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


@_compiled
def _search(
    tiles: np.ndarray,  # (tiles, columns, _TILE)
    groups: np.ndarray,  # (rows,)
    values: np.ndarray,  # (queries, columns)
    queries: np.ndarray,  # (queries,) their own rows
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
                if distance < distances[query, group, last] and start + j != queries[query]:
                    place = last
                    while place > 0 and distance < distances[query, group, place - 1]:
                        distances[query, group, place] = distances[query, group, place - 1]
                        found[query, group, place] = found[query, group, place - 1]
                        place -= 1
                    distances[query, group, place] = distance
                    found[query, group, place] = start + j


def nearest_in_groups(
    points: np.ndarray, groups: np.ndarray, queries: np.ndarray, k: int
) -> np.ndarray:
    """For each row in `queries`, its `k` nearest other rows in each group: (queries, groups, k).

    The distance is the sum over columns of min(|a − b|, 1). Ties go to the earlier row, and −1
    fills the places of a group that is too small.
    """
    padded = np.pad(points, [(0, -len(points) % _TILE), (0, -points.shape[1] % _UNROLLED)])
    padded = np.ascontiguousarray(padded, dtype=np.float32)
    tiles = padded.reshape(-1, _TILE, padded.shape[1]).transpose(0, 2, 1).copy()
    groups, queries = groups.astype(np.int64), queries.astype(np.int64)
    found = np.full((len(queries), groups.max() + 1, k), -1, dtype=np.int32)

    def search(block: slice) -> None:
        distances = np.full(found[block].shape, np.finfo(np.float32).max, dtype=np.float32)
        sums = np.empty((_BUNDLE, _TILE), dtype=np.float32)
        _search(
            tiles, groups, padded[queries[block]], queries[block], distances, found[block], sums
        )

    Parallel(n_jobs=thread_count(), require="sharedmem")(
        delayed(search)(slice(start, start + _QUERIES_A_TASK))
        for start in range(0, len(queries), _QUERIES_A_TASK)
    )
    return found
