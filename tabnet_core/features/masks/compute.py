"""The stages behind Masks and One row: the steps of many rows, and a check of their order."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tabnet_core.data.design import Design, sample_rows
from tabnet_core.data.intervals import Interval
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import decision_margins
from tabnet_core.features.masks.paths import Branch, StepSample, find_paths
from tabnet_core.features.train import train
from tabnet_core.models.shapley import background_rows
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.stage import stage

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
    is_test = steps.is_test
    test = problem.source_rows.searchsorted(steps.table_rows[is_test])
    scores = [problem.score(outputs[is_test], rows=test) for outputs in steps.predictions[1:]]
    unlimited = None
    if steps.is_stepwise and not steps.ends_with_ensemble:
        unlimited = problem.score(model.ensemble_outputs(problem.codes[test]), rows=test)
    picks = _pick_rows(steps)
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


def _pick_rows(steps: StepSample) -> dict[str, list[int]]:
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
        MOST_WRONG: _highest(errors[steps.is_test], steps.table_rows[steps.is_test]),
        LEAST_SURE: [],
    }


def notable_rows(workspace: Workspace) -> dict[str, list[int]]:
    """Positions in the user's table, best example first. A list is empty where none applies."""
    masks, target = workspace.run.job(collect_masks).result, workspace.target
    if not target.classes:
        return masks.picks
    is_test = masks.steps.is_test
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
