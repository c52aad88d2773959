"""Errors: where does the model fail, and for whom?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.errors.compute.drift import Check, check_rows
from tabnet_core.features.errors.compute.groups import ByGroup
from tabnet_core.features.errors.compute.stages import find_errors
from tabnet_core.features.errors.views import (
    VIEWS,
    as_json,
    error_cautions,
    segments,
    segments_table,
)

__all__ = [
    "ByGroup", "Check", "check_rows", "error_cautions", "find_errors", "segments", "segments_table"
]  # fmt: skip

FEATURE = Feature(
    page="errors",
    title="Errors",
    icon="troubleshoot",
    group="Check",
    position=80,
    views=VIEWS,
    as_json=as_json,
)
