"""Conditions on rows: the user's filters, and the rules that describe a cluster."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError
from tabnet_core.measures.cells import as_levels, cell_text, is_ordered
from tabnet_core.words import in_words

_CUTS = np.linspace(0.02, 0.98, 49)
_COMMONEST_LEVELS = 12
# A second condition must raise the F1 score by this much to be worth reading.
_LEAST_GAIN = 0.04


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
        name, low, high = in_words([self.name]), cell_text(self.low), cell_text(self.high)
        if self.low is None:
            return f"{name} is not blank" if self.high is None else f"{name} ≤ {high}"
        if low == high:
            return f"{name} is {low}"
        return f"{name} ≥ {low}" if self.high is None else f"{name} is from {low} to {high}"


@dataclass(frozen=True)
class OneOf:
    """For cells that went through `as_levels`."""

    name: str
    levels: tuple[str, ...]
    negated: bool = False

    def holds(self, cells: pd.Series) -> np.ndarray:
        return cells.isin(self.levels).to_numpy() != self.negated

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
    return limit.isoformat() if isinstance(limit, pd.Timestamp) else limit.item()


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
    typed = {key: pd.Timestamp(v) if isinstance(v, str) else v + 0 for key, v in limits.items()}
    return Within(str(name), **typed)


@dataclass(frozen=True)
class Rule:
    text: str
    precision: float  # of the rows that meet the rule, the share that is in the group
    recall: float  # of the group, the share that meets the rule


class RuleFinder:
    """Finds the one or two conditions on a table's columns that best pick out a group of rows."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._conditions: list[Condition] = []
        held = []
        for name, raw in table.items():
            cells = raw if is_ordered(raw) else as_levels(raw)
            for condition in _candidates(str(name), cells):
                self._conditions.append(condition)
                held.append(condition.holds(cells))
        self._held = np.array(held)  # (conditions, rows)

    def describe(self, group: np.ndarray) -> Rule:
        first, alone = self._best(self._held, group)
        second, together = self._best(self._held & self._held[first], group)
        chosen = [first, second] if together > alone + _LEAST_GAIN else [first]
        meets = self._held[chosen].all(axis=0)
        hits = int((meets & group).sum())
        text = all_of([self._conditions[index] for index in chosen])
        return Rule(text, hits / max(int(meets.sum()), 1), hits / int(group.sum()))

    @staticmethod
    def _best(held: np.ndarray, group: np.ndarray) -> tuple[int, float]:
        f1 = 2 * held[:, group].sum(axis=1) / (held.sum(axis=1) + group.sum())
        return int(f1.argmax()), float(f1.max())


def _candidates(name: str, cells: pd.Series) -> Iterator[Condition]:
    if not is_ordered(cells):
        for negated in (False, True):
            for level in cells.cat.categories[:_COMMONEST_LEVELS]:
                yield OneOf(name, (level,), negated)
        return
    yield Within(name)
    cuts = cells.dropna().quantile(_CUTS, interpolation="nearest").dropna().unique()
    for cut in cuts:
        # Rounded before it is tried, so that the rule as written is the rule as scored.
        limit = float(cell_text(cut, 3)) if isinstance(cut, float) else cut
        yield Within(name, high=limit)
        yield Within(name, low=limit)
