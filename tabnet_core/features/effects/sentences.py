"""Effects in words. They speak of the prediction, never of a cause."""

import numpy as np
import pandas as pd

from tabnet_core.data.cells import BLANK, FEWEST_ROWS, as_levels
from tabnet_core.data.columns import Number, column_of
from tabnet_core.data.target import Target
from tabnet_core.features.effects.compute.axes import bands_of, part_of
from tabnet_core.features.effects.compute.curves import Pair
from tabnet_core.features.effects.compute.stages import Response, measure_effects
from tabnet_core.features.errors import ByGroup
from tabnet_core.runs.context import Workspace
from tabnet_core.words import in_words, listed, rounded_text

_HELD_FIXED = "With the other columns held fixed"


def prediction(target: Target, code: int) -> str:
    return f"the predicted {'chance of ' * bool(target.classes)}{target.outcome(code)}"


def effect_sentence(workspace: Workspace, found: Response) -> str:
    curve, name = found.curve, _name(found)
    if len(curve.labels) == 1:
        return f"{name} has no two values common enough to compare."
    if found.legs:
        return f"{_HELD_FIXED}, {_direction(workspace, found)}"
    shown, is_clear = _in_the_table(workspace, found)
    if found.is_unused:
        return f"TabNet does not use {name}. {shown}".strip()
    pairs = workspace.run.job(measure_effects).result.pairs
    both = ({pair.curves[0].title, pair.other} for pair in pairs)
    partners = [(names - {curve.title}).pop() for names in both if curve.title in names]
    is_flat = np.ptp(found.values) <= found.negligible
    if partners or (is_flat and curve.reach > found.outputs.spread.max()):
        others = in_words(partners, 3) or "the other columns"
        told = f"The effect of {name} depends on {others}, and has no steady direction of its own."
    elif is_flat:
        what, size = prediction(found.target, found.code), found.size_text(np.ptp(found.values))
        told = f"{_HELD_FIXED}, {name} hardly moves {what}: on average, by {size} at most."
    else:
        told = f"The effect of {name} has no steady direction: training again could change it."
    return f"{told} {shown}" if is_clear else told


def _direction(workspace: Workspace, found: Response) -> str:
    """The steady legs of a curve, then the actual rates at the ends of the largest."""
    name, what = _name(found), prediction(found.target, found.code)
    told: list[str] = []
    for start, end in found.legs:
        change, low, high = np.diff(found.values[[start, end]])[0], *_values(found, start, end)
        size, ratio = f" {found.size_text(change)}", ""
        if found.target.exposure:
            size, ratio = "", f" (rate ratio {rounded_text(np.exp(change))})"
        if found.is_trend:
            along = f"{'from' if told else f'as {name} goes from'} {low} to {high}"
            verb = "rises" if change > 0 else "falls"
            told.append(f"{verb}{size and ' by'}{size} {along}{ratio}")
        else:
            told.append(f"is{size} higher where {name} is {high} than where it is {low}{ratio}")
    largest = max(found.legs, key=lambda leg: np.ptp(found.values[list(leg)]))
    return f"{what} {', then '.join(told)}. {_actual_rates(workspace, found, *largest)}".strip()


def _name(found: Response) -> str:
    name = in_words([found.curve.column])
    return f"the {found.curve.part} of {name}" if found.curve.part else name


def _values(found: Response, *points: int) -> list[str]:
    return [_with_unit(found, found.curve.labels[point]) for point in points]


def _with_unit(found: Response, label: str) -> str:
    return "blank" if label == BLANK else f"{in_words([label])} {found.effect.unit}".strip()


def _actual(workspace: Workspace, found: Response) -> tuple[np.ndarray, str]:
    problem, target = workspace.problem, found.target
    manner = "weighted " * (problem.design.weights is not None and not target.exposure)
    noun = "rate" if target.classes or target.exposure else "average"
    return target.actual(problem.y, found.code), manner + noun


def _actual_rates(workspace: Workspace, found: Response, start: int, end: int) -> str:
    """Of all rows with those levels, or of the bands in which those values lie."""
    problem, curve = workspace.problem, found.curve
    cells, (values, noun) = problem.X[curve.column], _actual(workspace, found)
    column, is_banded = column_of(cells), curve.is_line and not curve.part
    if curve.part:
        keys, wanted = part_of(cells, curve.part), curve.places[[start, end]].tolist()
    elif isinstance(column, Number):
        numbers, keys = column.numbers(cells), column.bands(cells)
        distances = np.nan_to_num(np.abs(numbers - curve.places[[start, end], None]), nan=np.inf)
        nearest = keys.iloc[distances.argmin(axis=1)]
        wanted = nearest.astype(str).mask(np.isnan(curve.places[[start, end]]), BLANK).tolist()
    else:
        keys, wanted = as_levels(cells), [curve.labels[start], curve.labels[end]]
    sides = [(keys == key).to_numpy() for key in wanted]
    if wanted[0] == wanted[1] or min(map(np.count_nonzero, sides)) < FEWEST_ROWS:
        return ""
    low, high = (found.target.format(problem.design.mean(values, side).estimate) for side in sides)
    if not is_banded:
        return f"In the table, the actual {noun}s are {high} and {low}."
    first, last = (_with_unit(found, band) for band in wanted)
    return (
        f"In the table, the actual {noun} is {low} where {_name(found)} is {first}, and {high} "
        f"where it is {last}."
    )


def _in_the_table(workspace: Workspace, found: Response) -> tuple[str, bool]:
    """What the rows show without any model, and whether that is beyond chance."""
    problem, (values, noun) = workspace.problem, _actual(workspace, found)
    bands = bands_of(problem.X[found.curve.column], found.curve.part)
    if bands.nunique() > 2 and BLANK in bands.cat.categories:  # A blank is no direction.
        bands = bands.cat.remove_categories(BLANK)
    split = ByGroup(bands, {noun: pd.Series(values)}, problem.design)
    if (gap := split.gap(noun)) is None:
        return "", False
    high, low = (found.target.format(split.means[noun][band].estimate) for band in gap[:2])
    what = workspace.target.outcome(found.code)
    lead = f"In the table, the actual {noun} {'of ' * noun.endswith('rate')}{what}"
    if not gap.is_clear:
        return f"{lead} runs from {low} to {high} across its values.", False
    higher, lower = (_with_unit(found, split.names[band]) for band in gap[:2])
    told = f"{lead} is {high} where {_name(found)} is {higher}, and {low} where it is {lower}."
    return told, not found.curve.part  # A few days can make a weekday look clear.


def other_class_note(found: Response) -> str:
    if (code := found.most_moved) == found.code:
        return ""
    return f"{in_words([found.curve.column])} has a larger effect on {found.target.outcome(code)}."


def words_sentence(target: Target, name: str, words: pd.DataFrame, code: int) -> str:
    ends = {"up": words[words["push"] > 0][:3], "down": words[words["push"] < 0][::-1][:3]}
    told = [
        f"{way} most by {listed([f'“{word}”' for word in own['word']])}"
        for way, own in ends.items()
        if len(own)
    ]
    return f"In {in_words([name])}, {prediction(target, code)} is pushed {', and '.join(told)}."


def pair_sentence(pair: Pair, found: Response) -> str:
    gap, bands, points = pair.contrast(found.output)
    name, other = in_words([found.curve.title]), in_words([pair.other])
    lead = f"The effect of {name} depends on {other}"
    if not gap:
        return f"{lead}."
    told = []
    for band in bands:
        before, after = pair.curves[band].effect[points, found.output]
        moves = f"{'rises' if after > before else 'falls'} by {found.size_text(after - before)}"
        told.append("hardly moves" if abs(after - before) < gap / 20 else moves)
    if told[0].split()[0] == told[1].split()[0]:
        told[1] = "only " + told[1].partition(" ")[2]
    (start, end), what = _values(found, *points), prediction(found.target, found.code)
    first, second = (in_words([pair.bands[band].replace(BLANK, "blank")]) for band in bands)
    return (
        f"{lead}: as {name} goes from {start} to {end}, {what} {told[0]} where {other} is "
        f"{first}, but {told[1]} where it is {second}."
    )
