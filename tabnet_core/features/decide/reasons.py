"""Each row's strongest reasons, in words: `contract = monthly, +18 points`.

A reason is a Shapley value in the same game as One row's waterfall, from far fewer walks. Only
the columns that the masks point to join one by one, so a wide table takes no more evaluations than
a narrow one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.measures.cells import cell_text

REASONS = 3

_FEWEST_PLAYERS, _MOST_PLAYERS, _FEWEST_WALKS = 6, 14, 8
# Evaluations times the network's weights, for one row: about 4 ms of one core.
_WORK_A_ROW = 32_000_000
_CELLS_AT_ONCE = 4_000_000
_FEWEST_POINTS = 0.05


def reasons_in_words(
    model: Any,
    cells: pd.DataFrame,
    codes: np.ndarray,
    background: np.ndarray,
    explained: np.ndarray,
    report: Callable[[float], None],
) -> pd.DataFrame:
    """`reason_1` to `reason_3`, largest first, for the output that `explained` gives each row.

    `cells` has the model's inputs in its order. A row with fewer reasons has blanks for the rest.
    """
    outputs = model.outputs(background).shape[1]
    donors, count = affordable_game(model, background)
    steps = len(donors) * (count + 1)
    size = int(np.clip(_CELLS_AT_ONCE // (steps * max(codes.shape[1], outputs)), 1, 250))
    texts: list[list[str | None]] = []
    for start in range(0, len(codes), size):
        report(start / len(codes))
        rows = slice(start, start + size)
        players, values = shapley_of_attended(model, codes[rows], donors, count, explained[rows])
        block = cells.iloc[rows].to_numpy(object)
        for row, columns, amounts in zip(block, players, values, strict=True):
            top = np.argsort(-np.abs(amounts), kind="stable")[:REASONS]
            named = zip(cells.columns[columns[top]], row[columns[top]], amounts[top], strict=True)
            texts.append([_reason(*reason, in_points=outputs > 1) for reason in named])
    found = pd.DataFrame(texts, dtype="str").reindex(columns=range(REASONS))
    return found.rename(columns=lambda place: f"reason_{place + 1}")


def affordable_game(model: Any, background: np.ndarray) -> tuple[np.ndarray, int]:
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


def shapley_of_attended(
    model: Any, codes: np.ndarray, background: np.ndarray, count: int, explained: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`count` columns of each row and their Shapley values, both (rows, count)."""
    players = _players(model, codes, background, count)
    rows = len(codes)
    donors, everyone = len(background), np.arange(rows)[:, None]
    # The columns that are no players join together, as one more.
    player_of = np.full(codes.shape, count)
    player_of[everyone, players] = np.arange(count)
    joins_at = _orders(donors, count + 1)  # (donors, players + 1)
    column_joins_at = joins_at[:, player_of].swapaxes(0, 1)  # (rows, donors, columns)
    own, theirs = codes[:, None], background[None]
    differs = (own != theirs) & ~(np.isnan(own) & np.isnan(theirs))
    # Place 0 of a walk is its donor. A step that changes no cell is not evaluated.
    changes = np.zeros((rows, donors, count + 2), bool)
    row, donor, _ = np.nonzero(differs)
    changes[row, donor, column_joins_at[differs] + 1] = True
    row, donor, place = np.nonzero(changes)
    mixed = np.where(column_joins_at[row, donor] < place[:, None], codes[row], background[donor])
    outputs = model.outputs(np.vstack([background, mixed]))
    worth = np.zeros(changes.shape)
    worth[:, :, 0] = outputs[:donors, explained].T
    worth[row, donor, place] = outputs[donors + np.arange(len(row)), explained[row]]
    latest = np.maximum.accumulate(changes * np.arange(count + 2), axis=2)
    gains = np.diff(np.take_along_axis(worth, latest, axis=2), axis=2)
    return players, np.take_along_axis(gains, joins_at[None, :, :count], axis=2).mean(axis=1)


def _players(model: Any, codes: np.ndarray, background: np.ndarray, count: int) -> np.ndarray:
    """A column can matter because this row attends to it, or because the background rows do."""
    seen = np.array(model.features.columns)
    if len(seen) <= count:
        return np.tile(seen, (len(codes), 1))
    masks = model.member_aggregates(np.vstack([background, codes])).mean(axis=0)[:, seen]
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


def _reason(name: str, cell: object, amount: float, *, in_points: bool) -> str | None:
    size = abs(amount) * (100 if in_points else 1)
    if size <= (_FEWEST_POINTS if in_points else 0):
        return None
    if in_points:
        points = f"{size:.0f}" if size >= 0.95 else f"{size:.1f}"
        moved = f"{points} point{'' if points == '1' else 's'}"
    else:
        rounded = float(f"{size:.3g}")
        moved = f"{rounded:,.0f}" if 100 <= rounded < 1e15 else f"{rounded:g}"
    return f"{name} = {cell_text(cell)}, {'+' if amount > 0 else '−'}{moved}"
