"""The stages behind the Effects page, their results, and `column_effect`."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import BLANK, FEWEST_ROWS, as_levels
from tabnet_core.data.columns import Date
from tabnet_core.data.design import Design
from tabnet_core.data.target import Target
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.effects.compute.axes import Axis, date_parts
from tabnet_core.features.effects.compute.curves import (
    Curve,
    Pair,
    Residuals,
    Study,
    strongest_pairs,
)
from tabnet_core.features.train import train
from tabnet_core.measures.any_model import AnyModel
from tabnet_core.runs.context import Context
from tabnet_core.runs.stage import stage
from tabnet_core.words import rounded_text

_MOST_COLUMNS, _MOST_CLASSES, _MOST_ROWS, _ROWS_FOR_THE_AVERAGE = 40, 12, 50_000, 10_000
_ROWS_A_STEP, _ROWS_A_STEP_OF_ONE_COLUMN = 120, 400
_DEGREES_OF_A_LINE = 4
_FEWEST_TURNS = 1.9  # of a cycle: until it repeats, a weekday is only the events of one day
_LEAST_RATE = 0.01  # of the average, so that a ratio to it is finite
_FLAT = 0.1  # of the predictions' standard deviation
_TURN = 0.25  # of the curve's span: a smaller turn is a wiggle
_MOST_LEGS, _FIRM_ROWS = 3, 30
_TREND = 0.7  # the correlation with which a curve of more legs still has a direction
_WORDS_EACH_WAY, _ROWS_A_WORD, _LEVEL = 12, 20, 0.005
_WIDER = 1.6  # than the band, since a leg is picked as the largest of many
_ECHO = 0.15  # the least share of a change that XGBoost must find too


@dataclass(frozen=True, eq=False)
class Outputs:
    """What the curves follow. Arrays have one value for each class kept, or one for a number."""

    codes: list[int]  # of the classes; the commonest, if there are very many
    average: np.ndarray
    spread: np.ndarray  # under an exposure, it and the effects are logarithms of ratios


@dataclass(frozen=True, eq=False)
class Effect:
    curve: Curve
    observed: np.ndarray  # (points, outputs): the true target's mean in the rows of each point
    unit: str = ""
    rival: Curve | None = None  # XGBoost's
    is_supported: list[bool] | None = None  # for each output, by `Residuals.support`


@dataclass(frozen=True, eq=False)
class Effects:
    outputs: Outputs
    effects: list[Effect]  # strongest first
    pairs: list[Pair] = field(default_factory=list)
    coefficients: pd.DataFrame | None = None  # of the linear model, by `output`
    words: pd.DataFrame | None = None  # of free text that tells something, by `column`, `output`
    leading_text: str = ""  # the column that TabNet attends to most, if that is free text


@dataclass(frozen=True, eq=False)
class Response:
    """One effect on one of the outputs: what a sentence or a chart is about."""

    effect: Effect
    outputs: Outputs
    output: int
    target: Target

    @property
    def curve(self) -> Curve:
        return self.effect.curve

    @property
    def code(self) -> int:
        return self.outputs.codes[self.output]

    @property
    def values(self) -> np.ndarray:
        return self.curve.effect[:, self.output]

    @property
    def actual(self) -> np.ndarray:
        """NaN where so few rows would give their own values away."""
        enough = self.curve.rows >= FEWEST_ROWS
        return np.where(enough, self.effect.observed[:, self.output], np.nan)

    @property
    def actual_effect(self) -> np.ndarray:
        actual, average = self.actual, self.outputs.average[self.output]
        if self.target.exposure:
            return np.log(np.where(actual > 0, actual, np.nan) / average)
        return actual - average

    @property
    def negligible(self) -> float:
        """The largest difference that is not worth a word."""
        return _FLAT * self.outputs.spread[self.output]

    @property
    def is_unused(self) -> bool:
        """No row's prediction changes with it, beyond rounding."""
        changes = self.curve.unevenness + np.ptp(self.curve.effect, axis=0).max()
        return bool(len(self.values) > 1 and changes <= 1e-5 * self.outputs.spread.max())

    @property
    def most_moved(self) -> int:
        """The code of this class, unless the column moves another twice as far."""
        sizes = self.curve.sizes
        is_outdone = not self.is_unused and sizes.max() > 2 * sizes[self.output]
        return self.outputs.codes[sizes.argmax()] if is_outdone else self.code

    @cached_property
    def legs(self) -> list[tuple[int, int]]:
        """The pairs of points between which the direction would survive training again."""
        if self.effect.is_supported and not self.effect.is_supported[self.output]:
            return []
        return [leg for leg in self._turns() if self._is_steady(*leg)]

    def _is_steady(self, start: int, end: int) -> bool:
        """The change is worth a word, lies beyond the band, and XGBoost finds it too."""
        change, margin = self.values[end] - self.values[start], self.curve.margin[:, self.output]
        theirs = (self.effect.rival or self.curve).effect[:, self.output]
        is_clear = abs(change) > max(self.negligible, _WIDER * (margin[start] + margin[end]))
        return bool(is_clear and (theirs[end] - theirs[start]) / change >= _ECHO)

    @property
    def is_trend(self) -> bool:
        """Its legs run along a line. Else they lead from its lowest point to its highest."""
        return bool(self._line_turns)

    @cached_property
    def _line_turns(self) -> list[int]:
        line = np.flatnonzero(~np.isnan(self.curve.places))
        if self.curve.kind == "cycle" or not self.curve.is_line or not np.ptp(self.values[line]):
            return []
        turns = line[turning_points(self.values[line])].tolist()
        if len(turns) <= _MOST_LEGS + 1:
            return turns
        has_trend = abs(np.corrcoef(line, self.values[line])[0, 1]) >= _TREND
        return [line[0], line[-1]] if has_trend else []

    def _turns(self) -> list[tuple[int, int]]:
        if self.is_trend:
            return list(pairwise(self._line_turns))
        rows, labels = self.curve.rows, self.curve.labels
        # A blank, or the pooled levels, is no direction, unless there is nothing else.
        named = [
            p for p, label in enumerate(labels) if label != BLANK and "rare level" not in label
        ]
        if len(named) < 2:
            named = [p for p, label in enumerate(labels) if "rare level" not in label]
        firm = [p for p in named if rows[p] >= max(min(_FIRM_ROWS, rows.sum() / 100), FEWEST_ROWS)]
        firm.sort(key=self.values.__getitem__)
        return [(firm[0], firm[-1])] if len(firm) > 1 else []

    def size_text(self, size: float, *, signed: bool = False) -> str:
        if not self.target.exposure:
            return self.target.change_text(size, signed=signed)
        ratio = rounded_text(np.exp(size if signed else abs(size)))
        return f"×{ratio}" if signed else f"a factor of {ratio}"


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


@stage("effects", "Effects", needs=(train,), place=70)
def measure_effects(context: Context) -> Effects:
    context.report(0, "Following the columns")
    names = context.problem.names
    attention = context.models["tabnet"].feature_importances
    columns = [names[index] for index in np.argsort(-attention, kind="stable")[:_MOST_COLUMNS]]
    texts = [name for name in columns if context.problem.encoder[name].kind == "text"]
    unused = [name for name in columns if not attention[names.index(name)]]
    others = [name for name in columns if name not in texts]
    study, residuals, result = _measure(context, "tabnet", others, unused)
    leading_text = columns[0] if columns[0] in texts else ""
    result = replace(result, words=_words(context, result, texts), leading_text=leading_text)
    context.save(result)
    report = partial(context.report, 0.7, "Trying pairs")
    curves, spread = [effect.curve for effect in result.effects], result.outputs.spread.max()
    pairs = strongest_pairs(study, curves, spread, residuals, report)
    return replace(result, pairs=pairs, coefficients=_coefficients(context, result))


@stage("more_effects", "Effects", needs=(train,))
def measure_more_effects(context: Context, model: str, columns: list[str]) -> Effects:
    """Of columns that the first stage left out."""
    return _measure(context, model, columns)[2]


def _measure(
    context: Context, model: str, columns: list[str], unused: Container[str] = ()
) -> tuple[Study, Residuals, Effects]:
    """The `unused` columns get no attention, so one row a step shows that they are flat."""
    problem, spec, target = context.problem, context.spec, context.problem.target
    sample = np.random.default_rng(spec.seed).permutation(len(problem.y))[:_MOST_ROWS]
    y, design = problem.y[sample], problem.design.take(sample)
    kept = np.arange(target.width)
    if target.width > _MOST_CLASSES:
        commonest = np.argsort(-np.bincount(y), kind="stable")[: _MOST_CLASSES - 1]
        kept = np.union1d(commonest, target.default_class)
    truth = np.column_stack([target.actual(y, int(code)) for code in kept]).astype(float)
    # The table's first columns come too, since they say which levels are alike.
    table = problem.X[list(dict.fromkeys([*problem.names[:_MOST_COLUMNS], *columns]))]
    table, width = table.iloc[sample].reset_index(drop=True), max(len(problem.names), target.width)
    is_rate = bool(target.exposure)

    def study_of(name: str) -> Study:
        def probe(rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
            codes = problem.codes[sample[rows]]
            for column, new in cells.items():
                codes[:, problem.names.index(column)] = problem.encoder[column].encode(new)
            outputs = context.models.outputs(name, codes)[:, kept]
            return np.log(outputs.clip(min=_LEAST_RATE * y.mean())) if is_rate else outputs

        return Study(table, probe, design, spec.seed, width)

    study, rival = study_of(model), study_of("xgboost")
    followed, weights = study.probe(np.arange(len(sample)), {}), study.weights
    predicted = np.exp(followed) if is_rate else followed
    is_held_out = ~np.isin(sample, problem.split.train)
    residuals = Residuals(truth - predicted, is_held_out, design, predicted if is_rate else 1.0)
    effects = []
    for done, name in enumerate(columns):
        context.report(0.7 * done / len(columns), "Following the columns")
        for part in ("", *study.parts(name)):
            axis = study.axis(name, part)
            curve = study.curve(axis, 1 if name in unused else _ROWS_A_STEP)
            rows = np.flatnonzero(axis.points >= 0)
            observed = study.step_means(rows, axis.points[rows], truth[rows], len(axis.labels))[1]
            theirs = None if name in unused else rival.curve(axis, _ROWS_A_STEP)
            supported = _support(residuals, table[name], axis, curve)
            effects.append(Effect(curve, observed, problem.encoder[name].unit, theirs, supported))
    effects.sort(key=lambda effect: -effect.curve.sizes.max())
    average = np.average(predicted, axis=0, weights=weights)
    return study, residuals, Effects(Outputs(kept.tolist(), average, followed.std(axis=0)), effects)


def _support(residuals: Residuals, cells: pd.Series, axis: Axis, curve: Curve) -> list[bool]:
    if axis.part and axis.part not in date_parts(cells, _FEWEST_TURNS):
        return [False] * curve.effect.shape[1]
    if axis.kind in ("date", "cycle") and residuals.design.groups is None:
        days = pd.factorize(np.floor(Date("").numbers(cells)))[0]  # A day's rows share its events.
        residuals = replace(residuals, design=replace(residuals.design, groups=days))
    most = _DEGREES_OF_A_LINE if axis.kind in ("number", "date") else len(axis.steps)
    term = curve.effect[axis.points] * (axis.points >= 0)[:, None]
    return residuals.support(term, min(most, len(axis.steps))).tolist()


def _coefficients(context: Context, result: Effects) -> pd.DataFrame | None:
    """Of the measured columns. A level counts against the commonest, and rare ones are left out."""
    problem, found = context.problem, []
    if problem.target.width > _MOST_CLASSES or not result.effects:
        return None
    names = dict.fromkeys(effect.curve.column for effect in result.effects)
    levelled = (name for name in names if not problem.encoder[name].is_ordered)
    sizes = {name: as_levels(problem.X[name]).value_counts() for name in levelled}
    levels = {name: rows.index[rows >= FEWEST_ROWS] for name, rows in sizes.items()}
    for output, code in enumerate(result.outputs.codes):
        terms: dict[str, dict[str, Any]] = {name: {} for name in names}
        for term in context.models["linear"].coefficients(code).itertuples():
            if term.column in terms and not term.part:
                terms[term.column][term.level] = term
        for name, own in terms.items():
            if number := own.get(""):  # For a round step of its size, or it would read as zero.
                step = 10 ** int(np.log10(max(number.spread, 1)))
                found.append((output, name, "", "", step, step * number.coefficient))
            common = [own[level] for level in levels.get(name, ()) if level in own]
            for term, usual in product(common[1:], common[:1]):
                change = term.coefficient - usual.coefficient
                found.append((output, name, term.level, usual.level, 1, change))
    headers = ["output", "column", "level", "against", "step", "coefficient"]
    return pd.DataFrame(found, columns=headers)


def _words(context: Context, result: Effects, texts: list[str]) -> pd.DataFrame | None:
    """Those that push furthest each way, of texts whose score tells held-out rows apart."""
    problem, found = context.problem, {}
    held = np.r_[problem.split.valid, problem.split.test]
    design, attention = problem.design.take(held), context.models["tabnet"].feature_importances
    for name, (output, code) in product(texts, enumerate(result.outputs.codes)):
        index, actual = problem.names.index(name), problem.target.actual(problem.y[held], code)
        is_high = problem.codes[held, index] > np.median(np.nan_to_num(problem.codes[held, index]))
        p_value = min(design.excess_p_value(actual, side) for side in (is_high, ~is_high))
        if attention[index] and p_value < _LEVEL:
            words = problem.encoder[name].pushes(code).query(f"rows >= {_ROWS_A_WORD}")  # type: ignore[attr-defined]
            up, down = words[words["push"] > 0], words[words["push"] < 0]
            found[name, output] = pd.concat([up[:_WORDS_EACH_WAY], down[-_WORDS_EACH_WAY:]])
    return pd.concat(found, names=["column", "output"]).reset_index([0, 1]) if found else None


def column_effect(
    model: Any,
    X: Any,
    column: Any,
    *,
    label: Any = None,
    part: str | None = None,
    groups: Any = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Which way a column pushes a model's prediction, and how far: its accumulated local effect.

    Args:
        model: any fitted estimator or pipeline that takes `X`.
        column: a name, or a position.
        label: the class whose probability is followed. By default the second of two, and of more
            the one that this column moves most.
        part: for a date, "hour", "weekday" or "month" instead of its trend.
        groups: one label a row. The band takes the rows of a group together.

    Returns:
        One row a point, with `value` (missing for the blanks' point), `effect` (against the
        average prediction, in the target's units or in probability), `low` and `high` (a 95%
        band for the choice of rows, not for training again), `rows` (nearest to the point),
        `prediction` (the average plus the effect) and, for a classifier, `class`.
    """
    scorer = AnyModel(model, X)
    table, name = scorer.table, scorer.column(column)
    output = None if label is None else scorer.class_index(label)

    def probe(rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
        moved = table.iloc[rows].reset_index(drop=True)
        if cells:
            moved[name] = cells[name]
        return scorer.outputs(moved)

    study = Study(table, probe, Design(len(table), groups=scorer.units(groups)), random_state)
    if part is not None and part not in (parts := study.parts(name)):
        remedy = f"Choose from {quote_some(parts)}" if parts else "Leave `part` out"
        raise TabNetLensError(f"Column {name!r} holds no dates that vary by {part!r}. {remedy}.")
    axis = study.axis(name, part or "")
    curve = study.curve(axis, _ROWS_A_STEP_OF_ONE_COLUMN)
    if output is None:
        output = 1 if len(scorer.classes) == 2 else int(curve.sizes.argmax())
    predicted = study.probe(study.generator().permutation(len(table))[:_ROWS_FOR_THE_AVERAGE], {})
    return curve_frame(curve, axis.values, output, predicted.mean(axis=0), scorer.classes)


def curve_frame(
    curve: Curve, values: list[Any], output: int, average: np.ndarray, classes: list[Any]
) -> pd.DataFrame:
    effect, margin = curve.effect[:, output], curve.margin[:, output]
    columns = {"value": values, "effect": effect, "low": effect - margin, "high": effect + margin}
    frame = pd.DataFrame(columns | {"rows": curve.rows, "prediction": average[output] + effect})
    if classes:
        frame["prediction"], frame["class"] = frame["prediction"].clip(0, 1), classes[output]
    return frame
