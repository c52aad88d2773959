"""Moved to `checks.columns`."""

from tabnet_core.data.checks.columns import has_id_name

__all__ = ["has_id_name"]
