"""Rows whose number lies far outside the range that the model gives it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabnet_core.features.decide.outcome import ACTED, MEMBER, Tally
from tabnet_core.features.decide.scores import TEST, Scores
from tabnet_core.measures.intervals import Interval

Side = Literal["below", "above", "outside"]


@dataclass(frozen=True)
class Far:
    side: Side = "outside"
    times: float = 1.5  # the distance from the prediction to the range's edge

    def selects(self, distances: np.ndarray) -> np.ndarray:
        signed = {"below": -distances, "above": distances, "outside": np.abs(distances)}
        return signed[self.side] > self.times


@dataclass(frozen=True)
class Unusual:
    far: Far
    in_table: int
    # The others are of the test rows.
    rows: int
    found: int
    share: Interval
    typical_gap: float  # the median distance of those found from their prediction
    held: Interval  # the share of rows inside their range


def find_unusual(scores: Scores, far: Far) -> Unusual:
    assert scores.ranges is not None
    is_far, test = far.selects(scores.distances), scores.parts == TEST
    inside = (scores.ranges[:, 0] <= scores.y) & (scores.y <= scores.ranges[:, 1])
    tally = Tally(is_far[test], inside[test], scores.test_units)
    gaps = np.abs(scores.y - scores.outputs[:, 0])[is_far & test]
    return Unusual(
        far,
        in_table=int(is_far.sum()),
        rows=int(test.sum()),
        found=len(gaps),
        share=tally.mean(ACTED),
        typical_gap=float(np.median(gaps)) if len(gaps) else np.nan,
        held=tally.mean(MEMBER),
    )
