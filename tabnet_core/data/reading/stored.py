"""Values that a workbook, JSON or Parquet file stores with a type, written as cell text."""

import datetime
import json
from typing import Any

from tabnet_core.data.reading.numbers import LONGEST_EXACT


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if abs(value) >= LONGEST_EXACT:
            return f"{value:.17e}"
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def has_fraction(value: Any) -> bool:
    """Whether `cell_text` writes a decimal point that no locale chose."""
    return isinstance(value, float) and not value.is_integer()
