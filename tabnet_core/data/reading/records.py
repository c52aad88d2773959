"""Split delimited text with Arrow's parser, after mending the quotes that it would misread."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabnet_core.data.reading.text import as_one_cell

SPACES = " "
NO_SEPARATOR = "\x1f"  # for a file of one column
_LONGEST_ROW = 64 << 20
_BLANKS = ["", "NA", "?"]  # among floats
# A cell that starts with the quote Q. S is the separator, and I a character inside quotes.
_QUOTED = rb"(?<![^S\n]) *+(?:(?P<sound>QI*+Q) *(?![^S\n])"
_QUOTED += rb"|(?P<early>Q(?:(?!\n)I)*+Q[^S\n]*)|(?P<open>Q[^S\n]*))"


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]
    has_stray_quote: bool = False


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    has_escapes: bool = False

    def records(self, lines: list[str]) -> list[Record]:
        text, strays = self.mended("\n".join(lines).encode())
        records, line = [], 1
        for cells in self.rows(text):
            records.append(Record(line, cells, line in strays))
            line += 1 + "".join(cells).count("\n")
        return records

    def rows(self, mended: bytes) -> list[list[str]]:
        """Rows of any lengths. Arrow wants equal ones, so it is given one cell a line."""
        one_a_line = (
            (mended + b"\n").replace(b"\n", b"\0\n").replace(self.separator.encode(), b"\n")
        )
        (cells,) = self.columns(one_a_line, ["string"], lambda row: None)
        # The text holds neither \0 nor \r of its own.
        rows = "\r".join(cells.to_pylist()).removesuffix("\0").split("\0\r")
        rows = [row.replace("\0\n", "\0").replace("\n", self.separator) for row in rows]
        return [row.replace("\0", "\n").split("\r") for row in rows]

    def columns(
        self, mended: Any, types: list[str], take_odd: Callable[[Any], None] | None = None
    ) -> list[pa.Array]:
        """The rows with one cell a type. Another goes to `take_odd`, or raises `ArrowInvalid`."""
        named = {str(index): kind for index, kind in enumerate(types)}
        chunked = pyarrow.csv.read_csv(
            pa.py_buffer(mended),
            pyarrow.csv.ReadOptions(
                column_names=list(named),
                block_size=_LONGEST_ROW if take_odd else max(1 << 20, len(types) << 11),
                use_threads=not take_odd,  # threads lose count of the rows
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote,
                escape_char=self.has_escapes and "\\",
                newlines_in_values=bool(take_odd),  # slow, and Arrow raises if it was needed
                ignore_empty_lines=False,
                invalid_row_handler=take_odd and (lambda row: take_odd(row) or "skip"),
            ),
            pyarrow.csv.ConvertOptions(column_types=named, null_values=_BLANKS, check_utf8=False),
        ).columns
        return [chunked.pop(0).combine_chunks() for _ in types]  # popping frees the chunks

    def mended(self, text: bytes) -> tuple[bytes, dict[int, bool]]:
        """Text that any parser splits alike, and the lines with a stray quote: True if one stays.

        A quote that is never closed costs its own cell only. Left alone, it would take the lines
        after it into one cell, and lose those rows without a word.
        """
        quote, mark = self.quote.encode(), rb"\x%02x" % ord(self.separator)
        if self.separator == SPACES:
            spare = rb"(%b[^%b\n]*%b)|(?<![^\n ]) +| ++(?![^\n])" % (quote, quote, quote)
            text = re.sub(spare, lambda found: found[1] or b"", text[:].replace(b"\t", b" "))
        if self.has_escapes:
            # A backslash before anything but these is an ordinary character, as in C:\temp or \N.
            lone = rb"(\\[\\%b%b])|\\" % (quote, mark)
            text = re.sub(lone, lambda found: found[1] or b"\\\\", text)
        inside = rb"(?:[^Q\\]|QQ|\\.)" if self.has_escapes else rb"(?:[^Q]|QQ)"
        cell = rb"(?:Q%b*Q|[^Q%b\n]*)" % (inside, mark)
        sound = rb"\A(?:%b[%b\n])*%b\z" % (cell, mark, cell)
        sound = sound.replace(b"Q", quote)
        if text.find(quote) < 0 or pc.match_substring_regex(as_one_cell(text), sound).true_count:
            return text, {}
        shapes = _QUOTED.replace(b"I", inside).replace(b"Q", quote).replace(b"S", mark)
        return _mend_quotes(text[:], shapes, quote)


def _mend_quotes(text: bytes, pattern: bytes, quote: bytes) -> tuple[bytes, dict[int, bool]]:
    strays: dict[int, bool] = {}
    line, counted = 1, 0

    def mend(found: re.Match[bytes]) -> bytes:
        nonlocal line, counted
        if found["sound"]:
            return found["sound"]
        line, counted = line + text.count(b"\n", counted, found.start()), found.start()
        strays[line] = bool(found[0].count(quote) % 2)
        return found["early"] or quote + found["open"].replace(quote, 2 * quote) + quote

    return re.sub(pattern, mend, text), strays
