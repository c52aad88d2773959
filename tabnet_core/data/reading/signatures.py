"""Tell formats apart by their content. File names lie too often to be asked."""

import re

from tabnet_core.errors import TabNetLensError

_TABLES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Workbook",
    rb"PAR[1E].{0,60}[\x00-\x08\x0e-\x19]": "Parquet",
    rb"ARROW1\x00|FEA1.{0,60}\x00": "Feather",
    rb"\$FL[23]@": "SPSS",
    rb".{40}ASCII SPSS PORT FILE": "SPSS portable",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "Stata",
    rb"\x00{12}\xc2\xea\x81\x60": "SAS",
    rb"HEADER RECORD\*{7}LIB": "SAS transport",
}
_NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}": "an image",
    rb"%PDF-|\{\\rtf": "a PDF or rich-text document",
    rb"SQLite format 3|\x89HDF": "an SQLite or HDF5 database",
    rb"RD[XA][23]\n|X\n\x00\x00\x00|\x80[\x02-\x05]": "an object saved by R or Python",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]": "a 7z, rar or tar archive",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml|svg))": "a web page or XML document",
}
_ARFF = re.compile(rb"\s*(?:%[^\r\n]*\s*)*+@relation\b", re.IGNORECASE)
_JSON = re.compile(rb'\s*(?:(?://|```)[^\r\n]*\s*)*+(?:\{\s*["}]|\[\s*[\[{\]])')
_REMEDY = "Export the table as CSV or xlsx."


def binary_format(data: bytes) -> str | None:
    """The binary table format of `data`, or None for text. Known other formats are refused."""
    for signature, name in (_TABLES | _NOT_TABLES).items():
        if re.match(signature, data[:512], re.DOTALL):
            if signature in _TABLES:
                return name
            raise TabNetLensError(f"This file is {name}, whatever its name says. {_REMEDY}")
    return None


def text_format(text: bytes, separator: str | None) -> str | None:
    """The format of UTF-8 `text`, or None if it is delimited."""
    start = text[:8192]
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > max(2, len(start) // 50):
        raise TabNetLensError(f"This file holds binary data, not a table. {_REMEDY}")
    return "ARFF" if _ARFF.match(text) else "JSON" if _JSON.match(start) and not separator else None
