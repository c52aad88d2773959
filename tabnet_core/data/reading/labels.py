"""A text column as its distinct values, so that each is tidied and parsed only once."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.options import Kind
from tabnet_core.data.reading.result import Misfits, shorten

_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_PROBE_ROWS = 200


def tidy_text(text: str) -> str:
    """Make text that looks the same be the same: one accent form, plain spaces, no padding."""
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def is_text(column: pa.Array | np.ndarray) -> bool:
    return isinstance(column, pa.StringArray | pa.DictionaryArray)


def _tidy(values: pa.Array) -> pa.Array:
    is_odd = pc.invert(pc.string_is_ascii(values))
    if pc.any(is_odd).as_py():
        tidied = [tidy_text(text) for text in values.filter(is_odd).to_pylist()]
        values = pc.replace_with_mask(values, is_odd, pa.array(tidied, pa.string()))
    if pc.any(pc.starts_with(values, '="')).as_py():  # how exports shield 007 from Excel
        values = pc.replace_substring_regex(values, '^="([^"]*)"$', r"\1")
    return pc.ascii_trim_whitespace(values)


@dataclass(frozen=True)
class Labels:
    values: pa.Array  # tidied; two may have become equal
    rows: np.ndarray  # each row's position in `values`, or -1 for a blank

    @classmethod
    def of(cls, cells: pa.Array) -> "Labels":
        encoded = cells if isinstance(cells, pa.DictionaryArray) else cells.dictionary_encode()
        return cls(_tidy(encoded.dictionary), encoded.indices.to_numpy())

    def without(self, blank: pa.Array) -> "Labels":
        """The same column, with the marked values made blank."""
        is_kept = ~blank.to_numpy(zero_copy_only=False)
        if is_kept.all():
            return self
        moved = np.append(np.where(is_kept, is_kept.cumsum() - 1, -1), -1).astype(np.int32)
        return Labels(self.values.filter(is_kept), moved[self.rows])

    def probe(self) -> list[str]:
        """A few filled cells from all over the column."""
        spaced = self.rows[:: max(1, len(self.rows) // (10 * _PROBE_ROWS))]
        filled = spaced[spaced >= 0] if spaced.max() >= 0 else self.rows[self.rows >= 0]
        picked = filled[:: max(1, len(filled) // _PROBE_ROWS)]
        return self.values.take(np.unique(picked)).to_pylist()

    def spread(self, parsed: np.ndarray) -> np.ndarray:
        """One value a row from one a label, with NaN or NaT for blanks."""
        blank = np.array("nan" if parsed.dtype.kind == "f" else "NaT", parsed.dtype)
        return np.append(parsed, blank).take(self.rows)

    def text(self) -> pa.Array:
        rows = pa.array(self.rows, mask=self.rows < 0) if self.rows.min() < 0 else self.rows
        return pc.take(self.values.cast(pa.large_string()), rows, boundscheck=False)

    def misfits(self, kind: Kind, is_bad: np.ndarray, lines: np.ndarray | None) -> Misfits:
        """Describe the cells whose labels are marked in `is_bad`."""
        bad_rows = np.flatnonzero(np.append(is_bad, False)[self.rows])
        _, firsts = np.unique(self.rows[bad_rows], return_index=True)
        examples = tuple(
            (
                shorten(self.values[self.rows[row]].as_py(), 40),
                f"row {row + 1}" if lines is None else f"line {lines[row]}",
            )
            for row in np.sort(bad_rows[firsts])[:5]
        )
        return Misfits(kind, len(bad_rows), len(bad_rows) / int((self.rows >= 0).sum()), examples)
