"""Hiding cells of rows that a pretrained TabNet never saw, and marking its guesses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem

SETTINGS = {"n_members": 2}
# A number counts as close within this many standard deviations of its column.
CLOSE = 0.5


@dataclass(frozen=True)
class Filling:
    truth: pd.DataFrame
    guesses: pd.DataFrame  # like `truth`, with the hidden cells filled in
    hidden: np.ndarray  # booleans (rows, columns), as are the next two
    close: np.ndarray  # hidden, and the guess is the right level or a close number
    close_by_default: np.ndarray  # the same for the column's median or commonest level


def seen_and_unseen(table: pd.DataFrame, problem: Problem) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that the lesson's pretrainer learns from, and the test rows, shuffled."""
    unseen = table.iloc[problem.split.test]
    return table.drop(unseen.index), unseen.sample(frac=1, random_state=0)


def hide_cells(
    shape: tuple[int, int], share: float, flipped: Iterable[tuple[int, int]] = ()
) -> np.ndarray:
    """A larger share hides the same cells and more. `flipped` cells then change sides."""
    turn = np.random.default_rng(0).permutation(shape[0] * shape[1]).reshape(shape)
    hidden = turn < round(share * turn.size)
    for cell in flipped:
        hidden[cell] = not hidden[cell]
    return hidden


def fill_in(
    pretrainer: Any, seen: pd.DataFrame, unseen: pd.DataFrame, hidden: np.ndarray
) -> Filling:
    """`seen` holds the rows that the pretrainer learned from. `unseen` has no blanks."""
    guesses = pretrainer.impute(unseen.mask(hidden))
    numbers = seen.select_dtypes("number")
    typical = pd.DataFrame({**seen.mode().iloc[0], **numbers.median()}, unseen.index)

    def is_close(answers: pd.DataFrame) -> np.ndarray:
        near = (unseen[numbers.columns] - answers[numbers.columns]).abs() <= CLOSE * numbers.std()
        return hidden & (unseen.astype(object) == answers).assign(**near).to_numpy()

    return Filling(unseen, guesses, hidden, is_close(guesses), is_close(typical))
