"""Rules to act by: a threshold from a budget or from costs, or a distance from the range."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy

from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval
from tabnet_core.data.target import Budget, Costs, Target, Threshold
from tabnet_core.errors import TabNetLensError

TRAINING, VALIDATION, TEST, UNLABELLED = range(4)
PARTS = ("training", "validation", "test", "no outcome")
OPEN, HELD_OUT, ALL = "Rows without an outcome", "Held-out rows", "All rows"
PER_ROWS = 1000

Side = Literal["below", "above", "outside"]
Verdict = Literal["pays", "unclear", "does not pay", "untested"]

_SCOPES = {OPEN: [UNLABELLED], HELD_OUT: [VALIDATION, TEST], ALL: [TRAINING, VALIDATION, TEST]}
_NO_ROW = 2.0
_RIDGE, _NEWTON_STEPS = 0.05, 25


@dataclass(frozen=True)
class Far:
    side: Side = "outside"
    times: float = 1.5  # the distance from the prediction to the range's edge

    def selects(self, distances: np.ndarray) -> np.ndarray:
        signed = {"below": -distances, "above": distances, "outside": np.abs(distances)}
        return signed[self.side] > self.times


@dataclass(frozen=True, eq=False)
class Scores:
    """What the model says of each row of the table. Every decision is worked out from this."""

    target: str
    classes: list[str]  # empty for regression
    table_rows: int
    open_rows: int  # without an outcome; 0 when they are too few to be what the table is for
    rows: np.ndarray  # rising positions in the table: all, or a sample of a very large one
    parts: np.ndarray  # (rows,), positions in PARTS
    y: np.ndarray  # (rows,), class codes or values; NaN without an outcome
    outputs: np.ndarray  # (rows, classes) of probabilities, or (rows, 1)
    ranges: np.ndarray | None = None  # (rows, 2), for regression

    def against_rest(self, part: int, sought: int) -> tuple[np.ndarray, np.ndarray]:
        """Of one part's rows: whether each is of the class, and its probability of that."""
        inside = self.parts == part
        return self.y[inside] == sought, self.outputs[inside, sought]

    @cached_property
    def distances(self) -> np.ndarray:
        """Each row's error: −1 at the low edge of its range, 1 at the high edge, or NaN."""
        assert self.ranges is not None
        predicted, (low, high) = self.outputs[:, 0], self.ranges.T
        errors = self.y - predicted
        reach = np.where(errors < 0, predicted - low, high - predicted)
        # A range may end at its prediction, and a hair beyond that is not far.
        return errors / np.maximum(reach, np.maximum(0.05 * (high - low), 1e-12))

    @property
    def scopes(self) -> list[str]:
        """The usual one first. The model has seen the training rows, which would flatter a list."""
        if not self.classes:  # It only hides far rows there, so those that remain are real.
            return [HELD_OUT, ALL]
        if not (self.parts == UNLABELLED).any():
            return [HELD_OUT]
        return [OPEN, HELD_OUT] if self.open_rows else [HELD_OUT, OPEN]

    def among(self, scope: str | None) -> np.ndarray:
        return np.flatnonzero(np.isin(self.parts, _SCOPES[scope or self.scopes[0]]))

    def pick(self, rule: Threshold | Far, scope: str | None = None) -> np.ndarray:
        """The list, as positions in the scores, the most urgent first."""
        rows = self.among(scope)
        if isinstance(rule, Far):
            chosen, urgency = rule.selects(self.distances[rows]), np.abs(self.distances)
        else:
            chosen, urgency = rule.acts(self.outputs[rows]), self.outputs[:, rule.sought]
        return rows[chosen][np.argsort(-urgency[rows[chosen]], kind="stable")]


def choose_threshold(
    scores: Scores, sought: int, aim: int | Costs, scope: str | None = None
) -> Threshold:
    """Where a budget's list ends, or the cheapest on the validation rows."""
    if isinstance(aim, Costs):
        if not all(0 < cost < math.inf for cost in (aim.false_alarm, aim.miss)):
            raise TabNetLensError(
                "Both costs must be above zero: if an error were free, acting on all rows or on "
                "none would be best without any model. Enter what each error costs."
            )
        levels, acted, found = running_counts(*scores.against_rest(VALIDATION, sought))
        savings = aim.miss * found - aim.false_alarm * (acted - found)
        return Threshold(sought, _value_at(levels, int(savings.argmax())), costs=aim)
    if aim < 1:
        raise TabNetLensError("A budget needs at least one row. Enter a larger number.")
    probabilities = scores.outputs[scores.among(scope), sought]
    levels, acted, _ = running_counts(np.zeros(len(probabilities)), probabilities)
    cut = min(int(np.searchsorted(acted, aim)), len(levels))
    return Threshold(sought, _value_at(levels, cut), budget=Budget(aim, len(probabilities)))


def usual_budget(scores: Scores) -> int:
    """About a tenth of the rows to choose among."""
    return max(1, int(float(f"{len(scores.among(None)) / 10:.1g}")))


def running_counts(
    member: np.ndarray, probability: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct probabilities, falling, and the rows and members at each cut between them.

    Cut 0 takes no row and the last takes all. No threshold can part rows of equal probability.
    """
    levels, level_of_row = np.unique_inverse(-probability)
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


class Outcome:
    """What a threshold achieves on the test rows, of which `design` is part: it has every row.

    Members are the rows of the class sought, and those acted on are found.
    """

    def __init__(
        self, scores: Scores, threshold: Threshold, design: Design, scope: str | None = None
    ) -> None:
        self.scores, self.threshold, self.scope = scores, threshold, scope or scores.scopes[0]
        self.label, self._design = scores.classes[threshold.sought], design
        member, probability = scores.against_rest(TEST, threshold.sought)
        acted, test = probability >= threshold.value, design.take(scores.parts == TEST)
        self.rows, self.members = len(member), int(member.sum())
        self.acted, self.found = int(acted.sum()), int((acted & member).sum())
        self.precision, self.recall = test.mean(member, acted), test.mean(acted, member)
        self.lift = test.lift(member, acted)
        # With costs: what is saved on PER_ROWS rows, against acting on "none" and on "all".
        self.savings: dict[str, Interval] = {}
        if costs := threshold.costs:
            miss, false_alarm = PER_ROWS * costs.miss, PER_ROWS * costs.false_alarm
            gain = np.where(member, miss, -false_alarm)  # of acting on a row
            self.savings["none"] = test.mean(gain * acted, possible=(0, miss, -false_alarm))
            self.savings["all"] = test.mean(-gain * ~acted, possible=(0, -miss, false_alarm))

    def cost(self, acted: Any, found: Any) -> Any:
        """Of PER_ROWS rows, if so many test rows were acted on and so many members found."""
        costs = self.threshold.costs
        assert costs is not None
        total = costs.false_alarm * (acted - found) + costs.miss * (self.members - found)
        return total * PER_ROWS / self.rows

    @property
    def wanted(self) -> str:
        target = Target.of(self.scores.classes, name=self.scores.target)
        return target.outcome(self.threshold.sought)

    @property
    def simplest(self) -> str:
        """The better of "none" and "all", which the model has to beat."""
        return min(self.savings, key=lambda way: self.savings[way].estimate)

    @cached_property
    def reach(self) -> "Reach":
        """Of the list itself: counted where its outcomes are known, and else estimated."""
        scores, sought, held = self.scores, self.threshold.sought, self.scores.among(HELD_OUT)
        pool, picked = scores.among(self.scope), scores.pick(self.threshold, self.scope)
        member, design = scores.y[held] == sought, self._design.take(held)
        if self.scope == OPEN:
            return _estimated(scores.outputs[:, sought], held, member, design, pool, picked)
        listed = np.isin(held, picked)
        lift, count = design.lift(member, listed), float(member[listed].sum())
        at_random = float(member.mean() * len(picked))
        return Reach(len(picked), len(pool), Interval(count, count, count), at_random, lift.low > 1)

    @property
    def verdict(self) -> Verdict:
        if self.members in (0, self.rows):
            return "untested"
        if self.savings:
            is_clear = all(saving.low > 0 for saving in self.savings.values())
            is_ahead = all(saving.estimate > 0 for saving in self.savings.values())
        else:
            reach = self.reach
            is_clear, is_ahead = reach.is_clear, reach.members.estimate > reach.at_random
        return "pays" if is_clear and is_ahead else "unclear" if is_ahead else "does not pay"


@dataclass(frozen=True)
class Reach:
    rows: int  # on the list
    out_of: int
    members: Interval  # among them
    at_random: float  # among as many rows, picked blindly
    is_clear: bool  # the list's lead is beyond chance


def _estimated(
    probabilities: np.ndarray,
    held: np.ndarray,
    member: np.ndarray,
    design: Design,
    pool: np.ndarray,
    picked: np.ndarray,
) -> Reach:
    """The sum of the list's probabilities, recalibrated on the held-out rows (Platt)."""
    odds = scipy.special.logit(probabilities.clip(1e-6, 1 - 1e-6))
    x = np.c_[np.ones(len(odds)), (odds - odds[held].mean()) / (odds[held].std() or 1)]
    known, slopes = x[held], np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = scipy.special.expit(known @ slopes)
        hessian = known.T * (fitted * (1 - fitted)) @ known + _RIDGE * np.eye(2)
        slopes += np.linalg.solve(hessian, known.T @ (member - fitted) - _RIDGE * slopes)
    p = scipy.special.expit(x @ slopes)
    variances = p * (1 - p)

    def margin(gradient: np.ndarray) -> float:
        """By the delta method: what each held-out row does to a sum with this gradient."""
        pulls = design.mean((member - fitted) * (known @ np.linalg.solve(hessian, gradient)))
        return len(held) * (pulls.high - pulls.estimate)

    share, own = len(picked) / len(pool), variances[picked] @ x[picked]
    count, at_random = float(p[picked].sum()), float(p[pool].sum() * share)
    # The list's own luck comes on top of the doubt about the probabilities.
    half = float(np.hypot(margin(own), 1.96 * np.sqrt(variances[picked].sum())))
    members = Interval(count, count - half, count + half).clipped((0, len(picked)))
    is_clear = count - at_random > margin(own - share * variances[pool] @ x[pool])
    return Reach(len(picked), len(pool), members, at_random, bool(is_clear))
