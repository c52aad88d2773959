"""Kept until its callers follow."""

from tabnet_core.parallel import thread_count  # noqa: F401
