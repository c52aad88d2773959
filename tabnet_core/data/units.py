"""The units that reading left off a column's numbers, for labels."""

from collections.abc import Mapping
from typing import Any

from tabnet_core.data.columns import name_and_unit as name_and_unit


def column_unit(record: Mapping[str, Any], name: str) -> str:
    """Such as "kmpl" or "€", or "" if there is none. `record` is a run's `spec.reading`."""
    return record.get("types", {}).get(name, {}).get("unit", "")


def with_unit(record: Mapping[str, Any], name: str) -> str:
    return name_and_unit(name, column_unit(record, name))
