"""The columns that changed between earlier rows and later ones, and whether a model still holds."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.columns import Cause, column_of
from tabnet_core.data.design import Design
from tabnet_core.data.intervals import COVERAGE, Interval
from tabnet_core.data.metrics import METRICS
from tabnet_core.data.target import is_labelled
from tabnet_core.display.trust import Trust, read_trust
from tabnet_core.features.errors.compute.segments import known_truth
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.models.cautions import find_cautions
from tabnet_core.runs.context import Workspace
from tabnet_core.words import counted, in_words, listed, percent

_BANDS = 10
_LEAST_SHIFT, _LEVEL = 0.1, 0.01
_LEAST_IMPORTANCE = 0.02
_FEWEST_TO_JUDGE = 30
_TO_99 = 1.31  # from the half width of a 95% interval, since several figures are checked
# A change counts from this much: of the lead over guessing, of the target's deviation, of rows.
_LEAST_LOSS, _LEAST_BIAS, _LEAST_MISS = 0.1, 0.1, 0.1
_CHANGES = {
    Cause.BLANK: "has lost values",
    Cause.UNSEEN: "has new levels",
    Cause.ABOVE: "has moved above its range",
    Cause.BELOW: "has moved below its range",
    Cause.LARGER: "is far larger, as if in another unit",
    Cause.SMALLER: "is far smaller, as if in another unit",
}
_MOVED = "has moved"


@dataclass(frozen=True, eq=False)
class Drift:
    column: str
    shift: float  # the share of the rows that would have to change group to undo it
    groups: list[str]
    before: np.ndarray  # each group's share of the training rows
    after: np.ndarray  # and of the later rows

    def in_words(self, later: str) -> str:
        group = int(np.abs(self.after - self.before).argmax())
        return (
            f"{in_words([self.column])} is {in_words([self.groups[group]])} in "
            f"{percent(self.before[group])} of the training rows, and {percent(self.after[group])} "
            f"of the {later} rows."
        )


def find_drifts(table: pd.DataFrame, is_later: np.ndarray, worth: float = 1) -> list[Drift]:
    """The columns whose later rows differ, by much and beyond chance. A row is `worth` so many."""
    drifts = []
    for name, cells in table.items():
        bands = column_of(cells).bands(cells, _BANDS).cat.remove_unused_categories()
        counts = np.array([bands[side].value_counts(sort=False) for side in (~is_later, is_later)])
        before, after = counts / counts.sum(axis=1, keepdims=True)
        shift = float(np.abs(after - before).sum() / 2)
        # Pearson's test. Importing scipy.stats for it would slow down every prediction.
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        p_value = scipy.special.chdtrc(
            len(before) - 1, worth * ((counts - expected) ** 2 / expected).sum()
        )
        if shift >= _LEAST_SHIFT and p_value * table.shape[1] < _LEVEL:
            drifts.append(Drift(str(name), shift, list(bands.cat.categories), before, after))
    return sorted(drifts, key=lambda drift: -drift.shift)


@dataclass(frozen=True, eq=False)
class Check:
    """Whether a run's model still holds on new rows. As text, it is the sentence."""

    holds: bool
    sentence: str
    details: list[str]
    columns: pd.DataFrame  # `column`, `change` and `share` of the rows, for each that changed
    figures: dict[str, Any]  # `rows`; with outcomes, `metric`, `score`, `original`, `bias`, …

    def __repr__(self) -> str:
        return self.sentence


def check_rows(workspace: Workspace, typed: pd.DataFrame) -> Check:
    """`typed` has the new rows, read as training's were, with the target if it is known."""
    spec, model, trust = workspace.run.spec, workspace.model(), read_trust(workspace.run)
    assert trust is not None
    X = typed.reindex(columns=list(spec.columns)).reset_index(drop=True)
    codes = model.encoder.transform(X)
    columns, details = _changed_columns(workspace, X, codes)
    changes = listed([f"{in_words([name])} {change}" for name, change, _ in columns.values[:3]])
    changes += f" ({len(columns):,} columns changed)" * (len(columns) > 3)
    weights = np.ones(len(X))
    for name in filter(None, (spec.weight if spec.weight in typed else None, spec.exposure)):
        weights *= np.asarray(pd.to_numeric(typed.get(name, np.nan), errors="coerce"), dtype=float)
    cells = typed.get(spec.target, pd.Series(np.nan, typed.index))
    known = np.flatnonzero(is_labelled(cells) & (weights > 0))
    figures: dict[str, Any] = {"rows": len(X), "labelled_rows": len(known)}
    rows, holds = counted(len(X), "row"), columns.empty
    if len(known) >= _FEWEST_TO_JUDGE:
        faults, told, more = _against_truth(
            workspace, trust, typed.iloc[known], codes[known], weights[known]
        )
        holds = not faults and bool((columns["change"] == _MOVED).all())
        changes = f"{'but ' * (not faults)}{changes}" * bool(changes)
        verdict = "still holds" if holds else "no longer holds" if faults else "may no longer hold"
        judged = f"these {len(known):,} rows"
        if holds and not (more["score"]["low"] or 0) > max(trust.check.baseline, 0):
            verdict, judged = "may still hold", f"{judged}, which cannot tell it from guessing"
        evidence = "; ".join(dict.fromkeys(filter(None, [*faults, *told, changes])))
        sentence = f"The model {verdict} on {judged}: {evidence}."
        figures |= more
    elif changes:
        sentence = f"The model may no longer hold on {'these ' * (len(X) > 1)}{rows}: {changes}."
    elif len(X) < _FEWEST_TO_JUDGE:
        sentence = f"Nothing is amiss in {rows}, but it takes {_FEWEST_TO_JUDGE} to see a change."
    else:
        sentence = (
            f"The model should still hold on these {rows}: no column that matters has changed. "
            f"Only their true {in_words([spec.target])} can confirm it."
        )
    if not trust.is_useful:
        holds, sentence = False, trust.warning
    return Check(holds, sentence, details, columns, figures)


def _changed_columns(
    workspace: Workspace, X: pd.DataFrame, codes: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """Of those that matter. New dates are always later, which is no change."""
    problem, model = workspace.problem, workspace.model()
    found: dict[str, tuple[str, float]] = {}
    doubts = find_cautions(model, X, codes, encoder=problem.encoder).doubts
    for name, cause, rows in sorted(doubts, key=lambda doubt: -doubt.rows.mean()):
        if rows.mean() >= _LEAST_SHIFT and (rows.sum() > 2 or rows.all()):
            found.setdefault(name, (_CHANGES[cause], float(rows.mean())))
    least = min(_LEAST_IMPORTANCE, 0.5 / len(problem.names))
    columns = [
        column
        for column, share in zip(problem.encoder.columns, model.feature_importances, strict=True)
        if share >= least and column.kind in ("number", "category")
        and column.name != workspace.run.spec.split.column
    ]  # fmt: skip
    drifts, train = [], problem.split.train
    if columns and len(X) >= _FEWEST_TO_JUDGE:
        both = {
            c.name: pd.concat([problem.X[c.name].iloc[train], c.read(X[c.name])], ignore_index=True)
            for c in columns
        }
        groups = problem.design.take(train).groups
        worth = 1 if groups is None else len(np.unique(groups)) / len(groups)
        is_new = np.arange(len(train) + len(X)) >= len(train)
        drifts = find_drifts(pd.DataFrame(both), is_new, worth)
    for drift in drifts:
        lost = X[drift.column].isna().mean() - problem.X[drift.column].isna().mean()
        change = _CHANGES[Cause.BLANK] if lost > drift.shift / 2 else _MOVED
        found.setdefault(drift.column, (change, drift.shift))
    records = [(name, *change) for name, change in found.items()]
    frame = pd.DataFrame(records, columns=["column", "change", "share"])
    return frame, [drift.in_words("new") for drift in drifts]


def _against_truth(
    workspace: Workspace, trust: Trust, typed: pd.DataFrame, codes: np.ndarray, weights: np.ndarray
) -> tuple[list[str], list[str], dict[str, Any]]:
    """The faults and all findings as clauses, then the figures: the score, bias and coverage."""
    problem, target, model = workspace.problem, workspace.target, workspace.model()
    split, test = workspace.run.spec.split, problem.split.test
    y = known_truth(target, typed[target.name])
    y = y / typed[target.exposure].to_numpy(dtype=float) if target.exposure else y
    is_grouped = split.kind == "group" and split.column in typed
    groups = pd.factorize(typed[split.column])[0] if is_grouped else None
    design = Design(len(y), groups, weights=weights if np.ptp(weights) else None)
    if target.classes:  # A class that training lacks has no probability to score.
        y, codes, design = y[y >= 0], codes[y >= 0], design.take(y >= 0)
    outputs, earlier = model.outputs(codes), model.outputs(problem.codes[test])
    old_y, old_design = problem.y[test], problem.design.take(test)
    check, metric, sought = trust.check, METRICS[trust.check.metric], target.sought
    score = design.bootstrap(metric, y, {"": outputs}, target.default_class).score("")
    tested = problem.bootstrap({"": earlier}, metric).score("")
    # The original may rest on more rows than the test rows, by cross-validation.
    width = (tested.estimate - tested.low) * np.sqrt(len(test) / max(check.rows, len(test)))
    original = Interval(check.score, check.score - width, check.score + width)
    least = _LEAST_LOSS * abs(check.score - check.baseline)
    is_worse = _differs(score, original, least) and metric.sign * (score.estimate - check.score) < 0
    if not target.classes:  # Rows that vary less have a lower R² with no larger errors.
        is_worse &= target.losses(y, outputs).mean() > target.losses(old_y, earlier).mean()
    now, then = score.in_words(metric.format), metric.format(check.score)
    found = {f"{in_sentence(metric)} is {now}, against {then} originally": is_worse}

    bias = design.mean(outputs[:, sought] - target.actual(y, sought))
    usual = old_design.mean(earlier[:, sought] - target.actual(old_y, sought))
    size, least = abs(bias.estimate), _LEAST_BIAS * target.actual(problem.y, sought).std()
    by, side = target.change_text(size), "high" if bias.estimate > 0 else "low"
    lean = f"the predicted {target.quantity(sought)} is {by} too {side} on average"
    found[lean] = _differs(bias, usual, least) and size > max(least, abs(usual.estimate))
    figures = {"score": score, "bias": bias}
    if trust.promises_ranges:
        low, high = model.interval(codes, COVERAGE).T
        figures["coverage"] = held = design.mean((low <= y) & (y <= high))
        ranges = f"the {percent(COVERAGE)} ranges hold {held.in_words(percent)} of the true values"
        found[ranges] = held.high < COVERAGE - _LEAST_MISS
    plain = {
        name: {key: None if np.isnan(value) else value for key, value in asdict(figure).items()}
        for name, figure in figures.items()
    }
    faults = [told for told, fails in found.items() if fails]
    return faults, list(found), {"metric": metric.key, "original": check.score, **plain}


def _differs(new: Interval, old: Interval, least: float) -> bool:
    margin = _TO_99 * np.hypot(new.high - new.low, old.high - old.low) / 2
    return bool(abs(new.estimate - old.estimate) > np.fmax(margin, least))
