"""What the test of needed columns finds. Names are the problem's."""

from dataclasses import dataclass, field

from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS, Metric

FALSE_DISCOVERY_RATE = 0.1
# A score is kept when it gives up at most this share of what all columns gain over the baseline.
TOLERANCE = 0.01


@dataclass(frozen=True)
class Need:
    """One column that is needed, or several that are tested as one."""

    columns: list[str]  # the most used first
    loss: Interval  # of score, when a model is fitted without them
    name: str = ""  # of a group that the user named

    @property
    def is_twins(self) -> bool:
        return len(self.columns) > 1 and not self.name


@dataclass(frozen=True)
class Needs:
    metric_key: str = "r2"
    rows: int = 0
    units: int = 0  # independent observations: rows, groups or stretches of time
    unit: str = "row"
    too_few: bool = False  # to tell whether any column is needed
    needed: list[Need] = field(default_factory=list)  # the largest loss first
    tested: list[str] = field(default_factory=list)
    used: list[str] = field(default_factory=list)  # clearly, by a model on all columns
    covered_by: dict[str, list[str]] = field(default_factory=dict)  # for the other columns
    smallest: list[str] = field(default_factory=list)  # empty when nothing was learned
    smallest_score: float | None = None
    with_all: float | None = None
    drifting: list[str] = field(default_factory=list)  # too slowly to be judged, as the target does
    limits: list[str] = field(default_factory=list)  # sentences on what was left out

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_key]

    @property
    def by_column(self) -> dict[str, Need]:
        return {name: need for need in self.needed for name in need.columns}
