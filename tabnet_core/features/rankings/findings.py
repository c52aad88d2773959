"""Everything known so far about one problem's columns. The library, page and report all read it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.consensus import consensus_ranks, to_ranks
from tabnet_core.features.rankings.decoys import count_levels
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.method import Method
from tabnet_core.features.rankings.needed.groups import ColumnGroups
from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.noise_floor import MATTERS, NoiseFloor
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.signs import signs_of_dependence

CONSENSUS = "consensus"


@dataclass(frozen=True, eq=False)
class Findings:
    """Frames have one row for each column of the problem, in the table's order."""

    problem: Problem
    first: FirstPass  # with at least one ranking
    repeats: pd.DataFrame | None = None  # the joined results of `run_repeat`
    planned_repeats: int = 0
    needs: Needs | None = None

    @property
    def methods(self) -> list[Method]:
        return [all_methods()[key] for key in self.first.rankings]

    @property
    def shap_models(self) -> list[str]:
        return [name for name in ("tabnet", "xgboost") if f"shap_{name}" in self.first.rankings]

    @property
    def finished_repeats(self) -> int:
        return len(self.repeat_scores)

    @cached_property
    def levels(self) -> pd.Series:
        """The number of distinct values in each column's training rows."""
        return count_levels(self.problem)["levels"]

    @cached_property
    def scores(self) -> pd.DataFrame:
        columns = {key: ranking.scores for key, ranking in self.first.rankings.items()}
        return pd.DataFrame(columns, index=self.problem.names, dtype=float)

    @cached_property
    def repeat_scores(self) -> list[pd.DataFrame]:
        """Like `scores`, for each finished repeat; NaN where a method failed in it."""
        if self.repeats is None:
            return []
        real = self.repeats[~self.repeats["is_decoy"]].groupby("repeat")
        return [repeat[list(self.scores)].set_axis(self.problem.names) for _, repeat in real]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return to_ranks(self.scores).astype(int)

    @property
    def weak_models(self) -> list[str]:
        return [name for name, check in self.first.checks.items() if not check.beats_baseline]

    @cached_property
    def counted(self) -> list[str]:
        """The methods in the consensus: not those on a weak model, unless no others are left."""
        sound = [method.key for method in self.methods if method.model not in self.weak_models]
        return sound or list(self.first.rankings)

    @cached_property
    def noise(self) -> NoiseFloor | None:
        """None until two repeats are done."""
        if self.repeats is None or self.finished_repeats < 2:
            return None
        return NoiseFloor.from_repeats(self.repeats, self.problem.names, list(self.scores))

    @cached_property
    def verdicts(self) -> pd.Series | None:
        return None if self.noise is None else self.noise.verdicts(self.counted).rename("verdict")

    @cached_property
    def groups(self) -> ColumnGroups | None:
        """None until the test of needed columns is done."""
        return ColumnGroups.of(self.needs, self.order(), self.verdicts) if self.needs else None

    @cached_property
    def dependence(self) -> str:
        """A caution when rows look dependent and the split does not allow for it."""
        return signs_of_dependence(self.problem)

    @cached_property
    def above_noise(self) -> pd.DataFrame | None:
        if self.noise is None:
            return None
        return self.noise.passes.assign(**{CONSENSUS: self.verdicts == MATTERS})

    @cached_property
    def consensus(self) -> pd.Series:
        return self._consensus_of(self.scores)

    @cached_property
    def all_ranks(self) -> pd.DataFrame:
        """The consensus, then each method."""
        return pd.concat([self.consensus, self.ranks], axis=1)

    @cached_property
    def rank_range(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The best and the worst of `all_ranks` over the first pass and the repeats."""
        seen = [self.all_ranks]
        for scores in self.repeat_scores:
            seen.append(pd.concat([self._consensus_of(scores), to_ranks(scores)], axis=1))
        by_column = pd.concat(seen).groupby(level=0, sort=False)
        return by_column.min().astype(int), by_column.max().astype(int)

    def order(self, key: str = CONSENSUS) -> list[str]:
        """Column names from the most important down. Ties keep the table's order."""
        return list(self.all_ranks[key].sort_values(kind="stable").index)

    def _consensus_of(self, scores: pd.DataFrame) -> pd.Series:
        first = None if self.verdicts is None else self.verdicts == MATTERS
        return consensus_ranks(scores[self.counted], first)
