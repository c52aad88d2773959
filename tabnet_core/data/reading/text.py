"""CSV and its relatives: the encoding, the dialect, and the rows that they give."""

import re
from codecs import BOM_UTF8, lookup
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from statistics import median_high
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.cells import LONGEST_EXACT, Grid, is_text, map_long, tidy_name
from tabnet_core.data.reading.layout import HEAD_LINES, TableLayout, find_layout
from tabnet_core.data.reading.numbers import looks_numeric
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import FileFormat, Note, RawTable, Record, name_lines, shorten
from tabnet_core.data.reading.rows import assemble, table_width
from tabnet_core.errors import TabNetLensError

# chardet starts at the first block with an accent: all of a large file takes as long as parsing.
_BLOCK, _JUDGED_BYTES = 250_000, 5_000_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The encodings that spreadsheets write, by their usual names. Python's codecs of those names
# lack some of the characters, so the wider ones stand in.
_LEGACY = {f"windows-{page}": f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256)}
_LEGACY |= {"gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc-kr": "cp949"}
_LEGACY |= {"mac-roman": "mac-roman"}
_NAMES = {lookup(codec).name: name for name, codec in _LEGACY.items()}
_NAMES |= {"ascii": "utf-8", "utf-8-sig": "utf-8", "big5hkscs": "big5"}
ENCODINGS = ("utf-8", "utf-16", *_LEGACY, "windows-1257", "cp874", "cp850", "latin-1")


def detect_encoding(data: bytes, likely: str | None) -> str:
    """`likely` is the encoding of the file's older rows."""
    among = [*_UNICODE, *([_LEGACY[likely]] if likely in _LEGACY else _LEGACY.values())]
    at = next((i for i in range(0, len(data), _BLOCK) if not data[i : i + _BLOCK].isascii()), 0)
    judged = data[at : at + _JUDGED_BYTES + 1]
    found = chardet.detect(judged, max_bytes=_JUDGED_BYTES, include_encodings=among)
    if found["encoding"] is None:
        kind = found["mime_type"]
        raise TabNetLensError(f"This file holds binary data ({kind}). Export it as CSV or xlsx.")
    return _NAMES.get(codec := lookup(found["encoding"]).name, codec)


def to_utf8(data: bytes, encoding: str) -> bytes:
    text = _recoded(data, encoding)
    if text[:3] == BOM_UTF8 or text[-1:] == b"\x1a" or max(map(text.find, (b"\0", b"\r"))) >= 0:
        text = text[:].removeprefix(BOM_UTF8).removesuffix(b"\x1a").replace(b"\0", b"")
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text


def guess_note(text: bytes, encoding: str) -> Note:
    """An example, by which the user can judge a guess."""
    cell = re.search(rb"[^\n,;\t\x80-\xff]{0,12}+[\x80-\xff][^\n,;\t]*", text)
    example = shorten(cell[0].decode() if cell else "", 30)
    said = f"The file was read as {encoding}, which gives text like {example!r}."
    return Note("encoding", f"{said} If that looks wrong, set the encoding.")


def as_one_cell(text: bytes) -> pa.Array:
    """Without a copy. Arrow checks and searches text many times faster than Python."""
    buffers = [None, pa.array([0, len(text)]).buffers()[1], pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def _recoded(data: bytes, encoding: str) -> bytes:
    with suppress(pa.ArrowInvalid):  # Python's codec will name the line
        if encoding == "utf-8" and as_one_cell(data).cast("large_string"):
            return data
    data = data[:].removeprefix(BOM_UTF8)
    try:
        return data.decode(_LEGACY.get(encoding.lower(), encoding)).encode()
    except LookupError:
        raise TabNetLensError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TabNetLensError(
            f"Line {line} is not valid {encoding} text. Choose another encoding, such as "
            "windows-1252, or save the file again as UTF-8."
        ) from None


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


_HEAD_BYTES = 250_000
_ODD_ROWS_AT_ONCE = 1_000
_PLAIN = re.compile(r"(?=[^\d]*\d)(?:(?:-?\d[\d.]*(?:[eE][-+]?\d+)?|NA|\?|)(?:\n|\Z))*+")
_SEP_LINE = re.compile(r'"?sep=([^"\\])"?[,;\t ]*', re.IGNORECASE)


def read_delimited(text: bytes, options: ReadOptions) -> RawTable:
    """`text` is UTF-8 with plain line ends."""
    line_count = limits.count_lines(text)
    starts = _line_starts(text, HEAD_LINES + (options.header_row or 0))
    lines, separator = text[: starts[-1]].decode().removesuffix("\n").split("\n"), options.separator
    if stated := _SEP_LINE.fullmatch(lines[0]):
        separator, lines[0] = separator or stated.group(1), ""
    for candidate in separator or ",;\t|":  # before such wide lines are split
        limits.check_shape(0, median_high(line.count(candidate) for line in lines) + 1)
    if not any(line.strip(' \t,;|"') for line in lines):
        raise TabNetLensError("The file is empty, or starts with only separators. Export it again.")
    if separator and not separator.isascii():  # Arrow takes one byte
        text = text[:].replace(separator.encode(), NO_SEPARATOR.encode())
        return read_delimited(text, replace(options, separator=NO_SEPARATOR))
    dialect = detect_dialect(lines, text, separator)
    head = dialect.records(lines)
    # The head may end inside a quoted cell, whose lines would then pass for rows.
    cut = max((index for index, record in enumerate(head) if record.has_stray_quote), default=0)
    head = head[:cut] if cut > 3 and starts[-1] < len(text) else head
    layout = find_layout(head, options.header_row)
    width, skipped = table_width(layout), layout.first_line - 1
    limits.check_shape(line_count - skipped, max(width, layout.body.width))

    text, strays = dialect.mended(text)
    body = memoryview(text)[_line_starts(text, skipped, len(text))[-1] :]
    types = _first_types(text, layout, dialect.separator, options)
    grid = _read_body(body or memoryview(b"\n"), dialect, types, width)
    if len(grid.lines) < line_count - skipped:
        breaks = sum(pc.count_substring(c, "\n").to_numpy() for c in grid.columns if is_text(c))
        grid.lines[1:] += np.cumsum(breaks)[:-1]
    grid.lines[:] += skipped
    found = FileFormat("Delimited text", separator=dialect.separator.strip(NO_SEPARATOR) or None)
    cells = assemble(grid, layout, found, options)
    if unclosed := [line for line, stays in strays.items() if stays and line > skipped]:
        said = f"Check {name_lines(unclosed)}: a stray quotation mark was kept as a character."
        cells.notes.append(Note("ragged", said))
    return cells


def _line_starts(text: bytes, count: int, size: int = _HEAD_BYTES) -> list[int]:
    """Where the first lines start, then where they end. Past `size` bytes, fewer will do."""
    starts = [0]
    while starts[-1] < len(text) and len(starts) <= count:
        if starts[-1] > size and len(starts) > count - HEAD_LINES + 12:
            break
        starts.append(text.find(b"\n", starts[-1]) + 1 or len(text))
    return starts


def _first_types(
    text: bytes, layout: TableLayout, separator: str, options: ReadOptions
) -> list[str]:
    """Numbers for the named columns that start as plain ones, if nothing speaks against it."""
    rows = (row.record.cells for row in layout.body.rows)
    starts = ["\n".join(cells) for cells in zip_longest(*rows, fillvalue="")][: layout.body.width]
    is_asked = options.keeps_text or options.types or options.decimal or options.blanks is not None
    may_group = separator == ";" or any(re.search(r"\d,\d", cells) for cells in starts)
    if is_asked or may_group or len(layout.names) != len(starts):
        return ["string"] * len(starts)
    named = zip(map(tidy_name, layout.names), starts, strict=True)
    plain = {at for at, (name, cells) in enumerate(named) if name and _PLAIN.fullmatch(cells)}
    # Whole numbers may turn out to be codes. A few such columns are sooner checked as text.
    whole = {at for at in plain if starts[at].count(".") <= len(starts[at].split()) / 2}
    plain -= whole if len(whole) < len(starts) / 4 or _has_codes(text, separator) else set()
    kinds = {at: "double" if re.search("[.eE]", starts[at]) else "int64" for at in plain}
    return [kinds.get(at, "string") for at in range(len(starts))]


def _has_codes(text: bytes, separator: str) -> bool:
    """Whether any cell starts like 007."""
    for block in limits.byte_blocks(text, 2):
        is_edge = (block[:-2] == ord(separator)) | ((block[:-2] | 40) == 42)  # \n or "
        if (is_edge & (block[1:-1] == ord("0")) & (block[2:] - ord("0") <= 9)).any():
            return True
    return False


def _read_body(body: memoryview, dialect: Dialect, types: list[str], width: int) -> Grid:
    """Rows numbered from 1. Those of other lengths are split apart, and put back."""
    odd, columns = list[Any](), []
    with suppress(pa.ArrowInvalid):
        columns = dialect.columns(body, types)
    arrays = (np.frombuffer(c.buffers()[1], str(c.type), len(c)) for c in columns if not is_text(c))
    whole = (values for values in arrays if (values[:100] == values[:100].round()).all())
    if not columns or any(max(v.max(), -float(v.min())) >= LONGEST_EXACT for v in whole):  # ids
        columns = dialect.columns(body, ["string"] * len(types), odd.append)
    grid = Grid.of_columns(columns, width)
    columns.clear()
    return grid.with_rows(Grid.of(_odd_records(odd, dialect), width)) if odd else grid


def _odd_records(odd: list[Any], dialect: Dialect) -> Iterator[Record]:
    for start in range(0, len(odd), _ODD_ROWS_AT_ONCE):
        batch = odd[start : start + _ODD_ROWS_AT_ONCE]
        rows = dialect.rows("\n".join(row.text for row in batch).encode())
        yield from map(Record, (row.number for row in batch), rows)
