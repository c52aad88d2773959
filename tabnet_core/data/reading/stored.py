"""Formats that store types: Parquet, Feather, SPSS, Stata, SAS, ARFF and JSON."""

import io
import json
import re
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
from pandas.core.arrays.arrow.extension_types import ArrowPeriodType

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.cells import (
    LONGEST_EXACT,
    USUAL_BLANKS,
    Grid,
    boolean_words,
    cell_text,
    has_fraction,
    named_cells,
    unique_names,
)
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import FileFormat, Note, RawTable, Record
from tabnet_core.errors import TabNetLensError, quote_some

_READSTAT = {"SPSS": "sav", "SPSS portable": "por", "Stata": "dta"}
_READSTAT |= {"SAS": "sas7bdat", "SAS transport": "xport"}
_LABELLED_SHARE = 0.8  # of a column's different values; a scale labels only its ends


def read_columnar(data: bytes, name: str, catalog: bytes | None, options: ReadOptions) -> RawTable:
    """SAS keeps its value labels apart, in a `catalog`."""
    try:
        if name in _READSTAT:
            return _read_statistics(data, name, catalog, options)
        table = (_parquet if name == "Parquet" else _feather)(pa.BufferReader(data))
        table.validate(full=True)
        return table_cells(table, name, options)
    except TabNetLensError:
        raise
    except Exception:  # damage surfaces as errors of many types, lack of memory among them
        other = "in another encoding, which you can set" if name in _READSTAT else "encrypted"
        raise TabNetLensError(
            f"This {name} file is truncated, damaged, too large or {other}. Export it again."
        ) from None


def _parquet(source: pa.BufferReader) -> pa.Table:
    file = pq.ParquetFile(source, coerce_int96_timestamp_unit="us")  # nanoseconds end in 2262
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns)
    groups = map(facts.row_group, range(facts.num_row_groups))
    limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
    return file.read(use_threads=False)  # on threads, each column holds its buffers to the end


def _feather(source: pa.BufferReader) -> pa.Table:
    if source.read_at(4, 0) == b"FEA1":  # the first version, which is never compressed
        return pyarrow.feather.read_table(source)
    file, batches, rows, size = pa.ipc.open_file(source), [], 0, 0
    for batch in map(file.get_batch, range(file.num_record_batches)):
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        limits.check_shape(rows, batch.num_columns)
        limits.check_unpacked_size(size)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema)


def _read_statistics(
    data: bytes, name: str, catalog: bytes | None, options: ReadOptions
) -> RawTable:
    """ReadStat makes blanks of the values that are declared missing."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_READSTAT[name]}")
    given = {"encoding": options.encoding} if options.encoding and name != "SPSS portable" else {}
    _, facts = read(io.BytesIO(data), metadataonly=True, **given)
    limits.check_shape(facts.number_rows or 0, facts.number_columns, is_sheet=True)
    most = 0 if facts.number_rows else limits.MAX_SHEET_CELLS // facts.number_columns + 1
    frame, facts = read(io.BytesIO(data), row_limit=min(most, limits.MAX_ROWS + 1), **given)
    limits.check_shape(*frame.shape, is_sheet=True)
    sets = (pyreadstat.read_sas7bcat(io.BytesIO(catalog))[1] if catalog else facts).value_labels
    cells = table_cells(pa.Table.from_pandas(frame, preserve_index=False), name, options)
    for index, (column, codes) in enumerate(frame.items()):
        if labels := sets.get(facts.variable_to_label.get(column)):
            is_ordered = facts.variable_measure.get(column) == "ordinal"
            _label(cells, index, codes, labels, is_ordered, options.types.get(cells.names[index]))
    return cells


def _label(
    cells: RawTable, at: int, codes: Any, labels: Any, is_ordered: bool, wanted: Any
) -> None:
    name, present = cells.names[at], sorted(set(codes.dropna()) - {""})
    named = [labels[code] for code in present if code in labels]
    is_labelled = len(named) >= _LABELLED_SHARE * len(present) or codes.dtype == "str"
    if wanted.kind in ("category", "boolean") if wanted else is_labelled:
        levels = pa.array([cell_text(labels.get(code, code)) for code in present], pa.string())
        rows = pd.Index(present).get_indexer(codes)
        column = pa.DictionaryArray.from_arrays(pa.array(rows, pa.int32(), mask=rows < 0), levels)
        cells.columns[at] = column if is_ordered else column.cast(pa.string()).fill_null("")
        cells.declared[name] = ColumnType("boolean" if boolean_words(levels) else "category")
    elif named and not wanted:
        text = f"{name!r} was read as numbers, as only some have labels: {quote_some(named)}."
        cells.notes.append(Note("labels", text, True, "Use the labels", {}, {name: "category"}))


def frame_table(frame: pd.DataFrame) -> pa.Table:
    """Arrow holds one type a column, so a mix such as 10.0 and "OK" becomes text, as in a file."""

    def column(cells: pd.Series) -> pa.Array:
        is_labels = isinstance(cells.dtype, pd.CategoricalDtype)
        try:
            return pa.array(cells.cat.rename_categories(str) if is_labels else cells)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            return pa.array(cells.astype("str"))

    return pa.table([column(cells) for _, cells in frame.items()], list(map(str, frame.columns)))


def table_cells(table: pa.Table, format_name: str, options: ReadOptions) -> RawTable:
    limits.check_shape(*table.shape)
    # pandas stores its row labels under such names.
    table = table.select([i for i, n in enumerate(table.column_names) if "__index_level_" not in n])
    columns = [_plain(column, options) for column in table.columns]
    cells = named_cells(table.column_names, columns, FileFormat(format_name))
    ordered = compress(cells.names, (pa.types.is_dictionary(column.type) for column in columns))
    cells.declared = dict.fromkeys(ordered, ColumnType("category"))
    return cells


def _plain(chunks: pa.ChunkedArray, options: ReadOptions) -> pa.Array:
    """Booleans, numbers, durations, timestamps, ordered labels, or else text."""
    kind, types, column = chunks.type, pa.types, chunks.combine_chunks()
    if types.is_dictionary(kind):
        levels = _plain(pa.chunked_array([column.dictionary]), options)
        if kind.ordered and types.is_string(levels.type) and options.does("declared"):
            return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), levels)
        return _plain(chunks.cast(kind.value_type), options)
    if isinstance(kind, ArrowPeriodType) and options.does("declared"):
        periods = kind.to_pandas_dtype().__from_arrow__(column).astype("str")
        return pc.replace_substring_regex(pa.array(periods, pa.string()), "/.*", "").fill_null("")
    if types.is_timestamp(kind) or types.is_date(kind):
        zone = getattr(kind, "tz", None) if options.does("clock") else None
        column = column.cast(pa.timestamp("us", zone), safe=False)
        pc.local_timestamp(column[:1])  # an unknown zone is damage
        return column
    if types.is_duration(kind):
        return column.cast(pa.duration("us"), safe=False)
    if types.is_integer(kind):
        ends = pc.min_max(column).as_py().values()
        is_exact = all(abs(end or 0) < LONGEST_EXACT for end in ends)
        return column if is_exact else column.cast(pa.string()).fill_null("")  # ids
    if types.is_boolean(kind) or types.is_floating(kind):
        return column
    if types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return column.cast(pa.string()).fill_null("")
    values = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_pylist())
    return pa.array(map(cell_text, values), pa.string())


_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")
_ARFF_COMMENT = re.compile(rf"""^((?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+)%.*""")
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_PARTS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"}
_DATE_PARTS |= {"ss": "%S", "SSS": "%f", "a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z", "'": ""}


def read_arff(text: bytes, options: ReadOptions) -> RawTable:
    limits.count_lines(text)
    bare = (_ARFF_COMMENT.sub(r"\1", s) if "%" in s else s for s in text[:].decode().split("\n"))
    lines = [(number, line.strip()) for number, line in enumerate(bare, 1) if line.strip()]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower().startswith("@data")), None)
    attributes = [found for _, line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if start is None or not attributes or start == len(lines) - 1:
        raise TabNetLensError("This ARFF file needs @attribute lines, then @data and rows of data.")
    limits.check_shape(len(lines) - start - 1, len(attributes))
    types, zeros = zip(*(_declared(found[2]) for found in attributes), strict=True)
    records = (Record(n, _row(line, n, list(zeros))) for n, line in lines[start + 1 :])
    grid, names = Grid.of(records, len(attributes)), [_unquoted(found[1]) for found in attributes]
    cells = named_cells(names, grid.columns, FileFormat("ARFF"))
    declared = {name: kind for name, kind in zip(cells.names, types, strict=True) if kind}
    cells.lines, cells.stored_numbers = grid.lines, set(cells.names)
    cells.declared = declared if options.does("declared") else {}
    return cells


def _declared(declaration: str) -> tuple[ColumnType | None, str]:
    """The type, if it is to be forced, and the value that a sparse row leaves out."""
    if declaration.startswith("{"):
        levels = [_unquoted(level) for level in _values(declaration[1:].rpartition("}")[0])]
        if boolean_words(pa.array(levels)):
            return ColumnType("boolean"), levels[0]
        return ColumnType("category", labels=tuple(USUAL_BLANKS & set(levels) - {"?"})), levels[0]
    word = declaration.split()[0].lower()
    if word == "relational":
        raise TabNetLensError("This ARFF file has a table inside each row. Flatten it in Weka.")
    if word == "date":
        pattern = _unquoted(declaration[4:]).replace("%", "")
        pattern = re.sub(r"(\w)\1*|'", lambda part: _DATE_PARTS.get(part[0], part[0]), pattern)
        parts = re.findall("%.", pattern)
        is_usable = {"%y", "%Y"} & set(parts) and len(set(parts)) == len(parts)
        return ColumnType("date", notation=pattern) if is_usable else None, ""
    if word == "string":
        return ColumnType("category", notation="text"), ""
    return (ColumnType("number"), "0") if word in ("numeric", "real", "integer") else (None, "")


def _values(line: str) -> list[str]:
    return _VALUE.findall(line) if "'" in line or '"' in line else re.split(r",\s*|\t+", line)


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), value[1:-1])
    return value


def _row(line: str, number: int, zeros: list[str]) -> list[str]:
    line = re.sub(r",\s*\{[\d.]+\}$", "", line)  # the row's weight
    if not line.startswith("{"):
        cells = [_unquoted(value) for value in _values(line.removesuffix(","))]
        cells = cells if len(cells) > 1 or len(zeros) == 1 else line.split()
        if len(cells) == len(zeros):
            return cells
        problem = f"has {len(cells)} values for {len(zeros)} attributes"
    else:
        try:
            for pair in filter(str.strip, _values(line[1:].removesuffix("}"))):
                index, value = pair.split(maxsplit=1)
                zeros[int(index)] = _unquoted(value)
            return zeros
        except (ValueError, IndexError):
            problem = "is not a list of attribute numbers and values"
    raise TabNetLensError(f"Line {number} of this ARFF file {problem}. Correct or remove it.")


_GAP = re.compile(r"(?:[\s,]|(?://|```)[^\n]*)*")  # spaces, comments and a code fence
# JSON can spell half of an emoji, which is not text.
_HALF_EMOJI = re.compile(r"\\(?:(\\|(?i:ud[89ab]..\\ud[c-f]..))|(?i:ud[89a-f]..))")
Columns = dict[str, list[Any]]


def read_json(text: bytes) -> RawTable:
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
    cells.notes[:0], cells.originals = notes, list(columns.values())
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
