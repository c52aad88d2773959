"""Columns of text cells: their rows, names, distinct values, and words for blank, yes and no."""

import datetime
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.options import Kind
from tabnet_core.data.reading.result import FileFormat, Misfits, Note, RawTable, Record, shorten
from tabnet_core.errors import TabNetLensError, quote_some

JUDGED_COLUMNS = 120
_BATCH_CELLS = 500_000
_ROWS_FOR_THREADS = 20_000


def map_long(work: Callable[[Any], Any], parts: Iterable[Any], rows: int) -> list[Any]:
    """Parts of many rows go to several cores, since Arrow and NumPy let other threads run."""
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return list((map if rows < _ROWS_FOR_THREADS else pool.map)(work, parts))


def is_text(cells: pa.Array) -> bool:
    return isinstance(cells, pa.StringArray | pa.DictionaryArray)


def as_text(cells: pa.Array) -> pa.Array:
    return pc.ascii_trim_whitespace(cells.cast(pa.string()).fill_null(""))


@dataclass(frozen=True)
class Grid:
    """A grid that is made from another takes its columns over, so that only one is in memory."""

    columns: list[pa.Array]
    lines: np.ndarray
    widths: np.ndarray  # how many cells each row had in the file
    overflows: np.ndarray  # whether it had filled cells beyond the last column

    @classmethod
    def of(cls, records: Iterable[Record], width: int) -> "Grid":
        """Rows become Arrow text in batches, so that few Python strings live at once."""
        batches, facts, records = [pa.array([], pa.string())], [], iter(records)
        while batch := list(islice(records, _BATCH_CELLS // width + 1)):
            cells: list[str] = []
            for line, row, _ in batch:
                facts.append((line, len(row), any(map(str.strip, row[width:]))))
                cells += row if len(row) == width else (row + [""] * width)[:width]
            batches.append(pa.array(cells, pa.string()))
        flat = pa.concat_arrays(batches)
        lines, widths, overflows = np.array(facts, np.int64).reshape(-1, 3).T
        columns = [flat.take(np.arange(index, len(flat), width)) for index in range(width)]
        return cls(columns, lines, widths, overflows.astype(bool))

    @classmethod
    def of_columns(cls, columns: list[pa.Array], width: int) -> "Grid":
        rows = len(columns[0])
        overflows = np.zeros(rows, bool)
        for column in columns[width:]:
            overflows |= pc.not_equal(as_text(column), "").to_numpy(False)
        padding = [pa.repeat("", rows)] * (width - len(columns)) if width > len(columns) else []
        lines, widths = np.arange(1, rows + 1), np.full(rows, len(columns))
        return cls(columns[:width] + padding, lines, widths, overflows)

    def with_rows(self, other: "Grid") -> "Grid":
        """Put in the rows of `other`, whose lines count the rows of both from 1."""
        rows, added = len(self.lines), np.arange(len(other.lines))
        order = np.insert(np.arange(rows), other.lines - 1 - added, rows + added)
        return Grid(
            [pa.concat_arrays([self.columns.pop(0), more]).take(order) for more in other.columns],
            np.arange(1, len(order) + 1),
            np.append(self.widths, other.widths)[order],
            np.append(self.overflows, other.overflows)[order],
        )

    def without(self, is_dropped: np.ndarray) -> "Grid":
        if not is_dropped.any():
            return self
        is_kept, mask = ~is_dropped, pa.array(~is_dropped)
        columns = [self.columns.pop(0).filter(mask) for _ in range(len(self.columns))]
        return Grid(columns, self.lines[is_kept], self.widths[is_kept], self.overflows[is_kept])

    def records(self, start: int, stop: int) -> list[Record]:
        judged = self.columns[:JUDGED_COLUMNS]
        columns = [as_text(cells[start:stop]).to_pylist() for cells in judged]
        rows = zip(self.lines[start:stop], self.widths[start:stop], *columns, strict=True)
        return [Record(int(n), (cells + [""] * width)[:width]) for n, width, *cells in rows]

    def rows_equal_to(self, cells: list[str]) -> np.ndarray:
        """Mark the rows that hold just these cells. Most rows are ruled out by the first."""
        marks = ~self.overflows
        for column, cell in zip(self.columns, map(str.strip, cells), strict=False):
            if not is_text(column):
                marks &= column.is_null().to_numpy(False) & (cell == "")
            else:
                part = column if marks.all() else column.filter(marks)
                marks[marks.copy()] = pc.equal(as_text(part), cell).to_numpy(False)
            if not marks.any():
                break
        return marks


_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


def tidy_text(text: str) -> str:
    """Make text that looks the same be the same: one accent form, plain spaces, no padding."""
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def matches(labels: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(labels, pattern).to_numpy(zero_copy_only=False, writable=True)


def proven_way(readings: dict[Any, np.ndarray]) -> Any:
    """Of two ways to read the labels, the one that fewer fail; None if they tie."""
    fails = {way: pd.isna(values).sum() for way, values in readings.items()}
    return min(fails, key=fails.__getitem__) if len(set(fails.values())) > 1 else None


def first_doubt(readings: dict[Any, np.ndarray]) -> int | None:
    """The position of a label such as 1,234 or 03/04/2024, which has two different readings."""
    one, other = readings.values()
    return next(map(int, np.flatnonzero((one != other) & pd.notna(one) & pd.notna(other))), None)


def change_some(values: pa.Array, change: Callable[[str], str], marks: Any = None) -> pa.Array:
    """Only the marked values pass through Python: by default, those that are not ASCII."""
    is_odd = pc.invert(pc.string_is_ascii(values)) if marks is None else pa.array(marks)
    changed = pa.array(map(change, values.filter(is_odd).to_pylist()), pa.string())
    return pc.replace_with_mask(values, is_odd, changed) if len(changed) else values


def _tidy(values: pa.Array) -> pa.Array:
    values = change_some(values, tidy_text)
    if pc.any(pc.starts_with(values, '="')).as_py():  # how exports shield 007 from Excel
        values = pc.replace_substring_regex(values, '^="([^"]*)"$', r"\1")
    return pc.ascii_trim_whitespace(values)


@dataclass(frozen=True)
class Labels:
    values: pa.Array  # tidied; two may have become equal
    rows: np.ndarray  # each row's position in `values`, or -1 for a blank
    cells: pa.Array | None = None  # the column itself, while nothing in it has changed

    @classmethod
    def of(cls, cells: pa.Array) -> "Labels":
        encoded = cells if isinstance(cells, pa.DictionaryArray) else cells.dictionary_encode()
        indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        values = _tidy(encoded.dictionary)
        return cls(values, indices.to_numpy(), cells if values == encoded.dictionary else None)

    def without(self, is_blank: np.ndarray) -> "Labels":
        """The same column, with the marked values made blank."""
        moved = np.append(np.where(is_blank, -1, (~is_blank).cumsum() - 1), -1).astype(np.int32)
        return Labels(self.values.filter(~is_blank), moved[self.rows]) if is_blank.any() else self

    def counts(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.bincount(self.rows + 1, minlength=len(self.values) + 1)[1:]

    def share(self, marks: np.ndarray) -> float:
        """Of the filled cells, those whose values are marked."""
        return float(self.counts()[marks].sum() / max(self.counts().sum(), 1))

    def example(self, marks: np.ndarray, read: np.ndarray | None = None) -> str:
        """The first marked value, and what it was read as."""
        cell = repr(shorten(self.values[marks.argmax()].as_py(), 40))
        if read is None:
            return cell
        value = read[marks.argmax()]
        return f"{cell} is {str(value)[:10] if read.dtype.kind == 'M' else f'{value:,.7g}'}"

    def seem(self, test: Callable[[str], bool]) -> bool:
        """Whether enough values, from all over the column, pass the test for a type to be tried."""
        probe = self.values[:: len(self.values) // 200 + 1].to_pylist()
        return sum(map(test, probe)) >= 0.3 * len(probe)

    def spread(self, parsed: np.ndarray) -> np.ndarray:
        """One value a row from one a label, with NaN or NaT for blanks."""
        blank = np.array("nan" if parsed.dtype.kind == "f" else "NaT", parsed.dtype)
        return np.append(parsed, blank).take(self.rows)

    def misfits(self, kind: Kind, is_bad: np.ndarray, lines: np.ndarray | None) -> Misfits | None:
        """Describe the cells whose labels are marked in `is_bad`, if there are any."""
        if not is_bad.any() or not len(rows := np.flatnonzero(np.append(is_bad, False)[self.rows])):
            return None
        firsts = np.sort(rows[np.unique(self.rows[rows], return_index=True)[1]])[:5]
        cells = [shorten(self.values[self.rows[row]].as_py(), 40) for row in firsts]
        places = [f"row {row + 1}" if lines is None else f"line {lines[row]}" for row in firsts]
        shown = ", ".join(f"{cell!r} ({place})" for cell, place in zip(cells, places, strict=True))
        more = f"; {len(rows):,} in all" if len(rows) > len(cells) else ""
        return Misfits(kind, self.share(is_bad), shown + more)


# Blank in any column. Case matters: Na is sodium and Nan is a name.
USUAL_BLANKS = frozenset(
    {"", "NA", "N/A", "n/a", "N/a", "?", "-", "null", "NULL", "Null", "NaN", "nan", "<NA>", "\\N"}
    | {"#N/A", "#n/a", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
    | {"#SPILL!", "#CALC!"}
)
# Blank only among numbers, dates or yes/no values, in any case. Elsewhere they are labels.
AMONG_VALUES = frozenset(
    {word.lower() for word in USUAL_BLANKS}
    | {"none", "nil", "missing", "n.a.", "n.a", "nat", "(null)", "(blank)", "#nv", "-nan"}
    | {".", "..", "...", "--", "---", "–", "—", ":"}
)
_COUNTRY_CODES = (
    "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR "
    "BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ "
    "EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW "
    "GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY "
    "KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV "
    "MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA "
    "RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH "
    "TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW"
)
_REGION_CODES = "UK EL XK EU AN OC AP EMEA APAC APJ LATAM MEA MENA ANZ ROW ASIA EUR JPN OCE"
_PLACE_CODES = frozenset(f"{_COUNTRY_CODES} {_REGION_CODES}".split())
_NO_AND_YES = "no/yes false/true n/y f/t nein/ja falsch/wahr non/oui faux/vrai no/sí não/sim 否/是"
_PAIRS = [pair.split("/") for pair in _NO_AND_YES.split()]
ENGLISH_ANSWERS = {"no", "yes", "false", "true"}


def among(labels: pa.Array, words: Collection[str]) -> np.ndarray:
    return pc.is_in(labels, value_set=pa.array(list(words), pa.string())).to_numpy(False)


def blank_among_values(labels: pa.Array, blanks: tuple[str, ...] | None) -> np.ndarray:
    """Mark the blanks of a column of numbers, dates or yes/no values."""
    if blanks is not None:
        return among(labels, ("", *blanks))
    return among(pc.utf8_lower(labels), AMONG_VALUES)


def lookalike_labels(labels: pa.Array) -> set[str]:
    """The usual blanks that are labels in a column with these distinct values."""
    present = set(labels.to_pylist() if len(labels) <= 300 else ())
    others = present - USUAL_BLANKS
    are_places = others and len(others & _PLACE_CODES) >= 0.85 * len(others)
    kept = {"NA": are_places, "-": "+" in others, "?": "!" in others}
    return {word for word in kept if kept[word] and word in present}


def boolean_words(labels: pa.Array) -> tuple[str, str] | None:
    """The column's words for False and True, if its distinct values are nothing else."""
    if not 0 < len(labels) <= 24:
        return None
    spelling = {label.lower(): label for label in reversed(labels.to_pylist())}
    words, is_english = set(spelling), set(spelling) <= ENGLISH_ANSWERS | {"y", "n"}
    for no, yes in _PAIRS:
        # Lone letters are too often something else (F for female), so they need their partner.
        if words == {no, yes} or (is_english and words & {no, yes} & ENGLISH_ANSWERS):
            return spelling.get(no, no), spelling.get(yes, yes)
    return None


def parse_booleans(labels: pa.Array) -> np.ndarray:
    """1 for yes, 0 for no, NaN for anything else."""
    sides = [{f"{side}", f"{side}.0", *(pair[side] for pair in _PAIRS)} for side in (0, 1)]
    return np.select([among(pc.utf8_lower(labels), words) for words in sides], [0.0, 1.0], np.nan)


LONGEST_EXACT = 1e15
NO_ROWS = "The file has a header but no rows of data. Export it with its rows."


class Formatted(str):
    """A sheet's number as its format shows it, such as 00100 or 37.9%."""

    value: float
    number_format: str


def cell_text(value: Any) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, float) and abs(value) >= LONGEST_EXACT:
        return f"{value:.17e}"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def has_fraction(value: Any) -> bool:
    """Whether `cell_text` writes a decimal point that no locale chose."""
    is_percentage = isinstance(value, Formatted) and value.endswith("%")
    return is_percentage or (isinstance(value, float) and not value.is_integer())


def tidy_name(name: str) -> str:
    name = " ".join(tidy_text(name).split())
    return "" if re.fullmatch(r"Unnamed: \d+", name) else name  # pandas' blank


def unique_names(written: list[str]) -> list[str]:
    """Name blank columns by position and number repeats, keeping every name that is fine."""
    taken, names = set(written), dict[str, None]()
    numbers: dict[str, int] = {}
    for position, name in enumerate(written, 1):
        if not name or name in names:
            stem = name = name or f"column_{position}"
            while name in taken:
                numbers[stem] = numbers.get(stem, 1) + 1
                name = f"{stem}_{numbers[stem]}"
        taken.add(name)
        names[name] = None
    return list(names)


def named_cells(written: list[str], columns: list[pa.Array], found: FileFormat) -> RawTable:
    if not columns or not len(columns[0]):
        raise TabNetLensError(NO_ROWS)
    written = [tidy_name(name) for name in written]
    cells = RawTable(unique_names(written), columns, found)
    made = [name for name, old in zip(cells.names, written, strict=True) if name != old]
    if made and any(written):
        text = f"Blank or repeated column names became {quote_some(made)}."
        cells.notes.append(Note("names", text))
    return cells
