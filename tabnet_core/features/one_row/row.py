"""A row's cells and codes, and edits to them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import ColumnCoder, Level, TableEncoder, level_key, plain_level
from tabnet_core.data.units import column_unit, with_unit
from tabnet_core.errors import TabNetLensError
from tabnet_core.measures.cells import cell_text

# By column: a number, a level, a date in ISO form, or None for a blank. All of them fit in JSON.
Edits = Mapping[str, Level | None]

_MOST_LEVELS, _POINTS = 20, 60
_ORDINARY_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Row:
    coders: dict[str, ColumnCoder]  # the model's inputs, in its order
    cells: dict[str, Any]  # every column of the table
    codes: np.ndarray  # (1, inputs)
    reading: Mapping[str, Any]  # how the table was read, which gives the units

    @classmethod
    def of(
        cls, table: pd.DataFrame, number: int, encoder: TableEncoder, reading: Mapping[str, Any]
    ) -> Self:
        one = table.iloc[[number]]
        coders = {coder.name: coder for coder in encoder.columns}
        return cls(coders, one.to_dict("records")[0], encoder.transform(one), reading)

    @classmethod
    def ordinary(
        cls, table: pd.DataFrame, encoder: TableEncoder, reading: Mapping[str, Any]
    ) -> Self:
        """Each input's median or commonest level, and blanks elsewhere: a start for a new row."""
        some = table.iloc[:: 1 + len(table) // _ORDINARY_ROWS]
        cells: dict[str, Any] = dict.fromkeys(table.columns)
        for coder in encoder.columns:
            codes = pd.Series(coder.encode(some[coder.name])).dropna()
            if len(codes):
                usual = (
                    codes.mode() if coder.kind == "category" else codes.quantile([0.5], "nearest")
                )
                cells[coder.name] = coder.decode(usual.to_numpy())[0]
        return cls.of(pd.DataFrame([cells]), 0, encoder, reading)

    def unit(self, name: str) -> str:
        return column_unit(self.reading, name)

    def titled(self, name: str) -> str:
        return with_unit(self.reading, name)

    def text(self, name: str, digits: int = 6) -> str:
        return self.with_unit(name, self.cells[name], digits)

    def with_unit(self, name: str, cell: Any, digits: int) -> str:
        text = cell_text(cell, digits)
        return text if pd.isna(cell) else f"{text} {self.unit(name)}".rstrip()

    def editable(self, name: str) -> str | float | datetime | None:
        """A cell as a widget holds it: None for a blank, or a level that training never saw."""
        coder = self.coders[name]
        codes = coder.encode(pd.Series([self.cells[name]]))
        if np.isnan(codes[0]):
            return None
        cell = coder.decode(codes)[0]
        if coder.kind == "category":
            return level_key(cell)
        return cell.to_pydatetime() if coder.kind == "date" else float(cell)

    def edited(self, edits: Edits) -> Self:
        cells, codes = dict(self.cells), self.codes.copy()
        for name, value in edits.items():
            if name not in self.coders:
                raise TabNetLensError(f"The model has no input named {name!r}, so it has no edit.")
            cells[name] = _checked(self.coders[name], value)
            codes[0, self.position(name)] = self.coders[name].encode(pd.Series([cells[name]]))[0]
        return replace(self, cells=cells, codes=codes)

    def position(self, name: str) -> int:
        return list(self.coders).index(name)

    def varied(self, name: str, values: pd.Series) -> np.ndarray:
        """Codes (values, inputs) of this row with each of the values in one column."""
        codes = np.repeat(self.codes, len(values), axis=0)
        codes[:, self.position(name)] = self.coders[name].encode(values)
        return codes


def as_edit(cell: Any) -> Level | None:
    if cell is None:
        return None
    return cell.isoformat() if isinstance(cell, datetime) else plain_level(cell)


def _checked(coder: ColumnCoder, value: Level | None) -> Any:
    if value is None:
        return None
    try:
        if coder.kind == "category":
            return {level_key(level): level for level in coder.levels}[level_key(value)]
        if coder.kind == "date":
            return pd.to_datetime(str(value), format="ISO8601")
        if np.isfinite(number := float(value)):
            return number
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    wanted = "one of its training values" if coder.kind == "category" else f"a {coder.kind}"
    raise TabNetLensError(f"{coder.name!r} cannot be set to {value!r}. Give it {wanted}.")


def values_to_try(coder: ColumnCoder, cells: pd.Series, own: Any) -> pd.Series:
    """A column's commonest levels, or points across its range, with the row's own value."""
    cells = cells.dropna()
    if coder.kind == "category":
        levels = cells.value_counts().index[:_MOST_LEVELS].tolist()
        is_listed = not pd.isna(own) and own in levels
        return pd.Series(levels if is_listed else [*levels, own], dtype=object)
    codes = coder.encode(cells)
    codes = codes[np.isfinite(codes)]
    if not len(codes):
        return pd.Series([own])
    # Percentiles follow the data where it is dense, and even steps cover its tails.
    points = np.quantile(codes, np.linspace(0, 1, _POINTS), method="nearest")
    if len(np.unique(codes)) > _POINTS:
        points = np.append(points, np.linspace(codes.min(), codes.max(), _POINTS))
    own_code = coder.encode(pd.Series([own]))
    return coder.decode(np.unique(np.append(points, own_code[np.isfinite(own_code)])))
