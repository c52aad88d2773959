"""The units that reading left off a column's numbers, for labels."""

import re
from collections.abc import Mapping
from typing import Any


def column_unit(record: Mapping[str, Any], name: str) -> str:
    """Such as "kmpl" or "€", or "" if there is none. `record` is a run's `spec.reading`."""
    return record.get("types", {}).get(name, {}).get("unit", "")


def with_unit(record: Mapping[str, Any], name: str) -> str:
    """`engine (CC)`: the column's name with its unit, unless the name says it already."""
    unit = column_unit(record, name)
    is_said = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", name, re.IGNORECASE)
    return name if not unit or is_said else f"{name} ({unit})"
