"""Turn a table into one float matrix that every model reads: one column in, one column out."""

import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.words import counted

Level = str | bool | int | float

_EPOCH = pd.Timestamp("1970-01-01")
_DAY = pd.Timedelta(days=1)
# Leaves room to add such values up without overflowing float32.
_LARGEST = 1e30
NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
# With fewer, a model learns each date's own effect well enough.
_MOST_DATES_AS_LEVELS = 20
_MOST_SPARSE_CELLS = 200_000_000
# A flag is the same flag as True, 1 or "true".
_FLAG_SPELLINGS = (("False", "0", "false", "FALSE"), ("True", "1", "true", "TRUE"))


def as_frame(X: Any) -> pd.DataFrame:
    """Return `X` as a DataFrame whose column names are distinct as text."""
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "to_pandas"):
            return as_frame(X.to_pandas())
        X = _dense(X) if sparse.issparse(X) else X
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


def with_dates(frame: pd.DataFrame) -> pd.DataFrame:
    """Text that spells many ISO dates, as dates. Not for runs, whose types the user has set."""
    frame = frame.copy(deep=False)
    for position in np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes]):
        if (dates := _spelled_dates(frame.iloc[:, position])) is not None:
            frame.isetitem(position, dates)
    return frame


def _dense(matrix: Any) -> np.ndarray:
    if np.prod(matrix.shape, dtype=float) > _MOST_SPARSE_CELLS:
        raise TabNetLensError(
            f"X is a sparse matrix of shape {matrix.shape}, too large to make dense. "
            "Keep fewer rows or columns, or reduce it first, as with TruncatedSVD."
        )
    return matrix.toarray()


def plain_level(value: object) -> Level:
    """A level as JSON can hold it."""
    if isinstance(value, np.bool_ | np.integer | np.floating):
        value = value.item()
    return value if isinstance(value, str | bool | int | float) else str(value)


def level_key(value: object) -> str:
    """What makes two cells the same level: 1, 1.0 and "1" are."""
    if type(value) is str:
        return value
    level = plain_level(value)
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


@dataclass(frozen=True)
class ColumnCoder:
    """How one column maps to numbers."""

    name: str
    kind: Literal["number", "date", "category"]
    levels: list[Level] = field(default_factory=list)
    # Subtracted before the cast to float32, where that would merge values (timestamps, dates).
    offset: float = 0.0
    unused: bool = False  # excluded, or blank in training: whatever it holds is read as blank

    @classmethod
    def fit(cls, name: str, cells: pd.Series) -> Self:
        kind = _kind_of(cells)
        if not cells.notna().any():
            return cls(name, kind, unused=True)
        if kind == "category":
            by_key = {level_key(value): plain_level(value) for value in cells.dropna().unique()}
            levels = sorted(by_key.values(), key=lambda level: (isinstance(level, str), level))
            return cls(name, kind, levels)
        values = cls(name, kind).encode(cells)
        values = values[~np.isnan(values)]
        crowded = values.size > 0 and (
            kind == "date" or abs(values.min()) > 1e4 * np.ptp(values) > 0
        )
        return cls(name, kind, offset=float(values.min()) if crowded else 0.0)

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Float64 codes, with NaN for blank, infinite and unseen cells."""
        if self.unused:
            return np.full(len(cells), np.nan)
        if self.kind == "category":
            _refuse_nested(cells)
            positions, found = pd.factorize(cells)
            code_of = self._code_of_level()
            keys = [level_key(value) for value in found.tolist()]
            if keys and cells.dtype.kind in "fiuM" and code_of.keys().isdisjoint(keys):
                code_of = self._code_of_reading()
            codes = [code_of.get(key, np.nan) for key in keys]
            return np.array([*codes, np.nan], dtype=float)[positions]  # a blank's position is -1
        values = self._days(cells) if self.kind == "date" else self._numbers(cells)
        return np.where(np.isinf(values), np.nan, values - self.offset).clip(-_LARGEST, _LARGEST)

    def decode(self, codes: np.ndarray) -> pd.Series:
        """Codes back in the user's own units and levels."""
        if self.kind == "category":
            levels = np.array([*self.levels, None], dtype=object)
            return pd.Series(levels[np.nan_to_num(codes, nan=-1).astype(int)], name=self.name)
        values = pd.Series(codes.astype(float) + self.offset, name=self.name)
        if self.kind == "date":
            return _EPOCH + pd.to_timedelta((values * 86_400).round(), unit="s")
        return values

    def _code_of_level(self) -> dict[str, int]:
        code_of = {level_key(level): code for code, level in enumerate(self.levels)}
        if all(any(key in spellings for spellings in _FLAG_SPELLINGS) for key in code_of):
            for spellings in _FLAG_SPELLINGS:
                if known := [key for key in spellings if key in code_of]:
                    code_of = dict.fromkeys(spellings, code_of[known[0]]) | code_of
        return code_of

    def _code_of_reading(self) -> dict[str, int]:
        """Levels such as "23.4 kmpl" by the number that `read_table` makes of them."""
        from tabnet_core.data.series import read_series

        values = read_series(pd.Series(self.levels))[0].dropna()
        return {level_key(value): code for code, value in values.items()}

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
            return np.asarray(cells, dtype=float)
        content = _content(cells)
        if content in ("timedelta", "time"):
            cells = _seconds(cells, content)
        elif not types.is_numeric_dtype(cells):
            parsed = pd.to_numeric(cells.astype(object), errors="coerce")
            cells = self._refuse_unparsed(cells, parsed)
        return cells.to_numpy(dtype=float, na_value=np.nan)

    def _days(self, cells: pd.Series) -> np.ndarray:
        if isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.to_timestamp()
        parsed = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
        dates = self._refuse_unparsed(cells, parsed).dt.tz_localize(None)
        return ((dates - _EPOCH) / _DAY).to_numpy(dtype=float, na_value=np.nan)

    def _refuse_unparsed(self, cells: pd.Series, parsed: pd.Series) -> pd.Series:
        failed = cells[parsed.isna().to_numpy() & cells.notna().to_numpy()]
        offenders = [text for text in failed.astype(str).unique() if text.strip()]
        if offenders:
            raise TabNetLensError(
                f"Column {self.name!r} held {self.kind}s in training, but here it holds "
                f"{quote_some(offenders)}. Correct those cells or leave them blank."
            )
        return parsed


def _kind_of(cells: pd.Series) -> Literal["number", "date", "category"]:
    if types.is_complex_dtype(cells):
        raise TabNetLensError(
            f"Complex data not supported: split column {cells.name!r} into real-valued ones."
        )
    if types.is_bool_dtype(cells) or isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    if types.is_numeric_dtype(cells):
        return "number"
    content = _content(cells)
    if content in ("date", "datetime", "datetime64", "period"):
        return "date"
    _refuse_nested(cells)
    return "number" if content in (*NUMBER_OBJECTS, "timedelta", "time") else "category"


def _content(cells: pd.Series) -> str:
    """pandas' word for what the cells hold, whether as objects, in NumPy or in Arrow."""
    if cells.dtype.kind == "m":
        return "timedelta"
    is_arrow = isinstance(cells.dtype, pd.ArrowDtype)
    return types.infer_dtype(cells.dropna().head(1).tolist() if is_arrow else cells.dropna())


def _seconds(cells: pd.Series, content: str) -> pd.Series:
    """A duration's length, or the time since midnight."""
    if content == "timedelta":
        return pd.to_timedelta(cells).dt.total_seconds()
    return cells.astype(object).map(
        lambda t: 3600 * t.hour + 60 * t.minute + t.second + t.microsecond / 1e6, na_action="ignore"
    )


def _spelled_dates(cells: pd.Series) -> pd.Series | None:
    if _content(cells) != "string":
        return None
    texts = cells.dropna().unique()
    if len(texts) <= _MOST_DATES_AS_LEVELS or not all(map(_ISO_DATE.fullmatch, texts)):
        return None
    dates = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
    return dates.dt.tz_localize(None) if dates.count() == cells.count() else None


def _refuse_nested(cells: pd.Series) -> None:
    is_mixed = cells.dtype.kind == "O" and _content(cells).startswith("mixed")
    if is_mixed and not all(map(types.is_hashable, cells.tolist())):
        raise TabNetLensError(
            f"Column {cells.name!r} holds lists or dictionaries. "
            "Spread it over columns of single values, or leave it out."
        )


@dataclass(frozen=True)
class TableEncoder:
    """Numbers stay numbers, dates become days, durations and times seconds, and the rest codes.

    The dtype decides. Blank cells, infinities and levels unseen in `fit` become NaN.
    """

    columns: list[ColumnCoder]

    @classmethod
    def fit(cls, X: pd.DataFrame, unused: Collection[str] = ()) -> Self:
        def coder(name: str, cells: pd.Series) -> ColumnCoder:
            if name in unused:
                return ColumnCoder(name, "number", unused=True)
            return ColumnCoder.fit(name, cells)

        return cls([coder(str(name), cells) for name, cells in X.items()])

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_category(self) -> np.ndarray:
        return np.array([column.kind == "category" for column in self.columns], dtype=bool)

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Float32 (rows, columns). Columns match by name, and extra ones are ignored."""
        codes = np.empty((len(X), len(self.columns)), dtype=np.float32)
        for index, cells in enumerate(self._matched(X)):
            codes[:, index] = self.columns[index].encode(cells)
        return codes

    def decode(self, codes: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {column.name: column.decode(codes[:, i]) for i, column in enumerate(self.columns)}
        )

    def count_unseen(self, X: pd.DataFrame, codes: np.ndarray) -> dict[str, int]:
        """For each column that has any, how many rows hold a level that `fit` never saw."""
        suspects = np.flatnonzero(self.is_category & np.isnan(codes).any(axis=0))
        matched = self._matched(X) if len(suspects) else []
        counts = {
            self.columns[i].name: int(np.isnan(codes[:, i]).sum() - matched[i].isna().sum())
            for i in suspects
        }
        return {name: count for name, count in counts.items() if count}

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(column) for column in self.columns]

    @classmethod
    def from_json(cls, columns: list[dict[str, Any]]) -> Self:
        return cls([ColumnCoder(**column) for column in columns])

    def _matched(self, X: pd.DataFrame) -> list[pd.Series]:
        given = {str(name): cells for name, cells in X.items()}
        if missing := [name for name in self.names if name not in given]:
            raise TabNetLensError(
                f"The table lacks {quote_some(missing)}, which the model was trained on. "
                "Add every such column; its cells may be blank."
            )
        return [given[name] for name in self.names]
