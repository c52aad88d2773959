"""The separator, quote and escapes of delimited text: how they split it, and which a file has."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabnet_core.data.reading.grid import map_long
from tabnet_core.data.reading.numbers import looks_numeric
from tabnet_core.data.reading.result import Record
from tabnet_core.data.reading.text import as_one_cell

SPACES = " "
NO_SEPARATOR = "\x1f"  # for a file of one column
_LONGEST_ROW = 64 << 20
_BLANKS = ["", "NA", "?"]  # among numbers
# A cell that starts with the quote Q. S is the separator, and I a character inside quotes.
_QUOTED = rb"(?<![^S\n]) *+(?:(?P<sound>QI*+Q) *(?![^S\n])"
_QUOTED += rb"|(?P<early>Q(?:(?!\n)I)*+Q[^S\n]*)|(?P<open>Q[^S\n]*))"
_SEPARATORS = ("\t", ";", ",", "|", SPACES)  # in order of preference among equals
_SAMPLE_RECORDS, _SAMPLE_CELLS = 100, 30
# What a wrong separator leaves in a cell: the right one, or numbers side by side.
_UNSPLIT = re.compile(r"[\t;|]|,(?! )|^[-+\d.,]+ +[-+\d.,]+( |$)")
_COMMENT = re.compile(r"#[# ]|```")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'  # empty if the text has none, which Arrow parses faster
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
        marked = (mended + b"\n").replace(b"\n", b"\0\n")
        one_a_line = marked.replace(self.separator.encode(), b"\n")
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
                quote_char=self.quote or False,
                escape_char=self.has_escapes and "\\",
                newlines_in_values=bool(take_odd),  # slow, and Arrow raises if it was needed
                ignore_empty_lines=False,
                invalid_row_handler=take_odd and (lambda row: take_odd(row) or "skip"),
            ),
            pyarrow.csv.ConvertOptions(column_types=named, null_values=_BLANKS, check_utf8=False),
        ).columns
        popped = (chunked.pop(0) for _ in types)  # which frees the chunks
        return map_long(pa.ChunkedArray.combine_chunks, popped, len(chunked[0]))

    def mended(self, text: bytes) -> tuple[bytes, dict[int, bool]]:
        """Text that any parser splits alike, and the lines with a stray quote: True if one stays.

        A quote that is never closed costs its own cell only. Left alone, it would take the lines
        after it into one cell, and lose those rows without a word.
        """
        quote, mark = self.quote.encode(), rb"\x%02x" % ord(self.separator)
        if self.separator == SPACES:
            spare = rb"(Q[^Q\n]*Q)|(?<![^\n ]) +| ++(?![^\n])".replace(b"Q", quote or b'"')
            text = re.sub(spare, lambda found: found[1] or b"", text[:].replace(b"\t", b" "))
        if self.has_escapes:
            # A backslash before anything but these is an ordinary character, as in C:\temp or \N.
            lone = rb"(\\[\\%b%b])|\\" % (quote, mark)
            text = re.sub(lone, lambda found: found[1] or b"\\\\", text)
        inside = rb"(?:[^Q\\]|QQ|\\.)" if self.has_escapes else rb"(?:[^Q]|QQ)"
        cell = rb"(?:Q%b*Q|[^Q%b\n]*)" % (inside, mark)
        sound = (rb"\A(?:%b[%b\n])*%b\z" % (cell, mark, cell)).replace(b"Q", quote)

        def is_sound(part: Any) -> int:
            return pc.match_substring_regex(as_one_cell(part), sound).true_count

        middle = text.find(b"\n", len(text) // 2) + 1  # for two cores; it may fall inside a cell
        halves = memoryview(text)[:middle], memoryview(text)[middle:]
        if not quote or all(map_long(is_sound, halves, len(text) // 100)) or is_sound(text):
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


def detect_dialect(head: list[str], text: bytes, separator: str | None) -> Dialect:
    """`head` holds the first lines of `text`, which is searched whole for escapes."""
    lines = [line for line in head if not _COMMENT.match(line)] or head
    candidates = separator or [s for s in _SEPARATORS if any(s in line for line in lines)]
    fits = {} if separator else {Dialect(NO_SEPARATOR): 0.2}
    for dialect in (Dialect(candidate, _quote(lines, candidate)) for candidate in candidates):
        fits[dialect] = _fit(dialect, _sample(dialect, lines))
    best = max(fits, key=fits.__getitem__)
    has_escapes = text.find(b"\\") >= 0 and _needs_escapes(best, text, _sample(best, lines))
    return Dialect(best.separator, best.quote * (text.find(best.quote.encode()) >= 0), has_escapes)


def _usual_width(records: list[Record]) -> int:
    """The commonest number of cells in a record; the larger one among equals."""
    counts = Counter(len(record.cells) for record in records)
    return max(counts, key=lambda width: (counts[width] * min(width, 2), width), default=0)


def _sample(dialect: Dialect, lines: list[str]) -> list[Record]:
    return [r for r in dialect.records(lines) if any(map(str.strip, r.cells))][:_SAMPLE_RECORDS]


def _quote(lines: list[str], separator: str) -> str:
    """Apostrophes count as quotes only where they wrap a cell in most lines."""
    edge = re.escape(separator)
    wrapped = re.compile(rf"(?:^|{edge}) ?'[^']*'(?:$|{edge})")
    filled = [line[:2000] for line in lines[:_SAMPLE_RECORDS] if line]
    if any(re.search(rf'(?:^|{edge}) ?"', line) for line in filled):
        return '"'
    return "'" if sum(bool(wrapped.search(line)) for line in filled) > len(filled) / 2 else '"'


def _fit(dialect: Dialect, records: list[Record]) -> float:
    """From 0 to about 1: how much the records look like a table."""
    width = _usual_width(records)
    if width < 2:
        return 0.0
    regular = [record for record in records if len(record.cells) == width]
    cells = [cell.strip() for record in regular[:20] for cell in record.cells[:_SAMPLE_CELLS]]
    numeric = [looks_numeric(cell) for cell in cells]
    unsplit = [bool(_UNSPLIT.search(c)) and not n for c, n in zip(cells, numeric, strict=True)]
    starts_regular = len(records[0].cells) == width
    if not starts_regular and _is_one_column(dialect, records, width, any(numeric)):
        return 0.0
    # Rows that leave out their last, empty cells are irregular, but they are split.
    split_share = sum(len(record.cells) > 1 for record in records) / len(records)
    regular_share = sum(not record.has_stray_quote for record in regular) / len(records)
    fit = (0.7 * regular_share + 0.3 * split_share) * (1 - 0.7 * sum(unsplit) / len(cells))
    fit += 0.1 * starts_regular
    if dialect.separator == SPACES:  # any prose has spaces, so they must prove themselves
        return (0.85 if starts_regular else 0.6) * fit if regular_share > 0.6 else 0.0
    return fit


def _is_one_column(dialect: Dialect, records: list[Record], width: int, has_numbers: bool) -> bool:
    """Whether a lone name stands over cells such as `1,5` or `New York`, and is no title."""
    if len(records[0].cells) > 1:
        return False
    if all(looks_numeric(dialect.separator.join(record.cells)) for record in records[1:]):
        return True
    if dialect.separator == SPACES:
        return width < 3 or not has_numbers
    return sum(len(record.cells) == 1 for record in records[2:]) > len(records[1:]) / 2


def _needs_escapes(dialect: Dialect, text: bytes, sample: list[Record]) -> bool:
    """Try the lines with `\\,` or `\\"` both ways: a cell may well end in a backslash."""
    width = _usual_width(sample)
    suspects = re.compile(rb"\\[%b].*" % re.escape(dialect.separator + dialect.quote).encode())
    lines = {
        text[text.rfind(b"\n", 0, match.start()) + 1 : match.end()].decode()
        for match in islice(suspects.finditer(text), 50)
    }

    def regular_lines(candidate: Dialect) -> int:
        records = [record for line in lines for record in candidate.records([line])]
        return sum(len(record.cells) == width and not record.has_stray_quote for record in records)

    plain, escaped = regular_lines(dialect), regular_lines(replace(dialect, has_escapes=True))
    return escaped > plain or (escaped == plain and "\\" + dialect.quote in "\n".join(lines))
