"""Why a prediction for a new row cannot be trusted: the cells unlike any that the model learned."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabnet_core.data.columns import Cause
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.words import counted

# A column matters from this share of the importance, or from half of an even share if that is less.
_LEAST_IMPORTANCE = 0.02
_LEAST_ROWS = 0.1  # the share that a lesser column must put in doubt; among many, some cell is odd
_BY_CHANCE = 0.3, 4  # the share and the rows that may leave the range of one in a thousand
_MOST_NAMED = 3
_IN_SENTENCE = {
    Cause.BLANK: "blanks where training had values",
    Cause.UNSEEN: "levels that training never saw",
    Cause.ABOVE: "values above the training range",
    Cause.BELOW: "values below the training range",
    Cause.LARGER: "values far larger than in training, as if in another unit",
    Cause.SMALLER: "values far smaller than in training, as if in another unit",
}


class CellDoubt(NamedTuple):
    column: str
    cause: Cause
    rows: np.ndarray  # a mask


@dataclass(frozen=True, eq=False)
class RowCautions:
    size: int
    doubts: list[CellDoubt]  # the most important column first

    @property
    def marked(self) -> np.ndarray:
        """Whether each row has a caution."""
        return np.logical_or.reduce([np.zeros(self.size, bool), *(d.rows for d in self.doubts)])

    @property
    def texts(self) -> np.ndarray:
        """Each row's caution, such as `area is above its range in training`, or else ""."""
        texts, counts = np.full(self.size, "", dtype=object), np.zeros(self.size, dtype=int)
        for column, cause, rows in self.doubts:
            counts += rows
            texts[rows & (counts <= _MOST_NAMED)] += f"{column} {cause}; "
        for row in np.flatnonzero(counts):
            more = counts[row] - _MOST_NAMED
            texts[row] = f"{texts[row]}and {more:,} more" if more > 0 else texts[row][:-2]
        return texts

    @property
    def sentence(self) -> str:
        """For all the rows together. Empty if none has a caution."""
        if not self.doubts:
            return ""
        widest = sorted(self.doubts, key=lambda doubt: -doubt.rows.sum())
        causes = [
            f"{_IN_SENTENCE[cause]} ({counted(rows.sum(), 'row')} in {column!r})"
            for column, cause, rows in widest[:_MOST_NAMED]
        ]
        causes += [f"and {len(widest) - len(causes):,} more"] * (len(widest) > len(causes))
        marked, rows = self.marked.sum(), counted(self.size, "row")
        which = f"{marked:,} of {rows}" if marked < self.size else f"any of the {rows}"
        start = f"predictions for {which}" if self.size > 1 else "prediction for this row"
        return f"Do not rely on the {start}: {'; '.join(causes)}."


def find_cautions(
    model: Any, X: pd.DataFrame, codes: np.ndarray, encoder: TableEncoder | None = None
) -> RowCautions:
    """For a fitted network, new rows and their codes. Pass a whole file: units show only in many.

    `encoder` stands in for the model's own, if that was saved without its training ranges.
    """
    encoder, used = encoder or model.encoder, np.array(model.features.columns)
    importances = getattr(model, "feature_importances", ())
    shares = importances[used] if len(importances) else np.full(len(used), 1 / len(used))
    cells, doubts = encoder.matched(X), []
    # Under `max_columns`, a cell that its row's steps left closed has no say.
    opened = None if getattr(model, "ends_with_ensemble", True) else model.aggregate(codes) > 0
    for place in np.argsort(-shares, kind="stable"):
        if shares[place] < min(_LEAST_IMPORTANCE, 0.5 / len(used)):
            break
        column = encoder.columns[used[place]]
        found = column.doubts(cells[used[place]], codes[:, used[place]])
        if not hasattr(model, "outputs"):  # a pretrainer is there to fill blanks
            found.pop(Cause.BLANK, None)
        if opened is not None:
            found = {cause: rows & opened[:, used[place]] for cause, rows in found.items()}
        for cause, rows in found.items():
            share, count = _BY_CHANCE if cause in (Cause.ABOVE, Cause.BELOW) else (_LEAST_ROWS, 0)
            if rows.sum() > max(share * len(rows), count) * (shares[place] < _LEAST_IMPORTANCE):
                doubts.append(CellDoubt(column.name, cause, rows))
    return RowCautions(len(codes), doubts)
