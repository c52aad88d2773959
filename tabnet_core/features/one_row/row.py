"""A row's cells and codes, and edits to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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

_ORDINARY_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Row:
    number: int | None  # its position in the table; None for one that the user types in
    coders: dict[str, ColumnCoder]  # the model's inputs, in its order
    cells: dict[str, Any]  # every column of the table
    codes: np.ndarray  # (1, inputs)
    reading: Mapping[str, Any]  # how the table was read, which gives the units
    edits: Edits = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        number: int | None,
        encoder: TableEncoder,
        reading: Mapping[str, Any],
    ) -> Self:
        one = _ordinary(table, encoder) if number is None else table.iloc[[number]]
        coders = {coder.name: coder for coder in encoder.columns}
        return cls(number, coders, one.to_dict("records")[0], encoder.transform(one), reading)

    def unit(self, name: str) -> str:
        return column_unit(self.reading, name)

    def titled(self, name: str) -> str:
        return with_unit(self.reading, name)

    def text(self, name: str, digits: int = 6) -> str:
        return self.with_unit(name, self.cells[name], digits)

    def with_unit(self, name: str, cell: Any, digits: int) -> str:
        text = cell_text(cell, digits)
        return text if pd.isna(cell) else f"{text} {self.unit(name)}".rstrip()

    def code(self, name: str) -> float:
        """NaN for a blank, or a level that training never saw. Finer than `codes`."""
        return self.coders[name].encode(pd.Series([self.cells[name]]))[0]

    def editable(self, name: str) -> str | float | datetime | None:
        """A cell as a widget holds it."""
        coder, code = self.coders[name], self.code(name)
        if np.isnan(code):
            return None
        cell = coder.decode(np.array([code]))[0]
        if coder.kind == "category":
            return level_key(cell)
        return cell.to_pydatetime() if coder.kind == "date" else float(cell)

    def edited(self, edits: Edits) -> Self:
        if unknown := [name for name in edits if name not in self.coders]:
            raise TabNetLensError(
                f"The model has no input named {unknown[0]!r}, so it has no edit."
            )
        cells = {name: _checked(self.coders[name], value) for name, value in edits.items()}
        row = replace(self, cells=self.cells | cells, edits=edits)
        return replace(row, codes=self.varied({name: [row.code(name)] for name in edits}))

    def varied(self, changed: Mapping[str, Any]) -> np.ndarray:
        """Codes (rows, inputs) of copies of this row, with these codes (rows,) in some columns."""
        codes = np.repeat(self.codes, max(map(len, changed.values()), default=1), axis=0)
        for name, values in changed.items():
            codes[:, list(self.coders).index(name)] = values
        return codes


def _ordinary(table: pd.DataFrame, encoder: TableEncoder) -> pd.DataFrame:
    """Each input's median or commonest level, and blanks elsewhere: a start for a new row."""
    some, cells = table.iloc[:: 1 + len(table) // _ORDINARY_ROWS], dict.fromkeys(table.columns)
    for coder in encoder.columns:
        codes = pd.Series(coder.encode(some[coder.name])).dropna()
        if len(codes):
            usual = codes.mode() if coder.kind == "category" else codes.quantile([0.5], "nearest")
            cells[coder.name] = coder.decode(usual.to_numpy())[0]
    return pd.DataFrame([cells])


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
