"""The steps of a sample of rows, the commonest paths through them, and a check of their order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, as_levels
from tabnet_core.data.design import Design, sample_rows
from tabnet_core.data.intervals import Interval
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import decision_margins
from tabnet_core.features.train import train
from tabnet_core.measures.conditions import Condition, OneOf, all_of, rows_meeting
from tabnet_core.measures.rules import describe_group
from tabnet_core.models.shapley import background_rows
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.stage import stage

PARTS = ("Training", "Validation", "Test")
STEPS_DRAWN = 3

_MOST_BRANCHES, _MOST_TWIGS, _LEAVES = 4, 3, 7  # at step 2, after each of those, and about in all
_LEAST_SHARE = 0.03
_LEAST_PARTING = 0.15  # of the variance of the predictions after step 1
# From what fit a rule is quoted, and without "mostly".
_FAIR_RULE, _EXACT_RULE = 0.6, 0.95


@dataclass(frozen=True, eq=False)
class StepSample:
    """The first `random_rows` are a fair sample in random order. Further test rows follow."""

    names: list[str]  # of the columns that the network sees, in the table's order
    table_rows: np.ndarray  # (rows,), positions in the user's table
    parts: np.ndarray  # (rows,), positions in PARTS
    y: np.ndarray  # (rows,)
    outputs: np.ndarray  # (rows, outputs)
    masks: np.ndarray  # (steps, rows, columns)
    step_shares: np.ndarray  # (rows, steps), of the decision
    aggregate: np.ndarray  # (rows, columns)
    member: int | None  # whose steps these are; None when they are the model's own, and paths
    closed: list[str] = field(default_factory=list)  # training found no need for them
    random_rows: int | None = None  # None for all
    # (steps + 1, rows, outputs): before any step, and then after each.
    predictions: np.ndarray | None = None
    ends_with_ensemble: bool = False

    @property
    def is_stepwise(self) -> bool:
        return self.member is None

    @property
    def open_counts(self) -> list[int]:
        """How many columns are open after each step."""
        return (self.masks[:, 0] > 0).sum(axis=1).cumsum().tolist()


def commonest_sets(opened: np.ndarray) -> np.ndarray:
    """For booleans (rows, columns): 0 for the rows with the commonest set, 1 for the next, …"""
    packed = np.packbits(opened, axis=1)
    _, sets, counts = np.unique(packed, axis=0, return_inverse=True, return_counts=True)
    return np.argsort(-counts, kind="stable").argsort()[sets]


@dataclass(frozen=True, eq=False)
class Branch:
    """Rows that open the same columns at this step, and did so at every step before it."""

    key: str  # empty at step 1, a letter at step 2, and a letter and a digit at step 3
    rows: np.ndarray  # positions in the sample
    columns: list[int]  # that this step opens
    share: float  # of all rows
    before: np.ndarray  # (outputs,): their mean prediction as they reach this step
    rule: str  # the values that send them here from the step before, if a short rule can say

    @property
    def step(self) -> int:
        return len(self.key)


def opened_columns(mask: np.ndarray) -> list[int]:
    """Of one step's mask for one row, or its mean for like rows: the largest share first."""
    return np.argsort(-mask, kind="stable")[: np.count_nonzero(mask)].tolist()


def find_paths(steps: StepSample, table: pd.DataFrame) -> list[Branch]:
    """Each branch comes before its own branches. Empty when the steps are no paths."""
    if not steps.is_stepwise or steps.predictions is None:
        return []
    opened, predictions, total = (
        steps.masks > 0,
        steps.predictions,
        steps.random_rows or len(steps.y),
    )
    # The ensemble makes no choice, so it is drawn only where it is the second step.
    depth = min(STEPS_DRAWN, max(len(opened) - steps.ends_with_ensemble, min(len(opened), 2)))
    cells = table[steps.names].iloc[steps.table_rows[:total]]

    def size(rows: np.ndarray) -> float:
        return int(np.count_nonzero(rows < total)) / total

    def grow(key: str, rows: np.ndarray, rule: str) -> Iterator[Branch]:
        step, fair = len(key), rows[rows < total]
        columns = opened_columns(steps.masks[step, fair].mean(axis=0))
        before = predictions[step, fair].mean(axis=0, dtype=float)
        yield Branch(key, rows, columns, size(rows), before, rule)
        if step + 1 == depth:
            return
        sets = commonest_sets(opened[step + 1, rows])
        room = np.clip(round(_LEAVES * size(rows)), 1, _MOST_TWIGS) if key else _MOST_BRANCHES
        ways = [way for place in range(room) if size(way := rows[sets == place]) >= _LEAST_SHARE]
        ways = ways if key else _parted(ways, predictions[1])
        seen = cells.iloc[fair, np.flatnonzero(opened[: step + 1, rows[0]].any(axis=0))]
        for place, way in enumerate(sorted(ways, key=size, reverse=True)):
            mark = str(place + 1) if key else ascii_uppercase[place]
            yield from grow(key + mark, way, _rule(seen, np.isin(fair, way)))

    return list(grow("", np.arange(len(steps.y)), ""))


def _parted(ways: list[np.ndarray], predictions: np.ndarray) -> list[np.ndarray]:
    """Values with unlike predictions get a way each, though they open the same columns next.

    The mean of the likeliest rows and the least likely ones would describe neither.
    """
    least, spread = (
        _LEAST_SHARE * len(predictions),
        predictions.var(axis=0).sum() * len(predictions),
    )

    def best_cut(rows: np.ndarray) -> tuple[float, list[np.ndarray]]:
        rows = rows[np.argsort(predictions[rows, predictions[rows].var(axis=0).argmax()])]
        values, left = predictions[rows] - predictions[rows].mean(axis=0), np.arange(1, len(rows))
        gains = (values.cumsum(axis=0)[:-1] ** 2).sum(axis=1) * len(rows) / (left * left[::-1])
        is_edge = np.abs(np.diff(values, axis=0)).max(axis=1) > 1e-5 * np.abs(values).max()
        gains = np.append(0, gains * is_edge * (np.minimum(left, left[::-1]) >= least))
        return gains.max(), [np.sort(part) for part in np.split(rows, [gains.argmax()])]

    while 0 < len(ways) <= _MOST_BRANCHES:
        cuts = [best_cut(way) for way in ways]
        place = int(np.argmax([gain for gain, _ in cuts]))
        if cuts[place][0] <= _LEAST_PARTING * spread:
            break
        ways = [*ways[:place], *cuts[place][1], *ways[place + 1 :]]
    return ways


def _rule(seen: pd.DataFrame, inside: np.ndarray) -> str:
    if inside.all():
        return ""
    ways = [describe_group(seen, inside).conditions]
    meets = rows_meeting(seen, ways[0])
    # One column can send both its low and its high values the same way.
    if seen.shape[1] == 1 and _fit(meets, inside) < _EXACT_RULE and inside[~meets].any():
        other = describe_group(seen[~meets], inside[~meets]).conditions
        either = meets | rows_meeting(seen, other)
        if other and _fit(either, inside) > _fit(meets, inside):
            ways, meets = [*ways, other], either
    text = ", or ".join(all_of([_affirmed(each, seen) for each in way]) for way in ways)
    fit = _fit(meets, inside) if text else 0
    return text if fit >= _EXACT_RULE else f"mostly {text}" if fit >= _FAIR_RULE else ""


def _fit(meets: np.ndarray, inside: np.ndarray) -> float:
    """The lower of a rule's precision and recall."""
    return (meets & inside).sum() / max(meets.sum(), inside.sum())


def _affirmed(condition: Condition, seen: pd.DataFrame) -> Condition:
    """`is DSL or Fibre`, in place of `is not No`, where so few levels are left."""
    if not (isinstance(condition, OneOf) and condition.negated):
        return condition
    others = as_levels(seen[condition.name]).value_counts().drop(list(condition.levels))
    is_short = len(others) <= 2 and others.min() >= FEWEST_ROWS
    return OneOf(condition.name, tuple(others.index)) if is_short else condition


TYPICAL, MOST_WRONG, LEAST_SURE = "Typical", "Most wrong", "Least sure"
ORDERS = ("TabNet's first choices", "Random columns", "Its last choices")

_FEWEST_ROWS, _RANDOM_ROWS, _MOST_ROWS = 200, 4_000, 24_000
_MOST_CELLS = 1_000_000  # of one step
_PICKS = 50
_CHECKED_ROWS, _DONORS = 300, 4
_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MOST_JUDGED = 4


@dataclass(frozen=True, eq=False)
class Masks:
    steps: StepSample
    picks: dict[str, list[int]]  # notable rows of the table, by the label of their button
    background: np.ndarray  # for SHAP
    paths: list[Branch] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # on the test rows, after each step
    unlimited_score: float | None = None  # of a model with `max_columns`, without that limit


@stage("masks", "Masks", needs=(train,), place=20)
def collect_masks(context: Context) -> Masks:
    context.report(0, "Reading the masks")
    model, problem, seed = context.models["tabnet"], context.problem, context.spec.seed
    steps = sample_steps(model, problem, seed)
    context.report(0.5, "Following the paths")
    is_test = steps.parts == PARTS.index("Test")
    test = problem.source_rows.searchsorted(steps.table_rows[is_test])
    assert steps.predictions is not None
    scores = [problem.score(outputs[is_test], rows=test) for outputs in steps.predictions[1:]]
    unlimited = None
    if steps.is_stepwise and not steps.ends_with_ensemble:
        unlimited = problem.score(model.ensemble_outputs(problem.codes[test]), rows=test)
    picks = _pick_rows(steps, is_test)
    if model.has_ranges:
        widths = np.ptp(model.interval(problem.codes[test]), axis=1)
        picks[LEAST_SURE] = _highest(widths, steps.table_rows[is_test])
    paths, background = find_paths(steps, context.table), background_rows(model, problem, seed)
    return Masks(steps, picks, background, paths, scores, unlimited)


def sample_steps(model: Any, problem: Problem, seed: int, member: int | None = None) -> StepSample:
    """Of random rows, and then of as many of the other test rows as there is room for."""
    seen, split = model.features.columns, problem.split
    room = int(np.clip(_MOST_CELLS // max(len(seen), model.n_outputs), _FEWEST_ROWS, _MOST_ROWS))
    shuffled = np.random.default_rng(seed).permutation(len(problem.y))
    first, others = np.split(shuffled, [min(_RANDOM_ROWS, max(room // 2, _FEWEST_ROWS))])
    rows = np.concatenate([first, others[np.isin(others, split.test)][: room - len(first) + 1]])
    blocks = []
    for some in np.array_split(rows, 1 + len(rows) * len(problem.names) // _MOST_CELLS):
        found = model.masks(problem.codes[some], member)
        by_step = np.concatenate([found.masks, found.aggregate.to_numpy()[None]])[..., seen]
        start = np.broadcast_to(found.start, found.predictions[:1].shape)
        predictions = np.concatenate([start, found.predictions])
        blocks.append((by_step.astype(np.float32), predictions, found.step_weights.T))
    masks, predictions, weights = (np.concatenate(each, 1) for each in zip(*blocks, strict=True))
    weights = np.where(weights.any(axis=0), weights, 1)  # Steps that are all silent count equally.
    return StepSample(
        names=[problem.names[index] for index in seen],
        table_rows=problem.source_rows[rows],
        parts=np.isin(rows, split.valid) + 2 * np.isin(rows, split.test),
        y=problem.y[rows],
        outputs=predictions[-1],
        masks=masks[:-1],
        step_shares=(weights / weights.sum(axis=0)).T,
        aggregate=masks[-1],
        member=found.member,
        closed=model.closed,
        random_rows=len(first),
        predictions=predictions,
        ends_with_ensemble=found.member is None and model.ends_with_ensemble,
    )


def _pick_rows(steps: StepSample, is_test: np.ndarray) -> dict[str, list[int]]:
    # By the probability of the true class, so that no threshold changes which is most wrong.
    if steps.outputs.shape[1] > 1:
        errors = 1 - steps.outputs[np.arange(len(steps.y)), steps.y]
    else:
        errors = np.abs(steps.outputs[:, 0] - steps.y)
    usual = np.median(steps.masks, axis=1, keepdims=True)
    distances = np.abs(steps.masks - usual).sum(axis=2).mean(axis=0)  # at most 2
    typicality = -distances - 2 * (errors > np.quantile(errors, 0.75))
    return {
        TYPICAL: _highest(typicality, steps.table_rows),
        MOST_WRONG: _highest(errors[is_test], steps.table_rows[is_test]),
        LEAST_SURE: [],
    }


def notable_rows(workspace: Workspace) -> dict[str, list[int]]:
    """Positions in the user's table, best example first. A list is empty where none applies."""
    masks, target = workspace.run.job(collect_masks).result, workspace.target
    if not target.classes:
        return masks.picks
    is_test = masks.steps.parts == PARTS.index("Test")
    margins = decision_margins(target, masks.steps.outputs[is_test])
    return masks.picks | {LEAST_SURE: _highest(-margins, masks.steps.table_rows[is_test])}


def _highest(scores: np.ndarray, rows: np.ndarray) -> list[int]:
    return rows[np.argsort(-scores, kind="stable")[:_PICKS]].tolist()


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """How far test rows' predictions move as their columns take other rows' values."""

    counts: np.ndarray  # how many columns were replaced
    # (ORDERS, counts, rows): the mean change in the value, or the probability that changed class.
    changes: np.ndarray
    units: np.ndarray | None = None  # of the rows, where some depend on one another

    @property
    def judged(self) -> int:
        """The place in `counts` where the orders are compared. The results have no say in it."""
        return int(np.searchsorted(self.counts, min(_MOST_JUDGED, self.counts[-1] // 3)))

    def mean(self, by_row: np.ndarray) -> Interval:
        return Design(len(by_row), groups=self.units).mean(by_row)

    @property
    def beats_random(self) -> bool:
        own, random, _ = self.changes[:, self.judged]
        return self.mean(own - random).side > 0


@stage("faithfulness", "Faithfulness of masks", needs=(collect_masks,), place=60)
def check_faithfulness(context: Context) -> Faithfulness:
    def report(fraction: float) -> None:
        context.report(fraction, "Replacing columns")

    report(0)
    model = context.models["tabnet"]
    return measure_faithfulness(model, context.problem, context.spec.seed, report)


def measure_faithfulness(
    model: Any, problem: Problem, seed: int, report: Callable[[float], None]
) -> Faithfulness:
    """Every order gets the same rows, and the same training rows as donors."""
    # Closing a column is the masks' own doing, so a random choice may fall on a closed one.
    seen = np.array([*model.features.columns, *map(problem.names.index, model.closed)])
    rng, rows = np.random.default_rng(seed), sample_rows(problem.split.test, _CHECKED_ROWS, seed)
    codes, counts = problem.codes[rows], [count for count in _COUNTS if count <= len(seen)]
    found = model.masks(codes)
    own = found.aggregate.to_numpy()
    if found.member is None:  # by the step that opens it, and then by its share of that step
        earliness = np.arange(len(found.masks), 0, -1)[:, None, None]
        own = ((found.masks > 0) * earliness + found.masks / 2).sum(axis=0)
    scores = np.stack([own, 0 * own, -own])[..., seen]
    before, changes = model.outputs(codes), np.zeros((len(ORDERS), len(counts), len(rows)))
    for turn in range(_DONORS):
        report(turn / _DONORS)
        donors = problem.codes[rng.choice(problem.split.train, len(rows))][:, seen]
        # Ties, such as the zeros of a sparse mask, fall anew for each donor.
        places = np.lexsort((rng.random(scores.shape), -scores)).argsort()
        for order, count in np.ndindex(changes.shape[:2]):
            mixed = codes.copy()
            mixed[:, seen] = np.where(places[order] < counts[count], donors, codes[:, seen])
            changes[order, count] += np.abs(model.outputs(mixed) - before).sum(axis=1)
    # What one class loses, others gain: count it once.
    changes /= _DONORS * min(before.shape[1], 2)
    return Faithfulness(np.array(counts), changes, problem.design.take(rows).units)
