"""Split delimited text into records, one at a time, surviving stray quotes."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tabnet_core.data.reading import limits

SPACES = " "
NO_SEPARATOR = "\x1f"  # for a file of one column

# The module's default of 128 kB would refuse a cell that holds a whole document.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_UNPACKED_BYTES))


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]
    has_stray_quote: bool = False


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    has_escapes: bool = False

    def split(self, lines: Sequence[str], first_line: int = 1) -> Iterator[Record]:
        """Yield a record for every line, or for several where a quoted cell spans them.

        A quote that is never properly closed costs its own line only. Lenient parsers take the
        lines after it into one cell, and lose those rows without a word.
        """
        start = 0
        while start < len(lines):
            offset = start
            reader = self._reader(map(lines.__getitem__, range(offset, len(lines))), strict=True)
            try:
                for cells in reader:
                    yield Record(first_line + start, cells)
                    start = offset + reader.line_num
                return
            except csv.Error:
                yield Record(first_line + start, self._split_leniently(lines[start]), True)
                start += 1

    def _split_leniently(self, line: str) -> list[str]:
        cells = next(self._reader(iter([line]), strict=False), [""])
        if cells[-1].endswith("\n"):  # the quote is still open, so it is an ordinary character
            return next(self._reader(iter([line]), strict=False, quoted=False))
        return cells

    def _reader(self, lines: Iterator[str], *, strict: bool, quoted: bool = True) -> Any:
        if self.separator == SPACES:
            lines = (line.replace("\t", " ").strip() for line in lines)
        if self.has_escapes:
            # A backslash before anything but these is an ordinary character, as in C:\temp or \N.
            special = re.escape(f"\\{self.quote}{self.separator}")
            lone = re.compile(rf"(\\[{special}]|\\$)|\\")
            lines = (lone.sub(lambda match: match.group(1) or "\\\\", line) for line in lines)
        return csv.reader(
            (line + "\n" for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            escapechar="\\" if self.has_escapes else None,
            skipinitialspace=True,
            strict=strict,
        )
