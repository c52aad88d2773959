"""Parquet. Stored numbers, booleans and dates keep their types; text is typed like any text."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tabnet_core.data.reading import limits
from tabnet_core.data.reading.names import tidy_name, unique_names
from tabnet_core.data.reading.numbers import LONGEST_EXACT
from tabnet_core.data.reading.result import Cells, FileFormat
from tabnet_core.data.reading.stored import cell_text
from tabnet_core.errors import TabNetLensError


def read_parquet(data: bytes) -> Cells:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        facts = file.metadata
        limits.check_shape(facts.num_rows, facts.num_columns)
        groups = map(facts.row_group, range(facts.num_row_groups))
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups))
        table = file.read()
        kept = [
            (name, _plain(column))
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")  # pandas' row labels
        ]
    except (pa.ArrowException, OSError):
        raise TabNetLensError(
            "This Parquet file is truncated, damaged or encrypted. Export it again."
        ) from None
    if not kept or not len(table):
        raise TabNetLensError("The file has a header but no rows of data. Export it with its rows.")
    names, notes = unique_names([tidy_name(name) for name, _ in kept])
    return Cells(names, [column for _, column in kept], FileFormat("Parquet"), notes)


def _plain(chunks: pa.ChunkedArray) -> pa.Array:
    """The column as booleans, numbers, timestamps in UTC, or else text."""
    kind, types = chunks.type, pa.types
    if types.is_dictionary(kind):
        return _plain(chunks.cast(kind.value_type))
    column = chunks.combine_chunks()
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if types.is_duration(kind):
        return pc.divide(column.cast(pa.duration("us"), safe=False).cast(pa.int64()), 1e6)
    if types.is_integer(kind) and (pc.max(column).as_py() or 0) >= LONGEST_EXACT:
        return column.cast(pa.string()).fill_null("")  # ids, which a float would round
    if types.is_boolean(kind) or types.is_integer(kind) or types.is_floating(kind):
        return column
    if types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return column.cast(pa.string()).fill_null("")
    values = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in column.to_pylist())
    return pa.array(map(cell_text, values), pa.string())
