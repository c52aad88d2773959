"""The first lines of delimited text, which settle its dialect and its layout."""

import re
from dataclasses import dataclass

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.charsets import plain_line_ends
from tabnet_core.data.reading.dialect import detect_dialect
from tabnet_core.data.reading.layout import HEAD_LINES, Layout, find_layout
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.records import NO_SEPARATOR, SPACES, Dialect, Record
from tabnet_core.data.reading.result import FileFormat
from tabnet_core.errors import TabNetLensError

HEAD_BYTES = 1_000_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    dialect: Dialect
    records: list[Record]
    layout: Layout
    body_start: int  # the byte at which the rows of data begin

    @classmethod
    def of(cls, text: bytes, options: ReadOptions) -> "Head":
        starts = _line_starts(text, HEAD_LINES + (options.header_row or 0))
        lines, separator = split_lines(text[: starts[-1]]), options.separator
        if stated := _SEP_LINE.fullmatch(lines[0]):
            separator, lines[0] = separator or stated.group(1), ""
        _refuse_hopeless(lines, separator)
        dialect = detect_dialect(lines, text, separator)
        records = list(dialect.split(lines))
        records = _before_cut(records) if starts[-1] < len(text) else records
        layout = find_layout(records, options.header_row)
        return cls(dialect, records, layout, starts[min(layout.first_line, len(starts)) - 1])

    @property
    def is_standard(self) -> bool:
        """Whether the fast parsers of Arrow and pandas split this dialect as we do."""
        separator = self.dialect.separator
        return self.dialect == Dialect(separator) and separator != SPACES and separator.isascii()

    def format(self, encoding: str) -> FileFormat:
        separator = None if self.dialect.separator == NO_SEPARATOR else self.dialect.separator
        return FileFormat("Delimited text", encoding=encoding, separator=separator)


def split_lines(text: bytes) -> list[str]:
    return plain_line_ends(text).decode().removesuffix("\n").split("\n")


def _line_starts(text: bytes, count: int) -> list[int]:
    """Where the first lines start, then where they end. Very long lines make do with fewer."""
    starts = [0]
    while starts[-1] < len(text) and len(starts) <= count:
        if starts[-1] > HEAD_BYTES // 4 and len(starts) > count - HEAD_LINES + 20:
            break
        starts.append(text.find(b"\n", starts[-1]) + 1 or len(text))
    return starts


def _refuse_hopeless(lines: list[str], separator: str | None) -> None:
    for candidate in separator or ",;\t|":
        counts = sorted(line.count(candidate) for line in lines)
        limits.check_shape(0, counts[len(counts) // 2] + 1)
    if not any(line.strip(' \t,;|"') for line in lines):
        raise TabNetLensError(
            "The file is empty, or starts with nothing but separators. Export the table again."
        )


def _before_cut(head: list[Record]) -> list[Record]:
    """The head may end inside a quoted cell, whose lines would then pass for rows."""
    stray = [index for index, record in enumerate(head) if record.has_stray_quote]
    return head[: stray[-1]] if stray and stray[-1] > 3 else head
