"""Which columns reliably beat their decoys.

A column's floor is the best score of any decoy of its kind in any repeat. The repeats share most of
their rows, so a chance likeness to the target follows a useless column through all of them; a floor
from each repeat's own few decoys would let such a column pass. Against all n decoys its chance is
at most about 1 / (n + 1).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.features.rankings.registry import all_methods

MATTERS, UNCLEAR, NOISE = "matters", "unclear", "noise"
VERDICT_LABELS = {MATTERS: "Matters", UNCLEAR: "Unclear", NOISE: "Like noise"}

RELIABLY = 0.8  # the share of repeats in which a column must beat its floor
# How many times as far above the decoys' mean as the floor a column must be, to pass the consensus
# on the word of one family.
_WIDE_MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class NoiseFloor:
    """Every frame is columns × methods."""

    floor: pd.DataFrame
    wins: pd.DataFrame  # the share of repeats above the floor
    wide_wins: pd.DataFrame  # the share above it by the wide margin

    @classmethod
    def from_repeats(cls, repeats: pd.DataFrame, names: list[str], keys: list[str]) -> Self:
        """`repeats` joins the results of `run_repeat`. A failed repeat counts as no win."""
        real, decoys = repeats[~repeats["is_decoy"]], repeats[repeats["is_decoy"]]
        kinds = real["kind"].iloc[: len(names)]
        by_kind = decoys.groupby("kind")[keys]
        # NaN for a constant column, which has no decoys and so never wins.
        floor = by_kind.max().reindex(kinds).clip(lower=0).set_axis(names)
        centre = by_kind.mean().reindex(kinds).to_numpy()
        # Where a method gave nothing to any decoy of a kind, the other kinds show its resolution.
        reach = floor.to_numpy() - centre
        wide = centre + _WIDE_MARGIN * np.where(reach > 0, reach, decoys[keys].max().clip(lower=0))
        scores = real[keys].to_numpy().reshape(-1, len(names), len(keys))

        def share_above(limit: np.ndarray) -> pd.DataFrame:
            return pd.DataFrame((scores > limit).mean(axis=0), index=names, columns=keys)

        return cls(floor, share_above(floor.to_numpy()), share_above(wide))

    @property
    def passes(self) -> pd.DataFrame:
        return self.wins >= RELIABLY

    def verdicts(self, counted: list[str]) -> pd.Series:
        """MATTERS when two families pass a column, or one does by the wide margin.

        No majority is asked for, since a column that acts only through an interaction is invisible
        to most methods. UNCLEAR when some method has it above the floor in most repeats.
        """
        families = [all_methods()[key].family for key in counted]
        votes = self.passes[counted].T.groupby(families).any().sum()
        convincing = (self.wide_wins[counted] >= RELIABLY).any(axis=1)
        matters = (votes >= min(2, len(set(families)))) | convincing
        possible = (self.wins[counted] > 0.5).any(axis=1)
        return pd.Series(np.select([matters, possible], [MATTERS, UNCLEAR], NOISE), votes.index)
