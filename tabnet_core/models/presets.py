"""Moved to models/tabnet/. Kept until its callers follow."""

from tabnet_core.models.tabnet.presets import PRESETS  # noqa: F401
