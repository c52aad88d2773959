"""A text column as its distinct values, so that each is tidied and parsed only once."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.options import Kind
from tabnet_core.data.reading.result import Misfits, shorten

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


def change_non_ascii(values: pa.Array, change: Callable[[str], str]) -> pa.Array:
    is_odd = pc.invert(pc.string_is_ascii(values))
    changed = pa.array(map(change, values.filter(is_odd).to_pylist()), pa.string())
    return pc.replace_with_mask(values, is_odd, changed) if len(changed) else values


def _tidy(values: pa.Array) -> pa.Array:
    values = change_non_ascii(values, tidy_text)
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
