"""Moved to models/tabnet/. Kept until its callers follow."""

from tabnet_core.models.tabnet.settings import Settings, checked_arguments  # noqa: F401
