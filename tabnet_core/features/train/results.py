"""What training leaves beside the model."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tabnet_core.features.train.honesty import ProbabilityCheck, RangeCheck
from tabnet_core.measures.baseline import BaselineCheck


@dataclass(frozen=True)
class TrainingSummary:
    check: BaselineCheck  # on the test rows
    device: str
    fit_seconds: float
    rows: dict[str, int]  # train, valid and test
    settings: dict[str, Any]  # as used, with the preset's choices filled in
    screened_out: list[str]
    closed: list[str] = field(default_factory=list)
    # One of the two, as the task allows. Neither on a run of format 1.
    ranges: RangeCheck | None = None
    probabilities: ProbabilityCheck | None = None

    @property
    def honesty(self) -> RangeCheck | ProbabilityCheck | None:
        return self.ranges or self.probabilities


@dataclass(frozen=True, eq=False)
class Training:
    history: pd.DataFrame  # one row an epoch
    summary: TrainingSummary | None = None  # once it is done


@dataclass(frozen=True)
class PretrainingSummary:
    rows: int
    unlabelled: int


@dataclass(frozen=True, eq=False)
class Pretraining:
    history: pd.DataFrame
    summary: PretrainingSummary | None = None
