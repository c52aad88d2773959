"""Tell formats apart by their content. File names lie too often to be asked."""

import re
from typing import Literal

from tabnet_core.data.reading.source import ZIP_SIGNATURE
from tabnet_core.errors import TabNetLensError

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}|....ftyphei": (
        "an image"
    ),
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "a rich-text document",
    rb"SQLite format 3": "an SQLite database",
    rb"RD[XA][23]\n|X\n\x00\x00\x00": "an R data file",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1": "a Feather file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]": "a 7z, rar or tar archive",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml|svg))": "a web page or XML document",
}
_ARFF = re.compile(rb"\s*(?:%[^\r\n]*\s*)*+@relation\b", re.IGNORECASE)
_JSON = re.compile(rb'\s*(?:(?://|```)[^\r\n]*\s*)*+(?:\{\s*["}]|\[\s*[\[{\]])')
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")


def binary_format(data: bytes) -> Literal["workbook", "parquet"] | None:
    """The binary table format of `data`, or None for text. Known other formats are refused."""
    if data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        return "workbook"
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or _CONTROL_BYTES.search(data[:64])):
        return "parquet"
    for signature, description in _NOT_TABLES.items():
        if re.match(signature, data[:512], re.DOTALL):
            raise TabNetLensError(
                f"This file is {description}, whatever its name says, and not a table that can "
                "be read. Export the table as CSV or xlsx."
            )
    return None


def text_format(text: bytes) -> Literal["arff", "json", "delimited"]:
    """The format of UTF-8 `text`."""
    start = text[:8192]
    if len(_CONTROL_BYTES.findall(start.replace(b"\0", b""))) > max(2, len(start) // 50):
        raise TabNetLensError(
            "This file holds binary data, not a table. Export the table as CSV or xlsx."
        )
    if not text or text.isspace():
        raise TabNetLensError("The file is empty. Export the table again and check its size.")
    if _ARFF.match(text):
        return "arff"
    return "json" if _JSON.match(start) else "delimited"
