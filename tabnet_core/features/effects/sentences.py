"""Effects in words. They speak of the prediction, never of a cause."""

from itertools import pairwise

import numpy as np

from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.pairs import Pair
from tabnet_core.features.effects.stages import Effects
from tabnet_core.features.effects.view import View
from tabnet_core.measures.cells import BLANK
from tabnet_core.measures.grid import FEWEST_ROWS
from tabnet_core.words import in_words

NO_CAUSE = "This is what the model has learned, not proof that changing the column would do it."
NO_PAIRS = "No two columns interact enough to matter: each pushes alike, whatever the others hold."

_TURN = 0.25  # of the curve's span: a smaller turn is a wiggle
_MOST_LEGS = 3
_TREND = 0.7  # the correlation with which a curve of more legs still has a direction
_FIRM_ROWS = 30
_TOGETHER = {
    "random": "",
    "group": ", taking the rows of a group together",
    "time": ", taking rows close in time together",
}


def effect_sentence(view: View) -> str:
    curve = view.curve
    name = in_words([curve.column])
    if len(curve.labels) == 1:
        return f"{name} has no two values common enough to compare."
    if curve.part:
        name = f"the {curve.part} of {name}"
    if view.is_flat:
        span = np.ptp(view.values)
        at_most = f": by {view.size_text(span)} at most" if span > view.negligible / 10 else ""
        return f"Whatever {name} is, {view.subject} hardly moves{at_most}."
    margin = curve.margin[:, view.output]
    if (view.values - margin).max() <= (view.values + margin).min():
        return f"With {name}, {view.subject} shows no clear direction: a flat line fits the band."
    if curve.kind == "cycle" or not curve.is_line:
        return _extremes(view, name)
    line = np.flatnonzero(~np.isnan(curve.places))
    if np.ptp(view.values[line]) <= view.negligible:
        return f"Across the values of {name}, {view.subject} hardly moves.{_blank(view)}"
    turns = line[turning_points(view.values[line])].tolist()
    if len(turns) <= _MOST_LEGS + 1:
        return _legs(view, name, turns)
    if abs(np.corrcoef(line, view.values[line])[0, 1]) >= _TREND:
        return _legs(view, name, [line[0], line[-1]], " unevenly")
    return f"{_extremes(view, name)} The curve goes up and down."


def turning_points(values: np.ndarray) -> list[int]:
    """The start, the turns and the end of a curve, leaving out its wiggles and flat ends."""
    least, slack = _TURN * np.ptp(values), 0.02 * np.ptp(values)
    turns: list[int] = []
    low = high = direction = 0
    for index, value in enumerate(values):
        low = index if value < values[low] else low
        high = index if value > values[high] else high
        if direction <= 0 and value - values[low] > least:
            turns.append(low)
            direction, high = 1, index
        elif direction >= 0 and values[high] - value > least:
            turns.append(high)
            direction, low = -1, index
    turns.append(high if direction > 0 else low)
    while abs(values[turns[0] + 1] - values[turns[0]]) < slack / 4:
        turns[0] += 1
    end = values[turns[-1]]
    while abs(values[turns[-1] - 1] - end) < slack:
        turns[-1] -= 1
    return turns


def _value(view: View, point: int) -> str:
    label = view.curve.labels[point]
    return "blank" if label == BLANK else f"{in_words([label])} {view.effect.unit}".strip()


def _legs(view: View, name: str, turns: list[int], manner: str = "") -> str:
    has_levels = view.has_levels(turns)
    legs: list[str] = []
    for start, end in pairwise(turns):
        change = view.values[end] - view.values[start]
        verb, level = "rises" if change > 0 else "falls", view.level_text(view.levels[end])
        if not has_levels:
            size = f"by {view.size_text(change)}"
        elif legs:
            size = f"to {level}"
        else:
            size = f"from {view.level_text(view.levels[start])} to {level}"
        legs.append(f"{verb}{manner} {size}" + (f" at {_value(view, end)}" if legs else ""))
    stretch = f"from {view.curve.labels[turns[0]]} to {_value(view, turns[1])}"
    return f"As {name} goes {stretch}, {view.subject} {', then '.join(legs)}.{_blank(view)}"


def _blank(view: View) -> str:
    last = len(view.values) - 1
    if view.curve.labels[last] != BLANK or view.curve.rows[last] < FEWEST_ROWS:
        return ""
    known = np.average(view.values[:last], weights=view.curve.rows[:last])
    if abs(view.values[last] - known) < view.negligible / 2:  # A blank then says nothing.
        return ""
    if view.has_levels([last]):
        return f" Where it is blank, the prediction is {view.level_text(view.levels[last])}."
    side = "above" if view.values[last] > 0 else "below"
    return f" Where it is blank, it is {view.size_text(view.values[last])} {side} the average."


def _extremes(view: View, name: str) -> str:
    """The highest point and the lowest, among those with enough rows to bear a sentence."""
    rows = view.curve.rows
    firm = np.flatnonzero(rows >= min(_FIRM_ROWS, rows.sum() / 100))
    if np.ptp(view.values[firm]) <= view.negligible:
        firm = np.arange(len(rows))
    low, high = firm[view.values[firm].argmin()], firm[view.values[firm].argmax()]
    highest, lowest = _value(view, high), _value(view, low)
    start = f"Where {name} is {highest}, {view.subject} is"
    if not view.has_levels([low, high]):
        gap = view.size_text(view.values[high] - view.values[low])
        return f"{start} {gap} higher than where it is {lowest}."
    upper, lower = (view.level_text(view.levels[point]) for point in (high, low))
    return f"{start} {upper}, against {lower} where it is {lowest}."


def band_note(result: Effects) -> str:
    return (
        "The effect is measured by moving each row only a short way, so that the model is asked "
        f"about realistic rows. The band is a 95% interval for the choice of rows, out of "
        f"{result.rows:,}{_TOGETHER[result.resampled]}. It does not cover training again: "
        "another model may draw another curve."
    )


def agreement_sentence(view: View, rival: Curve) -> str:
    """Whether XGBoost's curve tells the same story. A line is judged apart from its blank."""
    effects, rows = np.array([view.values, rival.effect[:, view.output]]), view.curve.rows
    if np.isnan(view.curve.places[:2]).any() or view.curve.labels[-1] != BLANK:
        return _agreement(view, effects, rows)
    effects -= np.average(effects[:, :-1], axis=1, weights=rows[:-1])[:, None]
    told, gap = _agreement(view, effects[:, :-1], rows[:-1]), np.ptp(effects[:, -1])
    if gap <= max(view.negligible, _TURN * np.ptp(effects[0])):
        return told
    return f"{told} On blanks the two models differ by {view.size_text(gap)}."


def _agreement(view: View, effects: np.ndarray, rows: np.ndarray) -> str:
    ours, theirs = effects
    size, other, gap = np.sqrt(np.array([ours, theirs, ours - theirs]) ** 2 @ rows / rows.sum())
    if np.ptp(effects, axis=1).max() <= view.negligible:
        return "XGBoost agrees: its curve is flat too."
    apart = f"the curves are typically {view.size_text(gap)} apart"
    if gap <= 0.4 * max(size, other):
        return f"XGBoost agrees, which is evidence that the pattern is in the data: {apart}."
    if np.average(ours * theirs, weights=rows) > 0.8 * size * other:
        larger = "larger" if other > size else "smaller"
        return f"XGBoost finds the same shape, but {larger}: {apart}."
    return f"XGBoost disagrees, so do not lean on this curve: {apart}."


def pair_sentence(pair: Pair, view: View) -> str:
    gap, bands, points = pair.contrast(view.output)
    name, other = in_words([view.curve.title]), in_words([pair.other])
    if not gap:
        return f"The effect of {name} depends on {other}."
    told = []
    for band in bands:
        before, after = pair.curves[band].effect[points, view.output]
        moves = f"{'rises' if after > before else 'falls'} by {view.size_text(after - before)}"
        told.append("hardly moves" if abs(after - before) < gap / 20 else moves)
    if told[0].split()[0] == told[1].split()[0]:
        told[1] = "only " + told[1].partition(" ")[2]
    start, end = (_value(view, point) for point in points)
    first, second = (in_words([pair.bands[band].replace(BLANK, "blank")]) for band in bands)
    return (
        f"As {name} goes from {start} to {end}, {view.subject} {told[0]} where {other} is "
        f"{first}, but {told[1]} where it is {second}."
    )
