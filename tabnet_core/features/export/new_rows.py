"""A file of new rows, read as the run's table was, and matched to its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import pandas as pd

from tabnet_core.data.reading.api import read_cells
from tabnet_core.data.reading.source import Source
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.review import fixed_like, options_like
from tabnet_core.data.series import frame_cells
from tabnet_core.data.written import as_written, number_columns
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.runs.spec import RunSpec


@dataclass(frozen=True)
class NewRows:
    typed: pd.DataFrame  # with the training types and cell fixes: for the model
    given: pd.DataFrame  # as the user wrote them: for the output
    warnings: list[str]
    numbers: Sequence[str] = ()  # the columns of `given` whose text is plain numbers


def read_new_rows(
    source: Source | pd.DataFrame, spec: RunSpec, overrides: Mapping[str, Any]
) -> NewRows:
    """`overrides` are fields of `ReadOptions`, for the new file's own format."""
    options = options_like(spec.reading, **overrides)
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise TabNetLensError("The table has no rows to predict. Pass at least one.")
        cells = frame_cells(source, options)
    else:
        cells = read_cells(source, options)
    reading = type_cells(cells, options)
    typed = fixed_like(reading.table.reset_index(drop=True), spec.reading)
    warnings = [note.text for note in reading.notes if note.is_warning]
    if isinstance(source, pd.DataFrame):
        return NewRows(typed, source.reset_index(drop=True), warnings)
    return NewRows(typed, as_written(cells), warnings, number_columns(cells, reading))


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
