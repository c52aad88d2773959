"""Do the masks point at the columns that the prediction depends on?

Each test row has some of its columns replaced by those of a training row, and the prediction is
made again. Every way of choosing the columns gets the same rows and the same donors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tabnet_core.data.problem import Problem
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.tabnet_shap import background_rows, tabnet_shap
from tabnet_core.measures.thinning import sample_rows

MOST, SHAP, RANDOM, LEAST = "Most attended", "SHAP's choice", "Random", "Least attended"
CHOICES = (MOST, SHAP, RANDOM, LEAST)

_FEWEST_ROWS, _MOST_ROWS = 30, 150
_SHAP_EVALUATIONS = 120_000
_DONORS = 8
_ROWS_AT_ONCE = 10
_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_JUDGED = 4


@dataclass(frozen=True, eq=False)
class Faithfulness:
    counts: np.ndarray  # how many columns were replaced
    # (CHOICES, counts, rows): the mean change in the value, or the probability that changed class.
    moves: np.ndarray

    @property
    def judged(self) -> int:
        """The position in `counts` that the verdict rests on. The results have no say in it."""
        return int(np.searchsorted(self.counts, min(_MOST_JUDGED, self.counts[-1] // 3)))

    def move(self, choice: str) -> float:
        return float(self.moves[CHOICES.index(choice), self.judged].mean())

    @property
    def margins(self) -> np.ndarray:
        """(CHOICES, counts): half the width of each mean's 95% interval."""
        return _margin(self.moves)

    @property
    def gain_over_random(self) -> Interval:
        most, random = (self.moves[CHOICES.index(name), self.judged] for name in (MOST, RANDOM))
        gain, margin = float((most - random).mean()), float(_margin(most - random))
        return Interval(gain, gain - margin, gain + margin)

    @property
    def nears_shap(self) -> bool:
        """Whether the masks get at least halfway from a random choice to SHAP's."""
        return self.move(MOST) >= (self.move(RANDOM) + self.move(SHAP)) / 2

    @property
    def has_choice(self) -> bool:
        """False for a network of one column, where every choice is the same."""
        return len(self.counts) > 1


def _margin(by_row: np.ndarray) -> np.ndarray:
    rows = by_row.shape[-1]
    return stdtrit(rows - 1, 0.975) * by_row.std(axis=-1) / np.sqrt(max(rows - 1, 1))


def measure_faithfulness(
    model: Any, problem: Problem, seed: int, report: Callable[[float], None]
) -> Faithfulness:
    seen, rng = np.array(model.features_.columns), np.random.default_rng(seed)
    background = background_rows(model, problem, seed)
    affordable = _SHAP_EVALUATIONS // (2 * len(background) * len(seen))
    rows = sample_rows(problem.split.test, np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS), seed)
    counts = np.array([count for count in _COUNTS if count <= len(seen)])
    moves = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        report(start / len(rows))
        codes = problem.codes[rows[start : start + _ROWS_AT_ONCE]]
        attention = model.predictor_.member_aggregates(codes).mean(axis=0)[:, seen]
        shap = tabnet_shap(model, codes, background, evaluations=1, seed=seed + start)
        effects = np.abs(shap.values[:, seen]).sum(axis=2)
        by_choice = np.stack([attention, effects, np.zeros_like(effects), -attention], axis=1)
        for row, scores in zip(codes, by_choice, strict=True):
            donors = problem.codes[rng.choice(problem.split.train, _DONORS)]
            predict = model.predictor_.outputs
            moves.append(moves_of_row(predict, row, donors, seen, scores, counts, rng))
    return Faithfulness(counts, np.stack(moves, axis=-1))


def moves_of_row(
    predict: Callable[[np.ndarray], np.ndarray],
    row: np.ndarray,
    donors: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """(choices, counts), for `scores` (choices, columns) whose highest are replaced first."""
    shape = (len(scores), len(donors), len(columns))
    # Ties, such as the zeros of a sparse mask, fall anew for each donor.
    order = np.lexsort((rng.random(shape), np.broadcast_to(-scores[:, None], shape)))
    replaced = (
        order.argsort()[:, None] < counts[:, None, None]
    )  # (choices, counts, donors, columns)
    mixed = np.tile(row, (*replaced.shape[:-1], 1))
    mixed[..., columns] = np.where(replaced, donors[:, columns], row[columns])
    outputs = predict(np.vstack([row, mixed.reshape(-1, len(row))]))
    change = np.abs(outputs[1:] - outputs[0]).sum(axis=1)
    if outputs.shape[1] > 1:
        change /= 2  # What one class loses, others gain: count it once.
    return change.reshape(replaced.shape[:-1]).mean(axis=2)
