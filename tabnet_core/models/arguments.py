"""Checks of constructor arguments, with errors that name the argument and its value."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from tabnet_core.errors import TabNetLensError


def check_whole(name: str, value: Any, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise TabNetLensError(
            f"{name}={value!r} is not valid. Use a whole number of {least} or more."
        )
    return int(value)


def check_number(name: str, value: Any, *, least: float, below: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) < below:
        limit = "" if below == math.inf else f", below {below:g}"
        raise TabNetLensError(
            f"{name}={value!r} is not valid. Use a number of {least:g} or more{limit}."
        )
    return float(value)


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise TabNetLensError(
            f"{name}={value!r} is unknown. Use {' or '.join(map(repr, choices))}."
        )
    return value


def seed_from(random_state: Any) -> int:
    """A seed for private generators. None draws a fresh one without touching global state."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return check_whole("random_state", random_state, least=0) % 2**32
