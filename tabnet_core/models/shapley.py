"""Shapley values of any function of a table's codes, in large batches.

The game is shap's interventional one: a column that is left out takes its value from a background
row. Few columns are enumerated exactly. More are sampled by walking from a background row to the
explained row, one column at a time, so that values add up to the prediction however few the walks.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from tabnet_core.bar import progress_bar
from tabnet_core.data.design import sample_rows
from tabnet_core.data.features import Axis, KnotAxis, LevelAxis
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError

Function = Callable[[np.ndarray], np.ndarray]  # (rows, columns) to (rows, outputs)

_BACKGROUND_ROWS, _FEWEST_BACKGROUND_ROWS = 24, 8
_POOL_ROWS = 2_000
# One row alone can afford enough evaluations for a steady waterfall; a ranking averages over rows.
_EVALUATIONS_FOR_ONE_ROW, _EVALUATIONS_A_ROW = 8_000, 2_000
_FEWEST_PLAYERS, _MOST_PLAYERS, _FEWEST_WALKS = 6, 14, 8
_WORK_A_ROW = 32_000_000  # evaluations times the network's weights: about 4 ms of one core
_CELLS_AT_ONCE, _MOST_ROWS_AT_ONCE = 2_000_000, 250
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
    rng, places = np.random.default_rng(seed), len(players)
    for index, row in enumerate(rows):
        if exact:
            values[index, players] = _enumerated(function, row, background, players)
            continue
        # Each order is also walked backwards, which makes pairwise interactions exact.
        forward = rng.random((rounds * len(background), places)).argsort(axis=1).argsort(axis=1)
        order = np.vstack([forward, places - 1 - forward])  # (walks, players): when each joins
        joins_at = np.full((1, len(order), len(row)), places)
        joins_at[0][:, players] = order
        donors = np.tile(np.arange(len(background)), 2 * rounds)
        gains = _walk(
            function, row[None], background[donors], at_background[donors], joins_at, places
        )
        values[index, players] = np.take_along_axis(gains[0], order[:, :, None], 1).mean(axis=0)
    return ShapValues(values, at_background.mean(axis=0), predictions)


def _enumerated(
    function: Function, row: np.ndarray, background: np.ndarray, players: np.ndarray
) -> np.ndarray:
    """(players, outputs), from every coalition."""
    count = len(players)
    inside = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1  # (coalitions, players)
    kept = np.zeros((len(inside), len(row)), dtype=bool)
    kept[:, players] = inside
    coalition, donor = np.divmod(np.arange(len(inside) * len(background)), len(background))
    blocks = _blocks(len(donor), len(row))
    worth = [function(np.where(kept[coalition[b]], row, background[donor[b]])) for b in blocks]
    others = inside.sum(axis=1, keepdims=True) - inside
    weights = np.where(inside, 1, -1) / (count * scipy.special.comb(count - 1, others))
    by_donor = np.concatenate(worth, dtype=float).reshape(len(inside), len(background), -1)
    return weights.T @ by_donor.mean(axis=1)


def _walk(
    function: Function,
    rows: np.ndarray,
    donors: np.ndarray,
    at_donors: np.ndarray,
    joins_at: np.ndarray,
    steps: int,
) -> np.ndarray:
    """What each step gains on the way from each donor to each row: (rows, donors, steps, outputs).

    `joins_at` (rows, donors, columns) is the step at which a column takes the row's cell.
    """
    own, theirs = rows[:, None], donors[None]
    differs = (own != theirs) & ~(np.isnan(own) & np.isnan(theirs)) & (joins_at < steps)
    # Place 0 of a walk is its donor. A step that changes no cell is not evaluated.
    changes = np.zeros((*differs.shape[:2], steps + 1), dtype=bool)
    changes[*np.nonzero(differs)[:2], joins_at[differs] + 1] = True
    worth = np.zeros((*changes.shape, at_donors.shape[1]))
    worth[:, :, 0] = at_donors
    wanted = np.argwhere(changes)
    for block in _blocks(len(wanted), rows.shape[1]):
        row, donor, place = wanted[block].T
        mixed = np.where(joins_at[row, donor] < place[:, None], rows[row], donors[donor])
        worth[row, donor, place] = function(mixed)
    latest = np.maximum.accumulate(changes * np.arange(steps + 1), axis=2)
    return np.diff(np.take_along_axis(worth, latest[..., None], axis=2), axis=2)


def _blocks(rows: int, columns: int) -> list[slice]:
    size = max(1, _CELLS_AT_ONCE // columns)
    return [slice(start, start + size) for start in range(0, rows, size)]


def background_rows(model: Any, problem: Problem, seed: int) -> np.ndarray:
    """Codes of training rows, spread evenly from low to high predictions."""
    pool = problem.codes[sample_rows(problem.split.train, _POOL_ROWS, seed)]
    return spread_rows(model.outputs, pool, len(model.features.columns))


def tabnet_shap(
    model: Any,
    codes: np.ndarray,
    background: np.ndarray,
    *,
    evaluations: int = _EVALUATIONS_FOR_ONE_ROW,
    seed: int = 0,
) -> ShapValues:
    """Explain any rows of codes, including edited ones, against `background_rows`."""
    return shapley_values(
        model.outputs,
        codes,
        background,
        evaluations=evaluations,
        columns=np.array(model.features.columns),
        seed=seed,
    )


def leading_values(
    model: Any,
    codes: np.ndarray,
    background: np.ndarray,
    explained: np.ndarray,
    report: Callable[[float], None] = lambda fraction: None,
) -> tuple[np.ndarray, np.ndarray]:
    """For many rows: a few columns of each and their values for its `explained` output.

    Only the columns that TabNet's masks point to join one by one, and the others together, so a
    wide table takes no more evaluations than a narrow one. Both results are (rows, players).
    """
    donors, count = _affordable_game(model, background)
    at_donors, order = model.outputs(donors), _orders(len(donors), count + 1)
    width = len(donors) * (count + 1) * max(codes.shape[1], at_donors.shape[1])
    columns, values = np.zeros((len(codes), count), dtype=int), np.zeros((len(codes), count))
    for block in _blocks(len(codes), max(width // 2, _CELLS_AT_ONCE // _MOST_ROWS_AT_ONCE)):
        report(block.start / len(codes))
        rows, each = codes[block], np.arange(len(codes[block]))
        columns[block] = _players(model, rows, donors, count)
        player_of = np.full(rows.shape, count)
        player_of[each[:, None], columns[block]] = np.arange(count)
        joins_at = order[:, player_of].swapaxes(0, 1)
        gains = _walk(model.outputs, rows, donors, at_donors, joins_at, count + 1)
        own = gains[each, :, :, explained[block]]
        values[block] = np.take_along_axis(own, order[None, :, :count], axis=2).mean(axis=1)
    return columns, values


def _affordable_game(model: Any, background: np.ndarray) -> tuple[np.ndarray, int]:
    """The row that each walk starts from, and how many columns play.

    A large network first loses players: leaving out background rows does more harm.
    """
    evaluations = _WORK_A_ROW // sum(weights.numel() for weights in model.network.parameters())
    rows = len(background)
    players = int(np.clip(evaluations // rows, _FEWEST_PLAYERS, _MOST_PLAYERS))
    players = min(players, len(model.features.columns))
    walks = max(evaluations // players, _FEWEST_WALKS)
    walks = 2 * rows if walks >= 2 * rows else min(walks, rows)
    return background[((np.arange(walks) + 0.5) * rows / walks).astype(int)], players


def _players(model: Any, codes: np.ndarray, background: np.ndarray, count: int) -> np.ndarray:
    """A column can matter because this row attends to it, or because the background rows do."""
    seen = np.array(model.features.columns)
    if len(seen) <= count:
        return np.tile(seen, (len(codes), 1))
    masks = model.aggregate(np.vstack([background, codes]))[:, seen]
    theirs, own = masks[: len(background)], masks[len(background) :]
    differs = codes[:, None, seen] != background[None, :, seen]
    promise = (differs * (own[:, None] + theirs[None])).sum(axis=1)
    return seen[np.sort(np.argsort(-promise, axis=1, kind="stable")[:, :count], axis=1)]


def _orders(walks: int, players: int) -> np.ndarray:
    """The same for every row, so that no row's reasons depend on the others in its file.

    Every second walk reverses the one before, whose donor has a similar prediction.
    """
    orders = np.random.default_rng(0).random((walks, players)).argsort(axis=1)
    orders[1::2] = players - 1 - orders[: walks - 1 : 2]
    return orders


def explain_with_shap(estimator: Any, X: Any, background: Any = None) -> Any:
    """Classes come on the last axis, in probabilities. A row gets the same values in any batch."""
    import shap

    codes, model = estimator._codes(X), estimator.model_
    pool = likely_rows(model) if background is None else estimator._codes(background)
    if not (len(codes) and len(pool)):
        raise TabNetLensError("SHAP values need at least one row, in X and in any background.")
    pool = pool[:: -(-len(pool) // _POOL_ROWS)]
    players = np.array(model.features.columns)
    donors, parts = spread_rows(model.outputs, pool, len(players)), []
    with progress_bar("SHAP values") as show:
        for index, row in enumerate(codes):
            show(index / len(codes))
            options = {"evaluations": _EVALUATIONS_A_ROW, "seed": zlib.crc32(row.tobytes())}
            parts.append(
                shapley_values(model.outputs, row[None], donors, columns=players, **options)
            )
    values = np.concatenate([part.values for part in parts])
    base = np.tile(parts[0].base, (len(codes), 1))
    return shap.Explanation(
        values if model.classes else values[:, :, 0],
        base if model.classes else base[:, 0],
        data=_cells(estimator._table(X), model.encoder.names),
        feature_names=model.encoder.names,
        output_names=[str(label) for label in model.classes] or None,
    )


def likely_rows(model: Any) -> np.ndarray:
    """Codes in which each column is spread as in training, since a model keeps no rows."""
    rng = np.random.default_rng(0)
    codes = np.full((_POOL_ROWS, len(model.encoder.names)), np.nan, dtype=np.float32)
    most = max(sum(counts) for counts in model.features.slot_counts)
    for column, axis in zip(model.features.columns, model.features.axes, strict=True):
        codes[:, column] = _draw(axis, most, rng)
    return codes


def _draw(axis: Axis, rows: int, rng: np.random.Generator) -> np.ndarray:
    """`rows` is the count of the fullest column: what another lacks of it was blank."""
    if isinstance(axis, LevelAxis):
        values = np.flatnonzero(axis.slots)[np.argsort([slot for slot in axis.slots if slot])]
    elif isinstance(axis, KnotAxis):
        values = np.array(axis.knots)
    else:
        return axis.value_at(rng.normal(size=_POOL_ROWS))
    counts = np.array([*axis.counts[: len(values)], rows - sum(axis.counts)]) + 1e-9
    return rng.choice([*values, np.nan], _POOL_ROWS, p=counts / counts.sum())


def _cells(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Numbers if all columns hold numbers; else objects, with dates as text, as shap can draw."""
    table = table.rename(columns=str)[names]
    if all(map(pd.api.types.is_numeric_dtype, table.dtypes)):
        return table.to_numpy(dtype=float, na_value=np.nan)
    times = table.select_dtypes(["datetime", "datetimetz", "timedelta"]).astype(str)
    table = table.assign(**times).astype(object)
    return table.where(table.notna(), np.nan).to_numpy()
