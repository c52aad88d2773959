"""The three groups of columns: needed, informative but covered by others, and without signal."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.noise_floor import MATTERS

NEEDED, COVERED, NO_SIGNAL = "needed", "covered", "no signal"


@dataclass(frozen=True)
class ColumnGroups:
    """Each list has its strongest column first."""

    needs: Needs
    covered: list[str]
    # Until the noise floor is known, the columns that are not needed cannot all be placed.
    no_signal: list[str]
    undecided: list[str]

    @classmethod
    def of(cls, needs: Needs, order: list[str], verdicts: pd.Series | None) -> Self:
        needed, informative = set(needs.columns), set(needs.used)
        if verdicts is None:
            return cls(needs, [], [], [name for name in order if name not in needed])
        informative |= set(verdicts.index[verdicts == MATTERS])
        covered = [name for name in order if name in informative and name not in needed]
        placed = needed | informative
        return cls(needs, covered, [name for name in order if name not in placed], [])

    @property
    def group_of(self) -> dict[str, str]:
        lists = {NEEDED: self.needs.columns, COVERED: self.covered, NO_SIGNAL: self.no_signal}
        return {name: group for group, names in lists.items() for name in names}

    def table(self) -> pd.DataFrame:
        """A row for each column, group by group. An undecided column's group is blank."""
        groups = self.group_of | dict.fromkeys(self.undecided)
        needs = {name: need for need in self.needs.needed for name in need.columns}
        losses = {name: vars(need.loss).values() for name, need in needs.items()}
        rows = [
            (
                group,
                *losses.get(name, [float("nan")] * 3),
                [other for other in needs[name].columns if other != name] if name in needs else [],
                self.needs.covered_by.get(name, []) if group == COVERED else [],
            )
            for name, group in groups.items()
        ]
        heads = ["group", "loss", "loss_low", "loss_high", "tested_with", "covered_by"]
        return pd.DataFrame(rows, list(groups), heads)
