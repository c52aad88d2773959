"""Choosing a threshold on the validation rows."""

import math

import numpy as np

from tabnet_core.errors import TabNetLensError
from tabnet_core.features.decide.scores import VALIDATION, Scores
from tabnet_core.measures.threshold import Budget, Costs, Threshold

_NO_ROW = 2.0


def choose_threshold(scores: Scores, sought: int, aim: Budget | Costs) -> Threshold:
    """The lowest that keeps to a budget, or the one with the lowest cost."""
    _check(aim)
    levels, acted, found = running_counts(*scores.against_rest(VALIDATION, sought))
    if isinstance(aim, Budget):
        allowed = round(aim.share * acted[-1])
        cut = max(1, int(np.searchsorted(acted, allowed, "right")) - 1)
        return Threshold(sought, _value_at(levels, cut), budget=aim)
    savings = aim.miss * found - aim.false_alarm * (acted - found)
    return Threshold(sought, _value_at(levels, int(savings.argmax())), costs=aim)


def usual_budget(scores: Scores) -> Budget:
    """About a tenth of the rows that await a decision, or else of the table."""
    among = scores.open_rows or scores.table_rows
    return Budget(max(1, int(float(f"{among / 10:.1g}"))), among)


def running_counts(
    member: np.ndarray, chance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct probabilities, falling, and the rows and members at each cut between them.

    Cut 0 takes no row and the last takes all. No threshold can part rows of equal probability.
    """
    levels, level_of_row = np.unique_inverse(-chance)
    acted = np.bincount(level_of_row).cumsum()
    found = np.bincount(level_of_row, member).cumsum()
    return -levels, np.r_[0, acted], np.r_[0, found]


def _value_at(levels: np.ndarray, cut: int) -> float:
    """The roundest number that makes this cut, so that the stated rule is the exact one."""
    if cut in (0, len(levels)):
        return 0.0 if cut else _NO_ROW
    lowest_in, highest_out = float(levels[cut - 1]), float(levels[cut])
    rounded = (round((lowest_in + highest_out) / 2, digits) for digits in range(2, 13))
    return next((value for value in rounded if highest_out < value <= lowest_in), lowest_in)


def _check(aim: Budget | Costs) -> None:
    if isinstance(aim, Budget) and min(aim.rows, aim.out_of) < 1:
        raise TabNetLensError("A budget needs at least one row. Enter a larger number.")
    if isinstance(aim, Costs) and not all(0 < c < math.inf for c in (aim.false_alarm, aim.miss)):
        raise TabNetLensError(
            "Both costs must be above zero: if an error were free, acting on all rows or on none "
            "would be best without any model. Enter what each error costs."
        )
