"""Conditions on rows: the user's filters, and the rules of weak segments."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import as_levels, cell_text
from tabnet_core.data.columns import Category
from tabnet_core.errors import TabNetLensError
from tabnet_core.words import in_words, number_text


@dataclass(frozen=True)
class Within:
    """Both limits count as inside, and None sets none. A blank is outside."""

    name: str
    low: Any = None
    high: Any = None

    def holds(self, cells: pd.Series) -> np.ndarray:
        inside = cells.notna()
        if self.low is not None:
            inside &= cells >= self.low
        if self.high is not None:
            inside &= cells <= self.high
        return inside.to_numpy(dtype=bool, na_value=False)

    def __str__(self) -> str:
        name, low, high = in_words([self.name]), _limit_text(self.low), _limit_text(self.high)
        if self.low is None:
            return f"{name} is not blank" if self.high is None else f"{name} ≤ {high}"
        if low == high:
            return f"{name} is {low}"
        return f"{name} ≥ {low}" if self.high is None else f"{name} is from {low} to {high}"


def _limit_text(limit: Any) -> str:
    return number_text(limit, 6) if pd.api.types.is_number(limit) else cell_text(limit)


@dataclass(frozen=True)
class OneOf:
    """For cells that went through `as_levels`."""

    name: str
    levels: tuple[str, ...]
    negated: bool = False

    def holds(self, cells: pd.Series) -> np.ndarray:
        inside = cells.isin(self.levels).to_numpy()
        if not inside.any():  # a yes may have been stored as True
            spelled = Category(self.name, levels=list(self.levels))
            inside = ~np.isnan(spelled.encode(cells))
        return inside != self.negated

    def __str__(self) -> str:
        levels = [in_words([level]) for level in self.levels[:3]]
        if len(self.levels) > len(levels):
            levels.append(f"{len(self.levels) - len(levels):,} more")
        verb = "is not" if self.negated else "is"
        return f"{in_words([self.name])} {verb} {' or '.join(levels)}"


Condition = Within | OneOf


def all_of(conditions: Sequence[Condition]) -> str:
    """With commas where an "or" would leave it open what the "and" joins."""
    has_or = any(isinstance(each, OneOf) and len(each.levels) > 1 for each in conditions)
    return (", and " if has_or else " and ").join(map(str, conditions))


def rows_meeting(table: pd.DataFrame, conditions: Sequence[Condition]) -> np.ndarray:
    """Which rows of a table, with its cells as they were read, meet all the conditions."""
    meets = np.ones(len(table), dtype=bool)
    for condition in conditions:
        try:
            cells = table[condition.name]
            meets &= condition.holds(as_levels(cells) if isinstance(condition, OneOf) else cells)
        except (KeyError, TypeError) as error:
            raise TabNetLensError(
                f"The condition '{condition}' does not fit this table's columns. Choose it again."
            ) from error
    return meets


def conditions_text(conditions: Sequence[Condition]) -> str:
    """As JSON, short enough for an address."""
    given = [
        {key: value for key, value in asdict(c).items() if value is not None and value is not False}
        for c in conditions
    ]
    return json.dumps(given, ensure_ascii=False, separators=(",", ":"), default=_plain_limit)


def _plain_limit(limit: Any) -> Any:
    return limit.isoformat() if isinstance(limit, pd.Timestamp | pd.Timedelta) else limit.item()


def read_conditions(text: str) -> list[Condition]:
    """The reverse of `conditions_text`."""
    try:
        return [_read_condition(**given) for given in json.loads(text)]
    except (TypeError, ValueError, OverflowError) as error:
        raise TabNetLensError("These conditions cannot be read. Choose them again.") from error


def _read_condition(
    name: str, levels: Any = None, negated: bool = False, **limits: float | str
) -> Condition:
    if levels is not None:
        return OneOf(str(name), tuple(map(str, levels)), bool(negated))
    return Within(str(name), **{key: _read_limit(limit) for key, limit in limits.items()})


def _read_limit(limit: float | str) -> Any:
    if not isinstance(limit, str):
        return limit + 0
    return pd.Timedelta(limit) if limit.startswith("P") else pd.Timestamp(limit)
