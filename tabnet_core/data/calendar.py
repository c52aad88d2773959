"""The earlier name of `TableEncoder.parts`."""

from typing import Any


def calendar_parts(codes: Any, encoder: Any) -> Any:
    return encoder.parts(codes)
