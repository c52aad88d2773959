"""What every kind of column offers."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from enum import StrEnum
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.cells import (
    Level,
    as_levels,
    cell_text,
    common_levels,
)
from tabnet_core.data.fixes import Fix, apply_fixes
from tabnet_core.data.parts import Part

Record = Mapping[str, Any]  # how a table was read: a run's `spec.reading`

MOST_GROUPS, BANDS = 20, 5
_RARELY = 0.01


class Cause(StrEnum):
    """Why a model has no ground for a cell. The words follow the column's name."""

    BLANK = "is blank, unlike in training"
    UNSEEN = "holds a value that training never saw"
    ABOVE = "is above its range in training"
    BELOW = "is below its range in training"
    LARGER = "is far larger than in training, as if in another unit"
    SMALLER = "is far smaller than in training, as if in another unit"


@dataclass(frozen=True, eq=False)
class Supervision:
    """The target of the training rows."""

    y: np.ndarray
    classes: int  # 0 for regression
    weights: np.ndarray | None = None
    units: np.ndarray | None = None  # labels of the rows that must share a fold


@dataclass(frozen=True)
class Column:
    """`column_of` makes one. Methods take cells in any form, and `read` them first."""

    kind: ClassVar[str]  # what to draw and edit it as: "number", "date", "category" or "text"
    is_ordered: ClassVar[bool] = False

    name: str
    _: KW_ONLY
    levels: list[Level] = field(default_factory=list)  # by code
    # Subtracted before the cast to float32, where that would merge values (timestamps, dates).
    offset: float = 0.0
    unused: bool = False  # excluded, or blank in training: whatever it holds is read as blank
    written: dict[str, Any] = field(default_factory=dict)  # the reader's `ColumnType`, if any
    fixes: list[dict[str, Any]] = field(default_factory=list)
    blank_share: float | None = None  # of the training cells; None if it is not known
    novel_share: float = 0.0  # of filled cells in new rows, how many are expected to be unseen

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        """Whether typed cells are of this kind."""
        raise NotImplementedError

    def fit(self, cells: pd.Series) -> Self:
        """With what it learns from training cells, of which some are filled."""
        return replace(self, blank_share=float(cells.isna().mean()))

    def learn(self, cells: pd.Series, target: Supervision) -> tuple[Self, np.ndarray | None]:
        """For a kind whose codes come from the target: also these rows' out-of-fold codes."""
        return self, None

    def read(self, cells: pd.Series) -> pd.Series:
        """The cells as the training table had them, from text or any other form."""
        typed = self._typed(cells)
        if not self.fixes:
            return typed
        return apply_fixes(typed.to_frame(self.name), map(Fix.from_json, self.fixes))[self.name]

    def _typed(self, cells: pd.Series) -> pd.Series:
        return cells

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Float64 codes, with NaN for blank, infinite and unseen cells."""
        return np.full(len(cells), np.nan) if self.unused else self._codes(cells)

    def _codes(self, cells: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def decode(self, codes: np.ndarray) -> pd.Series:
        """Codes back in the user's own units and levels."""
        raise NotImplementedError

    def parts(self, position: int, codes: np.ndarray) -> list[Part]:
        """The further inputs that models get from this column of a table's training codes."""
        return []

    def doubts(self, cells: pd.Series, codes: np.ndarray) -> dict[Cause, np.ndarray]:
        """Masks of the new cells that are unlike the training cells.

        What training had now and then is ordinary, unless these rows have far more of it.
        """
        if not (unknown := np.isnan(codes)).any():
            return {}
        unseen = unknown & self.read(cells).notna().to_numpy() & (not self.is_ordered)
        blank, found = unknown & ~unseen, {}
        usual = self.blank_share
        if usual is not None and (usual == 0 or is_more_than(blank, usual)):
            found[Cause.BLANK] = blank
        is_rare = self.novel_share < _RARELY
        if unseen.any() and (is_rare or is_more_than(unseen[~blank], self.novel_share)):
            found[Cause.UNSEEN] = unseen
        return found

    @property
    def unit(self) -> str:
        """What reading left off the numbers, such as "kmpl" or "€"."""
        return self.written.get("unit", "")

    @property
    def label(self) -> str:
        return name_and_unit(self.name, self.unit)

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        """A typed cell, for people."""
        return cell_text(cell, digits)

    def cuts(self, cells: pd.Series, intervals: int) -> list[Any]:
        """Rising round values with about equally many rows between. None where levels serve."""
        return []

    def bands(self, cells: pd.Series, count: int = BANDS) -> pd.Series:
        """Each row's band, as a categorical of labels, which show no one row's cell."""
        return common_levels(as_levels(self.read(cells)), MOST_GROUPS).set_axis(cells.index)

    def to_json(self) -> dict[str, Any]:
        """For a model file, so with no one row's cell."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        return {"kind": type(self).__name__.lower(), **own}


def is_more_than(marked: np.ndarray, usual: float) -> bool:
    """Whether far more rows are marked than a sample of the training rows would have."""
    if marked.all():
        return usual ** len(marked) < 0.001
    return bool(marked.mean() - usual > max(0.3, 3 * np.sqrt(usual * (1 - usual) / len(marked))))


def name_and_unit(name: str, unit: str) -> str:
    """`engine (CC)`, unless the name says its unit already."""
    is_said = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", name, re.IGNORECASE)
    return name if not unit or is_said else f"{name} ({unit})"


def content_of(cells: pd.Series) -> str:
    """pandas' word for what the cells hold, whether as objects, in NumPy or in Arrow."""
    if known := {"m": "timedelta", "f": "floating", "i": "integer"}.get(cells.dtype.kind):
        return known
    is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
    return types.infer_dtype(cells.dropna().head(1).tolist() if is_arrow else cells.dropna())


def is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind in "OU" and content_of(cells) == "string"


def can_read_text() -> bool:
    """The reader needs pyarrow, and a network must train without it."""
    return find_spec("pyarrow") is not None


def read_text(cells: pd.Series, written: Record) -> Any:
    from tabnet_core.data.reading.options import ColumnType
    from tabnet_core.data.reading.typed import read_series

    return read_series(cells, ColumnType(**written) if written else None)
