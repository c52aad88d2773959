"""JSON and JSON Lines: records, or the other shapes that pandas and web services write."""

import json
import re
from typing import Any

import pyarrow as pa

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.names import tidy_name, unique_names
from tabnet_core.data.reading.result import Cells, FileFormat, Note
from tabnet_core.data.reading.stored import cell_text, has_fraction
from tabnet_core.errors import TabNetLensError, quote_some

_GAP = re.compile(r"(?:[\s,]|(?://|```)[^\n]*)*")  # spaces, comments and a code fence
Columns = dict[str, list[Any]]


def read_json(text: bytes, encoding: str) -> Cells:
    # Records that follow each other line by line can be counted before they are parsed.
    limits.check_shape(1 + text.count(b"}\n{") + text.count(b"}\r\n{"), 1)
    notes: list[Note] = []
    try:
        documents = _documents(text.decode())
        is_lines = len(documents) > 1
        columns = _from_rows(documents) if is_lines else _from_document(documents[0], notes)
    except RecursionError:
        raise TabNetLensError("This JSON is nested too deeply to be a table.") from None
    if not any(columns.values()):
        raise TabNetLensError("This JSON file holds no records. Export it with its rows.")
    names, name_notes = unique_names([tidy_name(_valid(name)) for name in columns])
    return Cells(
        names,
        [_text_column(values) for values in columns.values()],
        FileFormat("JSON Lines" if is_lines else "JSON", encoding=encoding),
        notes + name_notes,
        stored_numbers={
            name
            for name, values in zip(names, columns.values(), strict=True)
            if any(map(has_fraction, values))
        },
    )


def _valid(text: str) -> str:
    """JSON can spell half of an emoji, which is not text."""
    return text.encode(errors="replace").decode()


def _text_column(values: list[Any]) -> pa.Array:
    texts = [cell_text(value) for value in values]
    try:
        return pa.array(texts, pa.string())
    except UnicodeError:
        return pa.array(map(_valid, texts), pa.string())


def _documents(text: str) -> list[Any]:
    """Every top-level value: one for JSON, one a line for JSON Lines."""
    decoder, documents, position = json.JSONDecoder(strict=False), [], 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, gap.end())
        except ValueError as error:
            where = f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise TabNetLensError(
                f"This JSON is broken or cut short{where}: {getattr(error, 'msg', error)}. "
                "Correct it there (a comma before a closing bracket is not allowed), "
                "or export it again."
            ) from None
        documents.append(document)
        limits.check_shape(len(documents), 1)
    return documents


def _from_document(document: Any, notes: list[Note]) -> Columns:
    if isinstance(document, list):
        return _from_rows(document)
    names, rows = document.get("columns"), document.get("data")
    if (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(r, list) for r in rows)
    ):
        return _from_rows([names, *rows])
    if lists := _record_lists(document):
        key = max(lists, key=lambda key: len(lists[key]))
        text = f"The records under {key!r} were read."
        if others := [other for other in lists if other != key]:
            text += f" There are also records under {quote_some(others)}."
        notes.append(Note("sheet", text, is_warning=bool(others)))
        return _from_rows(lists[key])
    values = list(document.values())
    if values and all(isinstance(value, list) for value in values):
        if len({len(value) for value in values}) > 1:
            raise TabNetLensError(
                "The lists in this JSON differ in length, so they are no columns of one table. "
                "Export it as a list of records."
            )
        return document
    if values and all(isinstance(value, dict) for value in values):
        labels = list(dict.fromkeys(label for value in values for label in value))
        is_by_column = all(label.isdigit() for label in labels) or (
            len(labels) > len(values) and not all(key.isdigit() for key in document)
        )
        if not is_by_column:
            return _from_rows(values)
        limits.check_shape(len(labels), len(values))
        return {name: [cells.get(label) for label in labels] for name, cells in document.items()}
    return _from_rows([document])


def _record_lists(document: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    found = {}
    for key, value in document.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            found[prefix + key] = value
        elif isinstance(value, dict):
            found.update(_record_lists(value, f"{prefix}{key}."))
    return found


def _from_rows(rows: list[Any]) -> Columns:
    """Records, or lists of cells of which the first may hold the names."""
    if rows and all(isinstance(row, list) for row in rows):
        has_header = len(rows) > 1 and all(isinstance(cell, str) for cell in rows[0])
        names, _ = unique_names(rows[0] if has_header else [""] * len(rows[0]))
        for number, row in enumerate(rows, 1):
            if len(row) != len(names):
                raise TabNetLensError(
                    f"List {number} of this JSON has {len(row)} cells, but the first has "
                    f"{len(names)}. Give every row the same number of cells."
                )
        rows = [dict(zip(names, row, strict=True)) for row in rows[has_header:]]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise TabNetLensError(
                f'Item {number} of this JSON is not a record like {{"age": 30}}. '
                "Export the table as a list of records."
            )
    records = [_flattened(row) for row in rows]
    # The fullest record sets the order, so that a missing key does not become the last column.
    fullest = max(records, key=len, default={})
    keys = dict.fromkeys(key for record in (fullest, *records) for key in record)
    limits.check_shape(len(records), len(keys))
    return {key: [record.get(key) for record in records] for key in keys}


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat
