"""A run's effects as sentences, charts and tables: for other features, and for the notebook."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.encoding import level_key
from tabnet_core.display.options import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.api import curve_frame
from tabnet_core.features.effects.charts.column import effect_chart, pair_chart
from tabnet_core.features.effects.charts.gallery import gallery_chart
from tabnet_core.features.effects.curves import Curve
from tabnet_core.features.effects.stages import Effects, measure_effects, measure_more_effects
from tabnet_core.features.effects.view import View
from tabnet_core.measures.grid import as_date
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

GALLERY_SIZE = 12


def usual_label(run: Run, result: Effects) -> str | None:
    """The class of the run's decision, if it has one."""
    threshold, codes = run.choice(Threshold), result.outputs.codes
    if threshold is None or threshold.sought not in codes:
        return None
    return result.outputs.classes[codes.index(threshold.sought)]


def leading_views(run: Run, label: str | None = None) -> dict[str, View]:
    """By column, strongest first; of a date, its strongest part. Empty until there is a result."""
    result = run.job(measure_effects).result_so_far
    if result is None:
        return {}
    label = label or usual_label(run, result)
    return {name: View.of(result.of(name)[0], result.outputs, label) for name in result.columns}


def effect_sentences(run: Run) -> dict[str, str]:
    """Each measured column's direction and size, strongest first. No single row's cell is named."""
    return {name: sentences.effect_sentence(view) for name, view in leading_views(run).items()}


def small_effects(run: Run, columns: list[str], across: int = 3) -> go.Figure | None:
    """Small charts of these columns on one scale, or None if none of them is measured yet."""
    views = leading_views(run)
    chosen = [views[name] for name in columns if name in views]
    return gallery_chart(chosen, across) if chosen else None


def job_for(run: Run, model: str, column: str) -> Job[Effects]:
    """The job that holds this model's curves of this column, once the first stage has a result."""
    measured = run.job(measure_effects).result.columns
    if model == "tabnet" and column in measured:
        return run.job(measure_effects)
    columns = measured if column in measured else [column]
    return run.job(measure_more_effects, model=model, columns=columns)


def same_curve(result: Effects, curve: Curve) -> Curve:
    return next(e.curve for e in result.of(curve.column) if e.curve.part == curve.part)


def view_frame(view: View) -> pd.DataFrame:
    curve = view.curve
    values: list[Any] = curve.labels
    if curve.kind in ("number", "date"):
        read = as_date if curve.kind == "date" else float
        values = [None if np.isnan(place) else read(place) for place in curve.places]
    frame = curve_frame(curve, values, view.output, view.outputs.average[view.output])
    classes = view.outputs.classes
    return frame.assign(**{"class": classes[view.output]}) if classes else frame


def effects_table(workspace: Workspace) -> pd.DataFrame:
    """The points of every stored curve, as `column_effect` gives them, with `column` and `part`."""
    result = workspace.run.job(measure_effects).result
    label = usual_label(workspace.run, result)
    frames = {
        (e.curve.column, e.curve.part): view_frame(View.of(e, result.outputs, label))
        for e in result.effects
    }
    typed = {key: frame.astype({"value": object}) for key, frame in frames.items()}
    return pd.concat(typed, names=["column", "part"]).reset_index([0, 1]).reset_index(drop=True)


def plot_effect(
    workspace: Workspace,
    column: str | None = None,
    *,
    part: str = "",
    label: object = None,
    xgboost: bool = False,
    actual: bool = False,
) -> go.Figure:
    """One column's effect over its histogram; by default the strongest."""
    run = workspace.run
    column = run.job(measure_effects).result.columns[0] if column is None else str(column)
    position_of("column", column, list(run.spec.columns))
    result = _finished(run, "tabnet", column)
    effects = {effect.curve.part: effect for effect in result.of(column)}
    position_of("part", part, list(effects))
    view = View.of(effects[part], result.outputs, _label(run, result, label))
    rival = same_curve(_finished(run, "xgboost", column), view.curve) if xgboost else None
    return effect_chart(view, rival=rival, observed=actual)


def plot_gallery(
    workspace: Workspace, *, top: int = GALLERY_SIZE, label: object = None
) -> go.Figure:
    """The strongest effects as small charts on one scale."""
    run = workspace.run
    views = leading_views(run, _label(run, run.job(measure_effects).result, label))
    return gallery_chart(list(views.values())[: max(top, 1)])


def plot_pair(workspace: Workspace, rank: int = 1, *, label: object = None) -> go.Figure:
    """The pair of columns that interacts most, or the next ones by `rank`."""
    result = workspace.run.job(measure_effects).result
    if not result.pairs:
        raise TabNetLensError(f"{sentences.NO_PAIRS} Draw the columns one by one instead.")
    position_of("pair of rank", rank, list(range(1, len(result.pairs) + 1)))
    pair, label = result.pairs[rank - 1], _label(workspace.run, result, label)
    return pair_chart(pair, sentences.pair_view(pair, result.outputs, label))


def _label(run: Run, result: Effects, label: object) -> str | None:
    if label is None:
        return usual_label(run, result)
    position_of("class", level_key(label), result.outputs.classes)
    return level_key(label)


def _finished(run: Run, model: str, column: str) -> Effects:
    job = job_for(run, model, column)
    run_here(run, [job])
    if not job.status.done:
        raise TabNetLensError(f"The effect of {column!r} was not measured. {job.status.message}")
    return job.result
