"""Shapley values of any function of a table's codes, in large batches.

The game is shap's interventional one: a column that is left out takes its value from a background
row. Few columns are enumerated exactly. More are sampled by walking from a background row to the
explained row, one column at a time, so that values add up to the prediction however few the walks.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from tabnet_core.data.problem import Problem

Function = Callable[[np.ndarray], np.ndarray]  # (rows, columns) to (rows, outputs)

_BACKGROUND_ROWS, _FEWEST_BACKGROUND_ROWS = 24, 8
_CELLS_AT_ONCE = 2_000_000
_MOST_VALUES = 3_000_000
# Well above float32 rounding over a walk, and well below anything that a chart could show.
_ADDITIVITY_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class ShapValues:
    """`base + values.sum(axis=1)` is `predictions`, which is checked on creation."""

    values: np.ndarray  # (rows, columns, outputs), whatever the number of classes
    base: np.ndarray  # (outputs,)
    predictions: np.ndarray  # (rows, outputs)

    def __post_init__(self) -> None:
        gap = np.abs(self.base + self.values.sum(axis=1, dtype=float) - self.predictions).max()
        scale = max(np.abs(self.predictions).max(), np.abs(self.values).max(), 1e-12)
        if not gap <= _ADDITIVITY_TOLERANCE * scale:
            raise ArithmeticError(f"SHAP values miss the prediction by {gap:.3g}.")

    @property
    def importance(self) -> np.ndarray:
        """Mean absolute value of each column, over rows and outputs."""
        return np.abs(self.values).mean(axis=(0, 2), dtype=float)


def affordable_rows(problem: Problem) -> int:
    """How many rows' values are worth keeping in memory and on disk."""
    return max(10, _MOST_VALUES // (len(problem.names) * max(1, len(problem.classes))))


def spread_rows(function: Function, pool: np.ndarray, columns: int) -> np.ndarray:
    """A background: a few rows of `pool`, spread evenly from low to high predictions.

    Their mean prediction, the base value, is then much nearer to the pool's than a random few's.
    """
    outputs = function(pool)
    order = np.lexsort((outputs.max(axis=1), outputs.argmax(axis=1)))
    count = min(len(pool), _FEWEST_BACKGROUND_ROWS if columns > 100 else _BACKGROUND_ROWS)
    return pool[order[((np.arange(count) + 0.5) * len(pool) / count).astype(int)]]


def shapley_values(
    function: Function,
    rows: np.ndarray,
    background: np.ndarray,
    *,
    evaluations: int,
    columns: np.ndarray | None = None,
    seed: int = 0,
) -> ShapValues:
    """Explain `rows` with about `evaluations` of the function each, or one round of walks if more.

    `columns` lists those that the function reads; the others get zero at no cost.
    """
    players = np.arange(rows.shape[1]) if columns is None else columns
    at_background, predictions = function(background).astype(float), function(rows).astype(float)
    values = np.zeros((*rows.shape, predictions.shape[1]))
    rounds = max(1, evaluations // (2 * len(background) * max(1, len(players))))
    exact = 2 ** len(players) <= 2 * rounds * max(1, len(players))
    rng = np.random.default_rng(seed)
    for index, row in enumerate(rows):
        game = _Game(function, row, background, at_background, players)
        values[index, players] = game.enumerate() if exact else game.walk(rounds, rng)
    return ShapValues(values, at_background.mean(axis=0), predictions)


@dataclass(frozen=True, eq=False)
class _Game:
    """One row against the background. Both ways of playing it return (players, outputs)."""

    function: Function
    row: np.ndarray
    background: np.ndarray
    at_background: np.ndarray
    players: np.ndarray

    def enumerate(self) -> np.ndarray:
        count, donors = len(self.players), len(self.background)
        # (coalitions, players)
        inside = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
        coalition, donor = np.divmod(np.arange(len(inside) * donors), donors)
        worth = self._evaluate(donor, lambda block: inside[coalition[block]])
        others = inside.sum(axis=1, keepdims=True) - inside
        weights = np.where(inside, 1, -1) / (count * comb(count - 1, others))
        return weights.T @ worth.reshape(len(inside), donors, -1).mean(axis=1)

    def walk(self, rounds: int, rng: np.random.Generator) -> np.ndarray:
        """Each order is also walked backwards, which makes pairwise interactions exact."""
        count = len(self.players)
        donors = np.tile(np.arange(len(self.background)), 2 * rounds)
        forward = rng.random((len(donors) // 2, count)).argsort(axis=1)
        order = np.vstack([forward, forward[:, ::-1]])  # (walks, steps): the player that joins
        joins_at = order.argsort(axis=1)
        same = (self.background == self.row) | (np.isnan(self.background) & np.isnan(self.row))
        # A step to a value that the donor already has changes nothing, so it is not evaluated.
        walk, step = np.nonzero(~same[donors[:, None], self.players[order]])
        values = np.zeros((count, self.at_background.shape[1]))
        if len(walk):
            after = self._evaluate(donors[walk], lambda b: joins_at[walk[b]] <= step[b, None])
            starts = np.diff(walk, prepend=-1)[:, None] > 0
            before = np.where(starts, self.at_background[donors[walk]], np.roll(after, 1, axis=0))
            np.add.at(values, order[walk, step], after - before)
        return values / len(donors)

    def _evaluate(self, donors: np.ndarray, kept: Callable[[slice], np.ndarray]) -> np.ndarray:
        """The function on donor rows that take from `row` the players that `kept` marks."""
        size, results = max(1, _CELLS_AT_ONCE // len(self.row)), []
        for start in range(0, len(donors), size):
            block = slice(start, start + size)
            mixed = self.background[donors[block]]
            own, borrowed = self.row[self.players], mixed[:, self.players]
            mixed[:, self.players] = np.where(kept(block), own, borrowed)
            results.append(self.function(mixed))
        return np.concatenate(results, dtype=float)
