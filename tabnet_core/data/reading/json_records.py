"""JSON and JSON Lines: records, or the other shapes that pandas and web services write."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.result import Cells, FileFormat, Note
from tabnet_core.data.reading.stored import cell_text, has_fraction, named_cells, unique_names
from tabnet_core.errors import TabNetLensError, quote_some

_GAP = re.compile(r"(?:[\s,]|(?://|```)[^\n]*)*")  # spaces, comments and a code fence
# JSON can spell half of an emoji, which is not text.
_HALF_EMOJI = re.compile(r"\\(?:(\\|(?i:ud[89ab]..\\ud[c-f]..))|(?i:ud[89a-f]..))")
Columns = dict[str, list[Any]]


def read_json(text: bytes) -> Cells:
    _check_size(text)
    notes: list[Note] = []
    try:
        documents = _documents(_HALF_EMOJI.sub(lambda f: f[0] if f[1] else "?", text.decode()))
        is_lines = len(documents) > 1
        columns = _from_rows(documents) if is_lines else _from_document(documents[0], notes)
    except RecursionError:
        raise TabNetLensError("This JSON is nested too deeply to be a table.") from None
    texts = [pa.array(map(cell_text, values), pa.string()) for values in columns.values()]
    cells = named_cells(list(columns), texts, FileFormat("JSON Lines" if is_lines else "JSON"))
    named = zip(cells.names, columns.values(), strict=True)
    cells.stored_numbers = {name for name, values in named if any(map(has_fraction, values))}
    cells.notes[:0] = notes
    return cells


def _check_size(text: bytes) -> None:
    """Count the items at each depth from the punctuation alone, before anything is parsed."""
    others = bytes(set(range(256)) - set(b'"[]{},'))
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, others)
    codes = np.frombuffer(marks, np.uint8)
    codes = codes[~np.logical_xor.accumulate(codes == ord('"'))]
    opens, is_comma = (codes | 32) == ord("{"), codes == ord(",")  # | 32 turns [ into {
    depths = np.cumsum(opens.view(np.int8) - ((codes | 32) == ord("}")), dtype=np.int8)
    for depth in (1, 2, 3):  # deeper lists, and those inside a record, are cells
        lists = int(np.count_nonzero(opens & (depths == depth)))
        length = 1 + int(np.count_nonzero(is_comma & (depths == depth))) // max(lists, 1)
        # Either may be the rows: records are lists of cells, and so are columns.
        limits.check_shape(max(lists, length), min(lists, length), is_sheet=True)
        if lists > 1_000:
            break


def _documents(text: str) -> list[Any]:
    """Every top-level value: one for JSON, one a line for JSON Lines."""
    decoder, documents, position = json.JSONDecoder(strict=False), [], 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, gap.end())
        except ValueError as error:
            where = f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise TabNetLensError(
                f"This JSON is broken or cut short{where}: {getattr(error, 'msg', error)}. Correct "
                "it there (no comma may stand before a closing bracket), or export it again."
            ) from None
        documents.append(document)
    return documents


def _are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _from_document(document: Any, notes: list[Note]) -> Columns:
    if isinstance(document, list):
        return _from_rows(document)
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and _are(list, rows):
        return _from_rows([names, *rows])
    if lists := {key: items for key, items in _flattened(document).items() if _are(dict, items)}:
        key = max(lists, key=lambda key: len(lists[key]))
        text = f"The records under {key!r} were read."
        if others := [other for other in lists if other != key]:
            text += f" There are also records under {quote_some(others)}."
        notes.append(Note("sheet", text, is_warning=bool(others)))
        return _from_rows(lists[key])
    values = list(document.values())
    if _are(list, values):
        if len({len(value) for value in values}) > 1:
            raise TabNetLensError("The columns of this JSON differ in length. Export its records.")
        return document
    if _are(dict, values):
        labels = list(dict.fromkeys(label for value in values for label in value))
        is_by_column = all(label.isdigit() for label in labels) or (
            len(labels) > len(values) and not all(key.isdigit() for key in document)
        )
        if not is_by_column:
            return _from_rows(values)
        limits.check_shape(len(labels), len(values), is_sheet=True)
        return {name: [cells.get(label) for label in labels] for name, cells in document.items()}
    return _from_rows([document])


def _from_rows(rows: list[Any]) -> Columns:
    """Records, or lists of cells of which the first may hold the names."""
    if _are(list, rows):
        has_header = len(rows) > 1 and _are(str, rows[0])
        names = unique_names(rows[0] if has_header else [""] * len(rows[0]))
        rows = [len(row) == len(names) and dict(zip(names, row, strict=True)) for row in rows]
        rows = rows[has_header:]
    if odd := next((n for n, row in enumerate(rows, 1) if not isinstance(row, dict)), None):
        raise TabNetLensError(
            f'Item {odd} of this JSON is not a record like {{"age": 30}}, or a list as long as the '
            "first. Export the table as a list of records."
        )
    records = [_flattened(row) for row in rows]
    # The fullest record sets the order, so that a missing key does not become the last column.
    fullest = max(records, key=len, default={})
    keys = dict.fromkeys(key for record in (fullest, *records) for key in record)
    limits.check_shape(len(records), len(keys), is_sheet=True)
    return {key: [record.get(key) for record in records] for key in keys}


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat
