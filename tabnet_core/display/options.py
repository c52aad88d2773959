"""Checking the options that a notebook passes to a chart."""

from tabnet_core.errors import TabNetLensError, quote_some


def position_of(what: str, value: object, known: list) -> int:
    """Where `value` is among the `known` ones. `what` names it in the refusal."""
    if value not in known:
        remedy = f"Choose from {quote_some(known, 12)}" if any(known) else "Leave it out"
        raise TabNetLensError(f"There is no {what} {value!r} here. {remedy}.")
    return known.index(value)
