"""Errors in words. Rules name only round values, and levels that several rows share."""

from itertools import compress

import numpy as np

from tabnet_core.features.errors import groups
from tabnet_core.features.errors.drift import Drift, OverTime
from tabnet_core.features.errors.groups import SMALL_GROUP, ByGroup
from tabnet_core.features.errors.segments import FEWEST_TO_SEARCH, Segment
from tabnet_core.features.errors.stages import MOST_COLUMNS, Errors
from tabnet_core.measures.cells import quantity_text
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, in_words, percent

_FEW_TEST_ROWS = 500
_TOGETHER = {
    "random": "",
    "group": " They take the rows of a group together.",
    "time": " They take rows close in time together.",
}


def amount(result: Errors, value: float, unit: bool = True) -> str:
    """A rate for classes, else three digits of the target."""
    if np.isnan(value):
        return "–"
    if result.classes:
        return percent(value)
    # A year or a reading far from zero needs more digits than a price does.
    digits = 3 + int(np.log10(max(abs(value) / (result.y.std() or 1), 1)))
    text = quantity_text(float(f"{value:.{digits}g}"), 12).replace("-", "−")
    return f"{text} {result.unit}".strip() if unit else text


def with_limits(result: Errors, mean: Interval) -> str:
    return mean.in_words(lambda value: amount(result, value, False))


def errors_headline(result: Errors) -> str:
    if result.segments:
        segment = result.segments[0]
        errs, usual = _errs(result, segment.error.estimate), amount(result, segment.usual)
        others = "for other predictions of that size" if result.allows_for_size else "elsewhere"
        return f"The model does worst where {segment.rule}: it {errs}, against {usual} {others}."
    overall = _errs(result, result.error.estimate)
    if not np.any(result.error.estimate):
        return f"The model made no mistake on the {counted(len(result.y), 'test row')}."
    if min(result.finding_rows, len(result.y)) < FEWEST_TO_SEARCH:
        return f"There are too few held-out rows to look for weak segments. The model {overall}."
    return f"No kind of row was found to be clearly harder than the rest: the model {overall}."


def _errs(result: Errors, error: float) -> str:
    if result.classes:
        return f"gets {percent(error)} of the rows wrong"
    return f"is off by {amount(result, error)} on average"


def basis(run: Run, result: Errors) -> str:
    text = (
        f"Rules are found on {counted(result.finding_rows, 'validation row')}, then confirmed and "
        f"measured on {counted(len(result.y), 'test row')}. Intervals are 95%."
        f"{_TOGETHER[run.spec.split.kind]}"
    )
    if len(run.spec.columns) > MOST_COLUMNS:
        text += f" Only the {MOST_COLUMNS} columns that TabNet attends to most are searched."
    if run.choice(Threshold):
        text += (
            " Here and over time, a row is wrong when its most probable class is. Only the figures "
            "by group follow the run's decision."
        )
    if result.allows_for_size:
        text += " Errors grow with the prediction here, so large values alone make no segment."
    if not result.segments and len(result.y) < _FEW_TEST_ROWS:
        text += " With so few rows, only a large difference could show."
    return text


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
    return f"It predicts too {side} here, by {amount(result, by)} on average."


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
        return f"{subject} cannot be compared by {column}: that takes two groups of {SMALL_GROUP}."
    high, low = (amount(result, split.means[figure][g].estimate) for g in (gap.higher, gap.lower))
    if not gap.is_clear:
        span = f"is {high} throughout" if high == low else f"runs from {low} to {high}"
        return f"{subject} does not clearly differ by {column}: it {span}."
    higher, lower = (in_words([split.names[group]]) for group in (gap.higher, gap.lower))
    return f"{subject} is {high} where {column} is {higher}, against {low} where it is {lower}."


def small_groups_note(split: ByGroup, figure: str) -> str:
    small = list(compress(split.names, np.less(split.bases[figure], SMALL_GROUP)))
    note = f"Not compared, with under {SMALL_GROUP} rows to judge by: {in_words(small)}."
    return note if small else ""


def figures_note(result: Errors, sought: int, threshold: Threshold | None) -> str:
    basis = f"From {counted(len(result.y), 'test row')}, with 95% intervals."
    if not result.classes:
        return f"{basis} Error is the mean distance from the truth; bias is predicted less actual."
    about = f"Positive means {in_words([result.target])} = {in_words([result.classes[sought]])}."
    if threshold is None:
        return f"{basis} {about} With no decision stored, each row gets its most probable class."
    rule = threshold.rule(in_words([result.classes[threshold.sought]]))
    return f"{basis} {about} These figures use the run's decision, which selects {rule}."


def time_sentence(result: Errors, time: OverTime) -> str:
    earlier, later = amount(result, time.earlier), amount(result, time.later)
    change = f"{earlier} on the validation rows, then {later} on the test rows, which come later"
    verdict = {1: "grows", -1: "shrinks", 0: "shows no clear change"}[time.trend]
    return f"The error {verdict} over time: {change}."


def drift_sentence(time: OverTime) -> str:
    if not time.drifts:
        return "No column drifted between the training rows and the test rows."
    names = in_words([drift.column for drift in time.drifts], 3)
    return f"Between the training rows and the test rows, {names} drifted."


def drift_detail(drift: Drift) -> str:
    group = int(np.abs(drift.after - drift.before).argmax())
    return (
        f"{in_words([drift.column])} is {in_words([drift.groups[group]])} in "
        f"{percent(drift.before[group])} of the training rows, and {percent(drift.after[group])} "
        "of the test rows."
    )
