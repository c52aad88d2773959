"""The units that reading left off a column's numbers, for labels."""

import re
from collections.abc import Mapping
from typing import Any


def column_unit(record: Mapping[str, Any], name: str) -> str:
    """Such as "kmpl" or "€", or "" if there is none. `record` is a run's `spec.reading`."""
    return record.get("types", {}).get(name, {}).get("unit", "")


def with_unit(record: Mapping[str, Any], name: str) -> str:
    return name_and_unit(name, column_unit(record, name))


def name_and_unit(name: str, unit: str) -> str:
    """`engine (CC)`, unless the name says its unit already."""
    is_said = re.search(rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", name, re.IGNORECASE)
    return name if not unit or is_said else f"{name} ({unit})"
