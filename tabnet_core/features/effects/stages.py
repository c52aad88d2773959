"""The stages behind the Effects page."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.units import column_unit
from tabnet_core.features.effects.curves import Curve, Histogram, Study, histogram_of
from tabnet_core.features.effects.pairs import Pair, strongest_pairs
from tabnet_core.features.train import train
from tabnet_core.measures.intervals import resampling_units
from tabnet_core.measures.metrics import positive_class
from tabnet_core.runs.context import Context
from tabnet_core.runs.stage import stage

_MOST_COLUMNS, _MOST_CLASSES, _MOST_ROWS = 40, 12, 50_000
_ROWS_A_STEP = 120


@dataclass(frozen=True, eq=False)
class Outputs:
    """What the curves follow. Arrays have one value for each class kept, or one for a number."""

    target: str
    classes: list[str]  # empty for regression; the commonest, if there are very many
    codes: list[int]  # of those classes
    average: np.ndarray
    spread: np.ndarray
    lowest: np.ndarray
    sought: int | None  # the output to show first, unless each column picks its own
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Effect:
    curve: Curve
    histogram: Histogram | None
    observed: np.ndarray  # (points, outputs): the true target's mean in the rows of each point
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Effects:
    outputs: Outputs
    rows: int
    resampled: str  # the kind of split, which says what the band takes together
    effects: list[Effect]  # strongest first
    pairs: list[Pair] = field(default_factory=list)

    def of(self, column: str) -> dict[str, Effect]:
        """By part, strongest first. Only a date has others than ""."""
        return {e.curve.part: e for e in self.effects if e.curve.column == column}

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(effect.curve.column for effect in self.effects))


@stage("effects", "Effects", needs=(train,), place=70)
def measure_effects(context: Context) -> Effects:
    context.report(0, "Following the columns")
    names = context.problem.names
    attention = context.models["tabnet"].feature_importances
    columns = [names[index] for index in np.argsort(-attention, kind="stable")[:_MOST_COLUMNS]]
    study, result = _measure(context, "tabnet", columns)
    context.save(result)

    def report(fraction: float) -> None:
        context.report(0.6 + 0.4 * fraction, "Trying pairs")

    curves, spread = [effect.curve for effect in result.effects], result.outputs.spread.max()
    return replace(result, pairs=strongest_pairs(study, curves, spread, report))


@stage("more_effects", "Effects", needs=(train,))
def measure_more_effects(context: Context, model: str, columns: list[str]) -> Effects:
    """Of XGBoost, or of a column that the first stage left out."""
    return _measure(context, model, columns)[1]


def _measure(context: Context, model: str, columns: list[str]) -> tuple[Study, Effects]:
    problem, spec = context.problem, context.spec
    sample = np.random.default_rng(spec.seed).permutation(len(problem.y))[:_MOST_ROWS]
    y, position_of = problem.y[sample], {name: i for i, name in enumerate(problem.names)}
    kept, truth = np.arange(1), y[:, None]
    if problem.classes:
        counts = np.bincount(y, minlength=len(problem.classes))
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])
        truth = truth == kept

    def probe(rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
        codes = problem.codes[sample[rows]]
        for name, new in cells.items():
            codes[:, position_of[name]] = problem.encoder.columns[position_of[name]].encode(new)
        return context.models.outputs(model, codes)[:, kept]

    # The table's first columns come too, since they say which levels are alike.
    table = problem.X[list(dict.fromkeys([*problem.names[:_MOST_COLUMNS], *columns]))]
    units, width = resampling_units(problem, sample), max(len(problem.names), len(problem.classes))
    study = Study(table.iloc[sample].reset_index(drop=True), probe, units, spec.seed, width)
    effects = []
    for done, name in enumerate(columns):
        context.report(0.6 * done / len(columns), "Following the columns")
        for part in ("", *study.parts(name)):
            axis = study.axis(name, part)
            curve, unit = study.curve(axis, _ROWS_A_STEP), column_unit(spec.reading, name)
            means = pd.DataFrame(truth, dtype=float).groupby(axis.points).mean()
            observed = means.reindex(range(len(axis.labels))).to_numpy()
            effects.append(Effect(curve, histogram_of(axis), observed, unit))
    effects.sort(key=lambda effect: -effect.curve.sizes.max())
    predicted = study.predictions()
    outputs = Outputs(
        spec.target,
        [level_key(problem.classes[code]) for code in kept] if problem.classes else [],
        codes=kept.tolist(),
        average=predicted.mean(axis=0),
        spread=predicted.std(axis=0),
        lowest=predicted.min(axis=0),
        sought={1: 0, 2: positive_class(problem)}.get(len(kept)),
        unit=column_unit(spec.reading, spec.target),
    )
    return study, Effects(outputs, len(sample), problem.split_kind, effects)
