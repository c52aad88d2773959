"""Moved to `data.problem` and `data.design`."""

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import MOST_CLASSES, Problem

__all__ = ["MOST_CLASSES", "sample_rows"]

thinned, commonest_classes, take_rows = Problem.thinned, Problem.commonest_classes, Problem.take
