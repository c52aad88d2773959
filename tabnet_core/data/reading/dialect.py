"""Detect the separator, the quote and backslash escapes of delimited text."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from tabnet_core.data.reading.numbers import looks_numeric
from tabnet_core.data.reading.records import NO_SEPARATOR, SPACES, Dialect, Record

_SEPARATORS = ("\t", ";", ",", "|", SPACES)  # in order of preference among equals
_SAMPLE_RECORDS = 100
_SAMPLE_CELLS = 30
# What a wrong separator leaves in a cell: the right one, or numbers side by side.
_UNSPLIT = re.compile(r"[\t;|]|,(?! )|^[-+\d.,]+ +[-+\d.,]+( |$)")
_COMMENT = re.compile(r"#[# ]|```")


def detect_dialect(head: list[str], text: bytes, separator: str | None) -> Dialect:
    """`head` holds the first lines of `text`, which is searched whole for escapes."""
    lines = [line for line in head if not _COMMENT.match(line)] or head
    candidates = separator or [s for s in _SEPARATORS if any(s in line for line in lines)]
    fits = {} if separator else {Dialect(NO_SEPARATOR): 0.2}
    for dialect in (Dialect(candidate, _quote(lines, candidate)) for candidate in candidates):
        fits[dialect] = _fit(dialect, _sample(dialect, lines))
    best = max(fits, key=fits.__getitem__)
    has_escapes = text.find(b"\\") >= 0 and _needs_escapes(best, text, _sample(best, lines))
    return replace(best, has_escapes=has_escapes)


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
    below = records[1:]
    if all(looks_numeric(dialect.separator.join(record.cells)) for record in below):
        return True
    if dialect.separator == SPACES:
        return width < 3 or not has_numbers
    return sum(len(record.cells) == 1 for record in below[1:]) > len(below) / 2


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
    if plain == escaped:
        return any("\\" + dialect.quote in line for line in lines)
    return escaped > plain
