"""Type the text of a DataFrame as a file's would be."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import Conventions, RawTable, TypedColumn
from tabnet_core.data.reading.stored import table_cells
from tabnet_core.data.reading.typed import read_column


def read_series(cells: pd.Series, like: ColumnType | None = None) -> TypedColumn:
    """`like` is the type that earlier rows of the column were given."""
    text = pa.table({"": cells.astype("str")})[0].combine_chunks().cast(pa.string())
    column = read_column(text.fill_null(""), like, Conventions(ReadOptions()))
    return replace(column, values=pd.Series(column.values, cells.index, name=cells.name))


def frame_cells(frame: pd.DataFrame, options: ReadOptions) -> RawTable:
    """A column that mixes numbers and words becomes text, as in a file."""
    columns = []
    for _, cells in frame.items():
        try:
            columns.append(pa.array(cells, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            columns.append(pa.array(cells.astype("str"), from_pandas=True))
    return table_cells(pa.table(columns, names=list(map(str, frame.columns))), "DataFrame", options)
