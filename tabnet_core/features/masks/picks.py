"""Rows worth a look: the most wrong, the least sure and the most typical."""

from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.features.masks.sample import errors_of
from tabnet_core.features.masks.view import MaskView
from tabnet_core.measures.thinning import sample_rows

TYPICAL, MOST_WRONG, LEAST_SURE = "Typical", "Most wrong", "Least sure"

_MOST_TEST_ROWS = 20_000
_KEPT = 50


def pick_rows(model: Any, problem: Problem, view: MaskView, seed: int) -> dict[str, list[int]]:
    """Positions in the user's table, best example first. A list is empty where none applies."""
    test = sample_rows(problem.split.test, _MOST_TEST_ROWS, seed)
    codes, table_rows = problem.codes[test], problem.source_rows[test]
    outputs = model.outputs(codes)
    picks = {
        TYPICAL: _highest(_typicality(view), view.table_rows),
        MOST_WRONG: _highest(errors_of(problem.y[test], outputs), table_rows),
        LEAST_SURE: [],
    }
    if problem.is_classification:
        runner_up, winner = np.sort(outputs, axis=1)[:, -2:].T
        picks[LEAST_SURE] = _highest(runner_up - winner, table_rows)
    elif view.members > 1:
        picks[LEAST_SURE] = _highest(_spread_of_members(model, codes), table_rows)
    return picks


def _highest(scores: np.ndarray, rows: np.ndarray) -> list[int]:
    return rows[np.argsort(-scores, kind="stable")[:_KEPT]].tolist()


def _typicality(view: MaskView) -> np.ndarray:
    """High for a row near the centre of the largest cluster, predicted as well as most rows."""
    centre = view.aggregate[view.clusters.labels[view.rows] == 0].mean(axis=0)
    distance = np.abs(view.aggregate - centre).sum(axis=1)  # at most 2
    return -distance - 2 * (view.errors > np.quantile(view.errors, 0.75))


def _spread_of_members(model: Any, codes: np.ndarray) -> np.ndarray:
    blocks = [
        values[:, 0, : rows.stop - rows.start].std(dim=0).cpu().numpy()
        for rows, values, _ in model.passes(codes)
    ]
    return np.concatenate(blocks)
