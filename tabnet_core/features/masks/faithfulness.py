"""Do the masks point at the columns that the prediction depends on?

Each test row has some of its columns replaced by those of a training row, and the prediction is
made again. Every way of choosing the columns gets the same rows and the same donors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from scipy.special import stdtrit

from tabnet_core.data.problem import Problem
from tabnet_core.measures.tabnet_shap import background_rows, tabnet_shap
from tabnet_core.measures.thinning import sample_rows

_FEWEST_ROWS, _MOST_ROWS = 30, 300
_SHAP_EVALUATIONS = 120_000
_DONORS = 8
_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_JUDGED = 4
# A row uses a column that has this share of its attention, or in a wide table an even share.
_USED_SHARE = 0.05
# A control that gets this near to the row's own mask does as well, however sure the gap is.
_AS_GOOD = 0.95


class Choice(StrEnum):
    """The ways to choose the columns. Format 1 has the first four."""

    MOST = "Most attended"
    SHAP = "SHAP's choice"
    RANDOM = "Random"
    LEAST = "Least attended"
    OTHER_ROW = "Another row's mask"
    RANKING = "One ranking for all rows"


@dataclass(frozen=True, eq=False)
class Faithfulness:
    counts: np.ndarray  # how many columns were replaced
    # (choices, counts, rows): the mean change in the value, or the probability that changed class.
    moves: np.ndarray
    used: int = 0  # how many columns a typical row uses: one of `counts`

    @property
    def choices(self) -> list[Choice]:
        return list(Choice)[: len(self.moves)]

    @property
    def judged(self) -> int:
        """How many columns are set against a random choice. The results have no say in it."""
        wanted = min(_MOST_JUDGED, self.counts[-1] // 3)
        return int(self.counts[np.searchsorted(self.counts, wanted)])

    def move(self, choice: Choice, count: int) -> float:
        return float(self._by_row(choice, count).mean())

    def leads(self, control: Choice, count: int) -> bool:
        """Whether a row's own mask moves it further than the control, by a paired interval."""
        gains = self._by_row(Choice.MOST, count) - self._by_row(control, count)
        return len(gains) > 1 and bool(gains.mean() > margin_of(gains))

    def _by_row(self, choice: Choice, count: int) -> np.ndarray:
        return self.moves[self.choices.index(choice), np.searchsorted(self.counts, count)]

    @property
    def beats_random(self) -> bool:
        return self.leads(Choice.RANDOM, self.judged)

    @property
    def nears_shap(self) -> bool:
        """Whether the masks get at least halfway from a random choice to SHAP's."""
        ends = [self.move(choice, self.judged) for choice in (Choice.RANDOM, Choice.SHAP)]
        return self.move(Choice.MOST, self.judged) >= sum(ends) / 2

    def beats_controls(self, count: int) -> bool:
        """Whether a row's own mask knows more than another row's, and more than one ranking."""
        return all(
            self.leads(control, count)
            and self.move(control, count) < _AS_GOOD * self.move(Choice.MOST, count)
            for control in (Choice.OTHER_ROW, Choice.RANKING)
        )

    @property
    def tells_rows_apart(self) -> bool:
        """Judged on all the columns that a row uses.

        Under one formula for all rows, masks still put a row's most extreme value first. With
        fewer columns replaced, that would pass for rows that use different columns.
        """
        return self.beats_controls(self.used)

    @property
    def has_controls(self) -> bool:
        return Choice.RANKING in self.choices

    @property
    def has_choice(self) -> bool:
        """False for a network of one column, where every choice is the same."""
        return len(self.counts) > 1


def margin_of(by_row: np.ndarray) -> np.ndarray:
    """Half the width of the 95% interval of a mean over the last axis."""
    rows = by_row.shape[-1]
    return stdtrit(max(rows - 1, 1), 0.975) * by_row.std(axis=-1) / np.sqrt(max(rows - 1, 1))


def measure_faithfulness(
    model: Any, problem: Problem, seed: int, report: Callable[[float], None]
) -> Faithfulness:
    # Closing a column is the masks' own doing, so a random choice may fall on a closed one.
    closed = [problem.names.index(name) for name in model.closed]
    seen, rng = np.array([*model.features.columns, *closed]), np.random.default_rng(seed)
    background = background_rows(model, problem, seed)
    affordable = _SHAP_EVALUATIONS // (2 * len(background) * len(model.features.columns))
    rows = sample_rows(problem.split.test, np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS), seed)
    masks = model.member_aggregates(problem.codes[rows]).mean(axis=0)[:, seen]
    ranking = model.feature_importances[seen]
    is_used = masks >= min(_USED_SHARE, 1 / len(seen))
    used = int(np.clip(np.ceil(np.median(is_used.sum(axis=1))), 1, _COUNTS[-1]))
    counts = np.union1d([count for count in _COUNTS if count <= len(seen)], used)
    moves = []
    for place, row in enumerate(problem.codes[rows]):
        report(place / len(rows))
        shap = tabnet_shap(model, row[None], background, evaluations=1, seed=seed + place)
        others = (place + rng.integers(1, max(len(rows), 2), _DONORS)) % len(rows)
        by_choice = {
            Choice.MOST: masks[place],
            Choice.SHAP: np.abs(shap.values[0, seen]).sum(axis=1),
            Choice.RANDOM: np.zeros(len(seen)),
            Choice.LEAST: -masks[place],
            Choice.OTHER_ROW: masks[others],
            Choice.RANKING: ranking,
        }
        scores = np.stack(np.broadcast_arrays(*(by_choice[choice] for choice in Choice)))
        donors = problem.codes[rng.choice(problem.split.train, _DONORS)]
        moves.append(moves_of_row(model.outputs, row, donors, seen, scores, counts, rng))
    return Faithfulness(counts, np.stack(moves, axis=-1), used)


def moves_of_row(
    predict: Callable[[np.ndarray], np.ndarray],
    row: np.ndarray,
    donors: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """(choices, counts), for `scores` (choices, donors, columns) whose highest go first."""
    # Ties, such as the zeros of a sparse mask, fall anew for each donor.
    order = np.lexsort((rng.random(scores.shape), -scores))
    # (choices, counts, donors, columns)
    replaced = order.argsort()[:, None] < counts[:, None, None]
    mixed = np.tile(row, (*replaced.shape[:-1], 1))
    mixed[..., columns] = np.where(replaced, donors[:, columns], row[columns])
    outputs = predict(np.vstack([row, mixed.reshape(-1, len(row))]))
    change = np.abs(outputs[1:] - outputs[0]).sum(axis=1)
    if outputs.shape[1] > 1:
        change /= 2  # What one class loses, others gain: count it once.
    return change.reshape(replaced.shape[:-1]).mean(axis=2)
