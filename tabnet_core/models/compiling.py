"""Moved to models/tabnet/. Kept until its callers follow."""

from tabnet_core.models.tabnet.compiling import compiled_form  # noqa: F401
