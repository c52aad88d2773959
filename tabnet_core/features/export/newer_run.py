"""Training again on the old and the new rows, and which importances that moved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.problem import Problem
from tabnet_core.data.reading.source import Source
from tabnet_core.data.target import is_labelled, wild_rows
from tabnet_core.display.labels import axis_labels
from tabnet_core.display.theme import BLUE, GREY, height_for, styled
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, view
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.export.predictions import read_new_rows, refuse_missing
from tabnet_core.features.train import train
from tabnet_core.models.registry import fit_model
from tabnet_core.parallel import Tick, fan_out
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec, problem_of
from tabnet_core.runs.stage import stage
from tabnet_core.words import counted, in_words, listed, percent

_SEEDS = 3
# Two seeds differ by less than 2.8 standard deviations 19 times in 20.
_DEVIATIONS, _LEAST_MOVE = 3, 0.02
_MOSTLY_DISTINCT = 0.9
_MOST_NAMED, _MOST_DRAWN = 3, 12


def with_new_rows(
    run: Run, rows: Source | pd.DataFrame, reading: dict | None = None
) -> tuple[pd.DataFrame, RunSpec]:
    """The table and spec of a run that has these rows too, and the same choices."""
    spec, target, old = run.spec, Workspace(run).target, run.table()
    new = read_new_rows(rows, spec, reading or {}).typed
    if missing := [name for name in spec.needed if name not in new and name not in spec.exclude]:
        extra = list(new.columns.difference(old.columns))
        raise refuse_missing(missing, extra, "To train on these rows, add those columns.")
    new = new[is_labelled(new[spec.target])].reindex(columns=old.columns)
    if target.classes:  # 1 and 0 may stand for yes and no
        codes = target.encode(new[spec.target])
        spelled = pd.Series(pd.Index(target.classes)[codes], new.index)
        new[spec.target] = spelled.where(codes >= 0, new[spec.target])
    table = pd.concat([old, new], ignore_index=True)
    # A file often repeats earlier rows, which would then stand on both sides of the split.
    is_repeat = table.duplicated(spec.needed).to_numpy()
    if is_repeat[: len(old)].mean() < 1 - _MOSTLY_DISTINCT:
        table = table[~is_repeat | (table.index < len(old))].reset_index(drop=True)
    if len(table) == len(old):
        raise TabNetLensError(
            f"The file has no new row with a known {spec.target}, so there is nothing more to "
            "learn from. Add the outcomes, then try again."
        )
    about = {key: told for key, told in spec.reading.items() if key not in ("choices", "draft")}
    spec = replace(
        spec, name=f"{spec.name} with new rows", reading=about, earlier_rows=len(old), original=""
    )
    if not target.classes:
        known = table[is_labelled(table[spec.target])]
        is_wild = wild_rows(target.encode(known[spec.target]), known[list(spec.columns)])
        wild = known.index[is_wild & (known.index >= len(old))]
        spec = replace(spec, set_aside=(*spec.set_aside, *wild.tolist()))
    return table, spec


@dataclass(frozen=True, eq=False)
class ImportanceShift:
    """TabNet's importances, (seeds, columns), without the new rows and with them."""

    before: np.ndarray
    after: np.ndarray

    @property
    def has_moved(self) -> np.ndarray:
        spread = np.sqrt((self.before.var(0, ddof=1) + self.after.var(0, ddof=1)) / 2)
        gap = np.abs(self.after.mean(0) - self.before.mean(0))
        return gap > np.maximum(_DEVIATIONS * spread, _LEAST_MOVE)


@stage(
    "importance_shift",
    "What the new rows changed",
    needs=(train,),
    place=85,
    applies=lambda spec: spec.earlier_rows > 0,
)
def measure_shift(context: Context) -> ImportanceShift:
    spec, table, settings = context.spec, context.run.table(), context.models.settings["tabnet"]
    earlier = replace(spec, set_aside=tuple(r for r in spec.set_aside if r < spec.earlier_rows))
    # Another seed is another split too, as it would be for the user.
    fits = [
        (problem_of(rows, replace(chosen, seed=seed)).excluding(spec.exclude), seed)
        for rows, chosen in ((table[: spec.earlier_rows], earlier), (table, spec))
        for seed in range(spec.seed, spec.seed + _SEEDS)
    ]
    del fits[_SEEDS]  # the run's own
    found: list[np.ndarray] = []

    def tick(*_: object) -> None:
        context.report(len(found) / len(fits), "Training with other seeds")

    for importances in fan_out(partial(_importances, settings), fits, tick):
        found.append(importances)
    own = context.models["tabnet"].feature_importances
    return ImportanceShift(np.array(found[:_SEEDS]), np.array([own, *found[_SEEDS:]]))


def _importances(settings: Mapping, fit: tuple[Problem, int], tick: Tick) -> np.ndarray:
    return fit_model("tabnet", *fit, tick, **settings).feature_importances


@view(
    "What the new rows changed",
    plot="importance_shift",
    answer="new_rows",
    improved_by=(measure_shift,),
    chapter=Chapter(45, "What the new rows changed"),
)
def importance_shift(subject: Subject) -> Answer:
    """TabNet's importances before and after new rows were added, with their range over seeds."""
    spec, job = subject.run.spec, subject.run.job(measure_shift)
    if not (spec.earlier_rows and job.status.done):
        raise DoesNotApply("This run was not trained again on new rows. `retrain` does that.")
    shift, added = job.result, counted(subject.run.rows - spec.earlier_rows, "new row")
    table = pd.DataFrame(
        {"before": shift.before.mean(0), "after": shift.after.mean(0), "moved": shift.has_moved},
        pd.Index(spec.columns, name="column"),
    ).assign(gap=lambda found: (found["after"] - found["before"]).abs())
    moved = table[table["moved"]].nlargest(len(table), "gap")
    moves = [
        f"{in_words([str(name)])} from {percent(row['before'])} to {percent(row['after'])}"
        for name, row in moved[:_MOST_NAMED].iterrows()
    ]
    moves += [f"{len(moved) - _MOST_NAMED:,} more"] * (len(moved) > _MOST_NAMED)
    found = f"by more than another seed would: {listed(moves)}" if moves else ""
    return Answer(
        f"The {added} moved TabNet's attention {found}."
        if moves
        else f"The {added} moved no column's importance by more than another seed would.",
        figure=lambda: _shift_chart(shift, list(spec.columns)),
        download=lambda: table.drop(columns="gap").reset_index(),
        notes=[f"Each dot is the mean of {_SEEDS} seeds, and its line their range."],
    )


def _shift_chart(shift: ImportanceShift, names: list[str]) -> go.Figure:
    largest = np.maximum(shift.before.mean(0), shift.after.mean(0))
    order = np.lexsort((-largest, ~shift.has_moved))[:_MOST_DRAWN]
    labels, figure = axis_labels(names[column] for column in order), go.Figure()
    for name, seeds, colour in (("Before", shift.before, GREY), ("After", shift.after, BLUE)):
        mean, low, high = (summary(seeds[:, order], 0) for summary in (np.mean, np.min, np.max))
        figure.add_scatter(
            x=mean,
            y=labels,
            name=name,
            mode="markers",
            cliponaxis=False,
            marker={"color": colour, "size": 10},
            error_x={"array": high - mean, "arrayminus": mean - low, "width": 0},
            hovertemplate="%{y}: %{x:.1%}",
        )
    return styled(
        figure,
        height=height_for(len(order)),
        xaxis={"title": "Share of TabNet's attention", "tickformat": ".0%", "rangemode": "tozero"},
        yaxis={"type": "category", "autorange": "reversed"},
    )
