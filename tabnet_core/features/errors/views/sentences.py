"""Errors in words. Rules name only round values, and levels that several rows share."""

from itertools import compress

import numpy as np
import pandas as pd

from tabnet_core.data.target import Target
from tabnet_core.features.errors.compute import groups
from tabnet_core.features.errors.compute.groups import RIVALS, SMALL_GROUP, ByGroup
from tabnet_core.features.errors.compute.segments import FEWEST_TO_SEARCH, Segment
from tabnet_core.features.errors.compute.stages import MOST_COLUMNS, Errors, OverTime
from tabnet_core.runs.context import Workspace
from tabnet_core.words import counted, fixed_text, in_words, percent

_FEW_TEST_ROWS = 500


def errors_headline(result: Errors) -> str:
    if not result.error.estimate:
        return f"The model made no mistake on the {counted(len(result.y), 'test row')}."
    if min(result.finding_rows, len(result.y)) < FEWEST_TO_SEARCH:
        return "There are too few held-out rows to tell where the model does worst."
    if not result.segments:
        return "No kind of row was found to be clearly harder for the model than the rest."
    segment = result.segments[0]
    error, rows = (
        result.amount(segment.error.estimate),
        f"those {segment.confirming_rows:,} test rows",
    )
    errs = (
        f"gets {error} of {rows} wrong"
        if result.classes
        else f"is off by {error} on average in {rows}"
    )
    if result.allows_for_size and np.isfinite(segment.ratio):
        return (
            f"For the size of its predictions, the model does worst where {segment.rule}: it "
            f"{errs}, {fixed_text(segment.ratio, 1)} times as much as is usual at that size."
        )
    others = f"{result.amount(segment.elsewhere)} {'of' if result.classes else 'in'} the others"
    return f"The model does worst where {segment.rule}: it {errs}, against {others}."


def basis(workspace: Workspace, result: Errors) -> str:
    spec = workspace.run.spec
    told = [
        f"Rules are found on {counted(result.finding_rows, 'validation row')}, then confirmed and "
        f"measured on {counted(len(result.y), 'test row')}, split {spec.split.describe()}. "
        "Intervals are 95%.",
        f"Figures are weighted by {in_words([spec.weight])}." if spec.weight else "",
        _decision_note(workspace.target),
    ]
    if len(spec.columns) > MOST_COLUMNS:
        told.append(f"Only the {MOST_COLUMNS} columns that TabNet attends to most are searched.")
    if result.allows_for_size:
        told.append("Errors grow with the prediction here, so large values alone make no segment.")
    if not result.segments and len(result.y) < _FEW_TEST_ROWS:
        told.append("With so few rows, only a large difference could show.")
    return " ".join(filter(None, told))


def _decision_note(target: Target) -> str:
    if target.threshold is None:
        return ""
    rule = target.threshold.rule(in_words([target.labels[target.sought]]))
    return f"Predictions follow the run's decision, which selects {rule}."


def segment_sentence(result: Errors, segment: Segment) -> str:
    """How much of the error it holds, and of what kind that is."""
    whole, kind = ("mistakes", _kind_of_mistake) if result.classes else ("error", _lean)
    return (
        f"These {segment.confirming_rows:,} test rows are {percent(segment.share)} of all, and "
        f"hold {percent(segment.share_of_errors)} of the {whole}. {kind(result, segment)}"
    )


def _kind_of_mistake(result: Errors, segment: Segment) -> str:
    assert segment.mistake is not None and segment.expected is not None
    true, predicted = (in_words([result.classes[code]]) for code in segment.mistake)
    kind = f"In {percent(segment.mistake_share)} of its mistakes, {true} is taken for {predicted}."
    verdict = "too sure" if segment.expected < 0.9 * segment.error.low else "not clearly too sure"
    expects = f"By its own probabilities the model expects {percent(segment.expected)} wrong"
    return f"{kind} {expects}, so it is {verdict} of itself here."


def _lean(result: Errors, segment: Segment) -> str:
    assert segment.bias is not None
    if not segment.bias.side:
        return "Its predictions scatter both ways, with no clear lean."
    side, by = "high" if segment.bias.side > 0 else "low", abs(segment.bias.estimate)
    return f"It predicts too {side} here, by {result.amount(by)} on average."


def _figure_words(result: Errors, figure: str, sought: int) -> str:
    """What a figure by group is, as the subject of a sentence."""
    if not result.classes:
        target = in_words([result.target])
        return {
            groups.ERROR: "The average error",
            groups.ACTUAL: f"The actual {target}",
            groups.PREDICTED: f"The predicted {target}",
            groups.BIAS: "The bias (predicted less actual)",
        }[figure]
    label = f"{in_words([result.target])} = {in_words([result.classes[sought]])}"
    return {
        groups.ERROR: "The share of wrong predictions",
        groups.ACTUAL: f"The share of rows with {label}",
        groups.SELECTED: f"The share selected as {label}",
        groups.TRUE_POSITIVES: f"The share of rows with {label} that are found",
        groups.FALSE_POSITIVES: f"The share of other rows wrongly selected as {label}",
    }[figure]


def groups_sentence(result: Errors, split: ByGroup, figure: str, sought: int) -> str:
    subject, column = _figure_words(result, figure, sought), in_words([split.column])
    gap = split.gap(figure)
    if gap is None:
        return f"Comparing by {column} takes two groups of at least {SMALL_GROUP} test rows."
    high, low = (result.amount(split.means[figure][g].estimate) for g in (gap.higher, gap.lower))
    if not gap.is_clear:
        span = f"is {high} throughout" if high == low else f"runs from {low} to {high}"
        return f"{subject} does not clearly differ by {column}: it {span}."
    higher, lower = (in_words([split.names[group]]) for group in (gap.higher, gap.lower))
    return f"{subject} is {high} where {column} is {higher}, against {low} where it is {lower}."


def small_groups_note(split: ByGroup, figure: str) -> str:
    small = list(compress(split.names, np.less(split.bases[figure], SMALL_GROUP)))
    note = f"Not compared, with under {SMALL_GROUP} rows to judge by: {in_words(small)}."
    return note if small else ""


def figures_note(result: Errors, target: Target, sought: int) -> str:
    basis = f"From {counted(len(result.y), 'test row')}, with 95% intervals."
    if not result.classes:
        return f"{basis} Error is the mean distance from the truth; bias is predicted less actual."
    about = f"Positive means {in_words([result.target])} = {in_words([result.classes[sought]])}."
    return f"{basis} {about} {_decision_note(target) or 'Each row gets its most probable class.'}"


def time_sentence(result: Errors, time: OverTime) -> str:
    earlier, later = result.amount(time.earlier), result.amount(time.later)
    change = f"{earlier} on the validation rows, then {later} on the test rows, which come later"
    verdict = {1: "grows", -1: "shrinks", 0: "shows no clear change"}[time.trend]
    return f"The error {verdict} over time: {change}."


def drift_sentence(time: OverTime) -> str:
    if not time.drifts:
        return "No column drifted between the training rows and the test rows."
    names = in_words([drift.column for drift in time.drifts], 3)
    return f"Between the training rows and the test rows, {names} drifted."


def disagreement_sentence(
    result: Errors, target: Target, y: np.ndarray, outputs: dict[str, np.ndarray]
) -> str:
    ours, theirs = (target.predicted(outputs[name]) for name in RIVALS)
    if not target.classes:
        closer = percent(np.mean(np.abs(ours - y) < np.abs(theirs - y)))
        return (
            f"TabNet's and XGBoost's predictions are typically "
            f"{result.amount(np.median(np.abs(ours - theirs)))} apart, and TabNet's is the closer "
            f"one on {closer} of the test rows."
        )
    if not (differ := ours != theirs).any():
        return "TabNet and XGBoost give the same class to every test row."
    return (
        f"TabNet and XGBoost give different classes to {differ.sum():,} of "
        f"{counted(len(y), 'test row')}. There, TabNet is right on {(ours == y)[differ].sum():,} "
        f"and XGBoost on {(theirs == y)[differ].sum():,}."
    )


def slices_sentence(slices: pd.DataFrame, column: str) -> str:
    judged, name = slices.dropna(subset="low"), in_words([column])
    if judged.empty:
        return f"No group of {name} has enough test rows to tell the two models apart."
    leads, bands = {"TabNet": judged["low"] > 0, "XGBoost": judged["high"] < 0}, judged["slice"]
    told = [
        f"{model} is clearly ahead where {name} is {' or '.join(bands[ahead])}."
        for model, ahead in leads.items()
        if ahead.any()
    ]
    return " ".join(told) or f"Neither model is clearly ahead in any group of {name}."
