"""The groups of columns: needed, informative but covered by others, and without signal."""

from dataclasses import astuple, dataclass
from typing import Self

import pandas as pd

from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.noise_floor import MATTERS

NEEDED, COVERED, NO_SIGNAL, CANNOT_TELL = "needed", "covered", "no signal", "cannot tell"


@dataclass(frozen=True, eq=False)
class ColumnGroups:
    needs: Needs
    group_of: dict[str, str]  # of every column: group by group, each with its strongest first
    verdicts: pd.Series | None  # without the noise floor, only the needed columns can be placed

    @classmethod
    def of(cls, needs: Needs, order: list[str], verdicts: pd.Series | None) -> Self:
        def place(name: str) -> str:
            if verdicts is None or needs.too_few or name in needs.drifting:
                return CANNOT_TELL
            return COVERED if name in needs.used or verdicts[name] == MATTERS else NO_SIGNAL

        group_of = dict.fromkeys(needs.by_column, NEEDED)
        others = {name: place(name) for name in order if name not in group_of}
        for group in (COVERED, CANNOT_TELL, NO_SIGNAL):
            group_of |= {name: own for name, own in others.items() if own == group}
        return cls(needs, group_of, verdicts)

    @property
    def has_floor(self) -> bool:
        return self.verdicts is not None

    def names(self, group: str) -> list[str]:
        return [name for name, own in self.group_of.items() if own == group]

    def table(self) -> pd.DataFrame:
        needs, rows = self.needs.by_column, []
        for name, group in self.group_of.items():
            loss = astuple(needs[name].loss) if name in needs else [float("nan")] * 3
            partners = [n for n in needs[name].columns if n != name] if name in needs else []
            covers = self.needs.covered_by.get(name, []) if group == COVERED else []
            rows.append((group, *loss, partners, covers))
        heads = ["group", "loss", "loss_low", "loss_high", "tested_with", "covered_by"]
        return pd.DataFrame(rows, list(self.group_of), heads)
