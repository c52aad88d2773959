"""Kept until its callers follow."""

from tabnet_core.training.loop import train  # noqa: F401
