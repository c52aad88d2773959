"""What a threshold achieves on the test rows, with 95% intervals."""

from typing import Any, Literal

import numpy as np
from scipy.special import stdtrit

from tabnet_core.features.decide.scores import TEST, Scores
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.threshold import Threshold

PER_ROWS = 1000

# Every row is of one of four kinds. These pick them out of an array with a number for each.
PASSED, MISSED, FALSE_ALARM, FOUND = np.eye(4)
ACTED, MEMBER, ANY = FALSE_ALARM + FOUND, MISSED + FOUND, np.ones(4)

# As in Agresti and Coull's interval: a kind that happened not to occur is still uncertain.
_IMAGINED_ROWS = 2

Verdict = Literal["pays", "unclear", "does not pay", "untested"]


class Tally:
    """Shares of the four kinds of row. Intervals come from the delta method, summed over units."""

    def __init__(self, acted: np.ndarray, member: np.ndarray, units: np.ndarray) -> None:
        cells = 4 * units + 2 * acted + member
        self._by_unit = np.bincount(cells, minlength=4 * (units.max() + 1)).reshape(-1, 4)
        self._counts = self._by_unit.sum(axis=0)

    def count(self, kinds: np.ndarray) -> int:
        return int(self._counts @ kinds)

    def mean(self, worth: np.ndarray, among: np.ndarray = ANY) -> Interval:
        """Of a number for each kind, over the rows of some kinds."""
        if not (rows := self.count(among)):
            return Interval(np.nan, np.nan, np.nan)
        mean = self._counts @ (worth * among) / rows
        interval = self._interval(mean, (worth - mean) * among / rows)
        return interval.clipped((worth[among > 0].min(), worth[among > 0].max()))

    def lift(self) -> Interval:
        """How many times as often a row acted on is of the class as any row is."""
        rows, acted, members, found = map(self.count, (ANY, ACTED, MEMBER, FOUND))
        if not acted or not members:
            return Interval(np.nan, np.nan, np.nan)
        lift = found * rows / (acted * members)
        slope = FOUND * rows / (acted * members) + lift * (
            1 / rows - ACTED / acted - MEMBER / members
        )
        return self._interval(lift, slope).clipped((0, np.inf))

    def _interval(self, estimate: float, slope: np.ndarray) -> Interval:
        """`slope` is what one more row of each kind would add to the estimate."""
        sizes = self._by_unit.sum(axis=1).astype(float)
        units = sizes.sum() ** 2 / (sizes**2).sum()
        if units < 2:
            return Interval(float(estimate), np.nan, np.nan)
        variance = ((self._by_unit @ slope) ** 2).sum() * units / (units - 1)
        half = stdtrit(units - 1, 0.975) * np.sqrt(variance + _IMAGINED_ROWS * slope @ slope)
        return Interval(float(estimate), float(estimate - half), float(estimate + half))


class Outcome:
    """Members are the rows of the class sought, and those acted on are found."""

    def __init__(self, scores: Scores, threshold: Threshold) -> None:
        self.scores, self.threshold = scores, threshold
        self.label = scores.classes[threshold.sought]
        member, chance = scores.against_rest(TEST, threshold.sought)
        tally = Tally(chance >= threshold.value, member, scores.test_units)
        self.rows, self.members = tally.count(ANY), tally.count(MEMBER)
        self.acted, self.found = tally.count(ACTED), tally.count(FOUND)
        self.precision = tally.mean(FOUND, among=ACTED)
        self.recall = tally.mean(FOUND, among=MEMBER)
        self.lift = tally.lift()
        # With costs: what is saved on PER_ROWS rows, against acting on "none" and on "all".
        self.savings: dict[str, Interval] = {}
        if costs := threshold.costs:
            miss, false_alarm = PER_ROWS * costs.miss, PER_ROWS * costs.false_alarm
            self.savings["none"] = tally.mean(miss * FOUND - false_alarm * FALSE_ALARM)
            self.savings["all"] = tally.mean(false_alarm * PASSED - miss * MISSED)

    def cost(self, acted: Any, found: Any) -> Any:
        """Of PER_ROWS rows, if so many test rows were acted on and so many members found."""
        costs = self.threshold.costs
        assert costs is not None
        total = costs.false_alarm * (acted - found) + costs.miss * (self.members - found)
        return total * PER_ROWS / self.rows

    @property
    def wanted(self) -> str:
        return f"{self.scores.target} = {self.label}"

    @property
    def simplest(self) -> str:
        """The better of "none" and "all", which the model has to beat."""
        return min(self.savings, key=lambda way: self.savings[way].estimate)

    @property
    def verdict(self) -> Verdict:
        if self.members in (0, self.rows) or not (self.acted or self.savings):
            return "untested"
        gains, nothing = (self.savings.values(), 0) if self.savings else ([self.lift], 1)
        if all(gain.low > nothing for gain in gains):
            return "pays"
        return "unclear" if all(gain.estimate > nothing for gain in gains) else "does not pay"
