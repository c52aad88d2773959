import io
import warnings

from tabnet_core import read_table


def read(content, **overrides):
    """The table in `content`, and the warnings about it as one text."""
    data = content.encode() if isinstance(content, str) else content
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = read_table(io.BytesIO(data), **overrides)
    return table, " ".join(str(warning.message) for warning in caught)


def values(table):
    """Columns as lists, with None for blanks."""
    return {
        name: cells.astype(object).where(cells.notna(), None).tolist()
        for name, cells in table.items()
    }
