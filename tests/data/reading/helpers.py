import io
import warnings
import zipfile

import openpyxl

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


def column(cells, separator=",", **overrides):
    rows = "".join(f'{i}{separator}"{cell}"\n' for i, cell in enumerate(cells))
    table, warned = read(f"i{separator}x\n{rows}", **overrides)
    return values(table)["x"], warned


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(files):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return written(write)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)
