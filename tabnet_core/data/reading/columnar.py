"""Formats that store types: Parquet, Feather, SPSS, Stata and SAS. Their text is inferred."""

import io
from itertools import compress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
from pandas.core.arrays.arrow.extension_types import ArrowPeriodType

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.numbers import LONGEST_EXACT
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Cells, FileFormat, Note
from tabnet_core.data.reading.stored import cell_text, named_cells
from tabnet_core.data.reading.vocabulary import boolean_words
from tabnet_core.errors import TabNetLensError, quote_some

_READSTAT = {"SPSS": "sav", "SPSS portable": "por", "Stata": "dta"}
_READSTAT |= {"SAS": "sas7bdat", "SAS transport": "xport"}
_LABELLED_SHARE = 0.8  # of a column's different values; a scale labels only its ends


def read_columnar(data: bytes, name: str, catalog: bytes | None, options: ReadOptions) -> Cells:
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


def _read_statistics(data: bytes, name: str, catalog: bytes | None, options: ReadOptions) -> Cells:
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


def _label(cells: Cells, at: int, codes: Any, labels: Any, is_ordered: bool, wanted: Any) -> None:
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


def table_cells(table: pa.Table, format_name: str, options: ReadOptions) -> Cells:
    limits.check_shape(*table.shape)
    # pandas stores its row labels under such names.
    table = table.select([i for i, n in enumerate(table.column_names) if "__index_level_" not in n])
    columns = [_plain(column, options) for column in table.columns]
    cells = named_cells(table.column_names, columns, FileFormat(format_name))
    ordered = compress(cells.names, (pa.types.is_dictionary(column.type) for column in columns))
    cells.declared = dict.fromkeys(ordered, ColumnType("category"))
    return cells


def _plain(chunks: pa.ChunkedArray, options: ReadOptions) -> pa.Array:
    """Booleans, numbers, durations, timestamps in UTC, ordered labels, or else text."""
    kind, types, column = chunks.type, pa.types, chunks.combine_chunks()
    if types.is_dictionary(kind):
        levels = _plain(pa.chunked_array([column.dictionary]), options)
        if kind.ordered and types.is_string(levels.type) and not options.is_format_1:
            return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), levels)
        return _plain(chunks.cast(kind.value_type), options)
    if isinstance(kind, ArrowPeriodType) and not options.is_format_1:
        periods = kind.to_pandas_dtype().__from_arrow__(column).astype("str")
        return pc.replace_substring_regex(pa.array(periods, pa.string()), "/.*", "").fill_null("")
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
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
