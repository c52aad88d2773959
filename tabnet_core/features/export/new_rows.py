"""A file of new rows, read as the run's table was, and matched to its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import pandas as pd

from tabnet_core.data.reading.api import read
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Reading
from tabnet_core.data.reading.source import Source
from tabnet_core.data.review import read_like
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.runs.spec import RunSpec

_NO_RECORD: dict[str, Any] = {"types": {}, "blanks": None, "fixes": []}


@dataclass(frozen=True)
class NewRows:
    typed: pd.DataFrame  # with the training types and cell fixes: for the model
    given: pd.DataFrame  # as the user wrote them: for the output
    warnings: list[str]


def read_new_rows(source: Source, spec: RunSpec, overrides: Mapping[str, Any]) -> NewRows:
    """`overrides` are fields of `ReadOptions`, for the new file's own format."""
    record = _NO_RECORD | spec.reading
    reading = read_like(source, record, **overrides)
    if reading.table.empty:
        raise TabNetLensError("The file has no rows to predict. Add some below the header.")
    given = reading.table.copy(deep=False)
    if altered := _altered_columns(reading, record):
        as_text = dict.fromkeys(altered, ColumnType("category"))
        written = read(source, ReadOptions(**overrides, blanks=(), types=as_text)).table
        if written.index.equals(given.index):  # or cells could land in the wrong rows
            given[altered] = written[altered]
    has_row_names = not isinstance(given.index, pd.RangeIndex)
    return NewRows(
        reading.table.reset_index(drop=True),
        given.reset_index(drop=not has_row_names, names=free_name("row", given)),
        [note.text for note in reading.notes if note.is_warning],
    )


def _altered_columns(reading: Reading, record: Mapping[str, Any]) -> list[str]:
    """Those in which reading may have blanked, merged or stripped something."""
    fixed = {name for fix in record["fixes"] for name in fix["columns"]}
    changed = fixed.union(reading.misfits, reading.boolean_words, reading.with_units)
    return [
        name
        for name, read_as in reading.types.items()
        if name in changed or read_as.kind == "category"
    ]


def free_name(name: str, table: pd.DataFrame) -> str:
    while name in table.columns:
        name += "_"
    return name


def refuse_missing(missing: list[str], extra: list[str], remedy: str) -> TabNetLensError:
    by_key = {name.casefold(): name for name in extra}
    hints = [
        f" Is {name!r} the one called {by_key[close[0]]!r}?"
        for name in missing[:3]
        if (close := get_close_matches(name.casefold(), by_key, 1, 0.8))
    ]
    return TabNetLensError(
        f"The file lacks {quote_some(missing, 20)}, which the model uses.{''.join(hints)} {remedy}"
    )
