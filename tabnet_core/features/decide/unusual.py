"""Rows whose number lies far outside the range that the model gives it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabnet_core.features.decide.outcome import ACTED, MEMBER, Tally
from tabnet_core.features.decide.scores import TEST, Scores

Side = Literal["below", "above", "outside"]


@dataclass(frozen=True)
class Far:
    side: Side = "outside"
    times: float = 1.5  # the distance from the prediction to the range's edge

    def selects(self, distances: np.ndarray) -> np.ndarray:
        signed = {"below": -distances, "above": distances, "outside": np.abs(distances)}
        return signed[self.side] > self.times


class Unusual:
    """The table's far rows. The figures come from the test rows alone."""

    def __init__(self, scores: Scores, far: Far) -> None:
        assert scores.ranges is not None
        self.scores, self.far = scores, far
        self.is_far, test = far.selects(scores.distances), scores.parts == TEST
        inside = (scores.ranges[:, 0] <= scores.y) & (scores.y <= scores.ranges[:, 1])
        tally = Tally(self.is_far[test], inside[test], scores.test_units)
        self.share, self.held = tally.mean(ACTED), tally.mean(MEMBER)  # far, and inside their range
        self.gaps = np.abs(scores.y - scores.outputs[:, 0])[self.is_far & test]
