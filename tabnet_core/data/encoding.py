"""Turn a table into one float matrix that every model reads: one column in, one column out."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.columns import (
    Column,
    Number,
    Record,
    Supervision,
    YesNo,
    column_from_json,
    column_of,
    column_spelled_by,
)
from tabnet_core.data.parts import Part
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.words import counted

_MOST_SPARSE_CELLS = 200_000_000


def as_frame(X: Any) -> pd.DataFrame:
    """Return `X` as a DataFrame whose column names are distinct as text."""
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "to_pandas"):
            return as_frame(X.to_pandas())
        X = _dense(X) if scipy.sparse.issparse(X) else X
        if np.ndim(X) != 2:
            raise TabNetLensError(
                f"X has {counted(np.ndim(X), 'dimension')}, but a table has 2. "
                "Reshape your data into rows and columns, or pass a DataFrame."
            )
        X = pd.DataFrame(X)
    names = pd.Index([str(name) for name in X.columns])
    if names.has_duplicates:
        repeated = list(names[names.duplicated()].unique())
        raise TabNetLensError(f"More than one column is named {quote_some(repeated)}. Rename them.")
    return X


def _dense(matrix: Any) -> np.ndarray:
    if np.prod(matrix.shape, dtype=float) > _MOST_SPARSE_CELLS:
        raise TabNetLensError(
            f"X is a sparse matrix of shape {matrix.shape}, too large to make dense. "
            "Keep fewer rows or columns, or reduce it first, as with TruncatedSVD."
        )
    return matrix.toarray()


def typed_table(X: Any) -> pd.DataFrame:
    """`X` with its text read as a file's would be. Not for runs, whose types the user has set."""
    frame = as_frame(X).copy(deep=False)
    for position in np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes]):
        cells = frame.iloc[:, position]
        frame.isetitem(position, column_spelled_by(cells).read(cells))
    return frame


def with_words(table: pd.DataFrame, reading: Record) -> pd.DataFrame:
    """A run's table with the file's own words in place of True and False. Its codes are alike."""
    table = table.copy(deep=False)
    for name, written in reading.get("types", {}).items():
        if written.get("words") and written["kind"] == "boolean" and name in table:
            table[name] = YesNo(name, written=written).read(table[name]).astype("str")
    return table


@dataclass(frozen=True)
class TableEncoder:
    """A table's columns, as fitted on its training rows. `encoder[name]` is one of them."""

    columns: list[Column]
    # By position, for the columns that learned from the target: the training rows' codes.
    held_out: dict[int, np.ndarray] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def fit(
        cls, X: pd.DataFrame, reading: Record | None = None, unused: Collection[str] = ()
    ) -> Self:
        """For a typed table. With its `reading`, new rows may come as the file spelled them."""
        return cls._of(X, lambda cells: column_of(cells, reading), unused)

    @classmethod
    def infer(cls, X: pd.DataFrame, unused: Collection[str] = ()) -> Self:
        """For a table as a caller has it, whose text may spell numbers or dates."""
        return cls._of(X, column_spelled_by, unused)

    @classmethod
    def _of(
        cls, X: pd.DataFrame, column: Callable[[pd.Series], Column], unused: Collection[str]
    ) -> Self:
        def own(name: str, cells: pd.Series) -> Column:
            return Number(name, unused=True) if name in unused else column(cells.rename(name))

        return cls([own(str(name), cells) for name, cells in X.items()])

    def learn(self, X: pd.DataFrame, target: Supervision) -> Self:
        """With what columns such as free text learn from the target of these training rows."""
        cells = self.matched(X)
        learned = [column.learn(cells[i], target) for i, column in enumerate(self.columns)]
        held_out = {i: codes for i, (_, codes) in enumerate(learned) if codes is not None}
        return type(self)([column for column, _ in learned], held_out)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def parts(self, codes: np.ndarray) -> list[Part]:
        """The inputs that every model gets beside these training codes."""
        return [part for i, column in enumerate(self.columns) for part in column.parts(i, codes)]

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.array([column.kind == "category" for column in self.columns], dtype=bool)

    def transform(self, X: pd.DataFrame, learned: np.ndarray | None = None) -> np.ndarray:
        """Float32 (rows, columns). Columns match by name, and extra ones are ignored.

        `learned` holds the positions of the rows that `learn` had. Their codes must not come from
        their own target, or a column of noise would look perfect.
        """
        codes = np.empty((len(X), len(self.columns)), dtype=np.float32)
        for index, cells in enumerate(self.matched(X)):
            if learned is not None and index in self.held_out:
                others = np.setdiff1d(np.arange(len(X)), learned)
                codes[learned, index] = self.held_out[index]
                codes[others, index] = self.columns[index].encode(cells.iloc[others])
            else:
                codes[:, index] = self.columns[index].encode(cells)
        return codes

    def decode(self, codes: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({c.name: c.decode(codes[:, i]) for i, c in enumerate(self.columns)})

    def count_unseen(self, X: pd.DataFrame, codes: np.ndarray) -> dict[str, int]:
        """For each column that has any, how many rows hold a level that `fit` never saw."""
        cells, unknown, counts = self.matched(X), np.isnan(codes).sum(axis=0), {}
        for i in np.flatnonzero(self.is_category * unknown):
            counts[self.names[i]] = int(unknown[i] - self.columns[i].read(cells[i]).isna().sum())
        return {name: count for name, count in counts.items() if count}

    def to_json(self) -> list[dict[str, Any]]:
        return [column.to_json() for column in self.columns]

    @classmethod
    def from_json(cls, columns: list[dict[str, Any]]) -> Self:
        return cls([column_from_json(column) for column in columns])

    def matched(self, X: pd.DataFrame) -> list[pd.Series]:
        given = {str(name): cells for name, cells in X.items()}
        if missing := [name for name in self.names if name not in given]:
            raise TabNetLensError(
                f"The table lacks {quote_some(missing)}, which the model was trained on. "
                "Add every such column; its cells may be blank."
            )
        return [given[name] for name in self.names]
