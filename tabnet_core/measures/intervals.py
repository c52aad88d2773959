"""Moved to `data.intervals` and `data.design`."""

import numpy as np

from tabnet_core.data.intervals import COVERAGE, CorrectedFolds, Interval, PairedBootstrap
from tabnet_core.data.problem import Problem

__all__ = ["COVERAGE", "CorrectedFolds", "Interval", "PairedBootstrap"]


def resampling_units(problem: Problem, rows: np.ndarray | None = None) -> np.ndarray | None:
    design = problem.design.take(problem.split.test if rows is None else rows)
    return None if design.is_independent else design.units
