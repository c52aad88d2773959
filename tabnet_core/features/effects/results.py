"""A run's effects as sentences, charts and tables: for other features, and for the notebook."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.encoding import level_key
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.api import curve_frame
from tabnet_core.features.effects.charts.column import effect_chart, pair_chart
from tabnet_core.features.effects.charts.gallery import gallery_chart
from tabnet_core.features.effects.stages import Effects, measure_effects, measure_more_effects
from tabnet_core.features.effects.view import View
from tabnet_core.measures.grid import as_date
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

GALLERY_SIZE = 12


def followed_class(run: Run, asked: object = None) -> str | None:
    """The label asked for, or else that of the run's decision, if it has one."""
    outputs, threshold = run.job(measure_effects).result.outputs, run.choice(Threshold)
    if asked is not None:
        return outputs.classes[position_of("class", level_key(asked), outputs.classes)]
    labels = dict(zip(outputs.codes, outputs.classes, strict=False))
    return labels.get(threshold.sought) if threshold else None


def leading_views(run: Run, label: object = None) -> dict[str, View]:
    """By column, strongest first; of a date, its strongest part. Empty until there is a result."""
    views: dict[str, View] = {}
    if result := run.job(measure_effects).result_so_far:
        followed = followed_class(run, label)
        for effect in result.effects:
            views.setdefault(effect.curve.column, View.of(effect, result.outputs, followed))
    return views


def effect_sentences(run: Run) -> dict[str, str]:
    """Each measured column's direction and size, strongest first. No single row's cell is named."""
    return {name: sentences.effect_sentence(view) for name, view in leading_views(run).items()}


def small_effects(run: Run, columns: list[str], *, narrow: bool) -> go.Figure:
    """Small charts of these measured columns, on one scale."""
    views = leading_views(run)
    return gallery_chart([views[name] for name in columns], 1 if narrow else 3, narrow=narrow)


def job_for(run: Run, model: str, column: str) -> Job[Effects]:
    """The job that holds this model's curves of this column, once the first stage has a result."""
    measured = run.job(measure_effects).result.columns
    if model == "tabnet" and column in measured:
        return run.job(measure_effects)
    columns = measured if column in measured else [column]
    return run.job(measure_more_effects, model=model, columns=columns)


def view_frame(view: View) -> pd.DataFrame:
    curve = view.curve
    values: list[Any] = curve.labels
    if curve.kind in ("number", "date"):
        read = as_date if curve.kind == "date" else float
        values = [None if np.isnan(place) else read(place) for place in curve.places]
    frame = curve_frame(curve, values, view.output, view.outputs.average, view.outputs.classes)
    return frame.astype({"value": object})


def effects_table(workspace: Workspace) -> pd.DataFrame:
    """The points of every stored curve, as `column_effect` gives them, with `column` and `part`."""
    result, label = workspace.run.job(measure_effects).result, followed_class(workspace.run)
    frames = {
        (e.curve.column, e.curve.part): view_frame(View.of(e, result.outputs, label))
        for e in result.effects
    }
    return pd.concat(frames, names=["column", "part"]).reset_index([0, 1]).reset_index(drop=True)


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
    position_of("part", part, list(result.of(column)))
    view = View.of(result.of(column)[part], result.outputs, followed_class(run, label))
    rival = _finished(run, "xgboost", column).of(column)[part].curve if xgboost else None
    return effect_chart(view, rival=rival, observed=actual)


def plot_gallery(
    workspace: Workspace, *, top: int = GALLERY_SIZE, label: object = None
) -> go.Figure:
    """The strongest effects as small charts on one scale."""
    return gallery_chart(list(leading_views(workspace.run, label).values())[: max(top, 1)])


def plot_pair(workspace: Workspace, rank: int = 1, *, label: object = None) -> go.Figure:
    """The pair of columns that interacts most, or the next ones by `rank`."""
    result = workspace.run.job(measure_effects).result
    if not result.pairs:
        raise TabNetLensError(f"{sentences.NO_PAIRS} Draw the columns one by one instead.")
    pair = result.pairs[position_of("pair of rank", rank, list(range(1, len(result.pairs) + 1)))]
    view = View.of_pair(pair, result.outputs, followed_class(workspace.run, label))
    return pair_chart(pair, view)


def _finished(run: Run, model: str, column: str) -> Effects:
    job = job_for(run, model, column)
    run_here(run, [job])
    if not job.status.done:
        raise TabNetLensError(f"The effect of {column!r} was not measured. {job.status.message}")
    return job.result
