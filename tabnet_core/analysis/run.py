"""What `analyse` and `load_run` return. Its attributes and methods are public."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.analysis.results import (
    answers_of,
    finish,
    refuse_failures,
    require_model,
    unfinished_jobs,
    warnings_of,
    write_files,
)
from tabnet_core.bar import progress_bar
from tabnet_core.display.views import Subject, View
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features import all_features, comparison, decide, effects, errors, export, rankings
from tabnet_core.features.train import train
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import Stage
from tabnet_core.runs.store import Store

PathLike = str | os.PathLike[str]


class Analysis:
    """A stored run. Asking for a result whose stage has not run yet runs it."""

    def __init__(self, run: Run) -> None:
        self._run, self._workspace = run, Subject(run)
        self.id, self.name, self.target = run.id, run.spec.name, run.spec.target
        self.plot = Plots(self._after)

    @property
    def table(self) -> pd.DataFrame:
        """As read and corrected, with the columns that were left out."""
        return self._run.table()

    @property
    def stages(self) -> pd.DataFrame:
        """Each stage's state, its seconds, and why it stopped if it did."""
        statuses = {job.stage.title: job.status for job in self._run.jobs()}
        rows = {title: (s.state, s.seconds, s.message) for title, s in statuses.items()}
        return pd.DataFrame(rows.values(), list(rows), ["state", "seconds", "message"])

    @property
    def answers(self) -> dict[str, str]:
        """Each page's opening sentence, from the stages that are done."""
        self._run.refuse_damage()
        return answers_of(self._workspace)

    @cached_property
    def model(self) -> Any:
        """The fitted `TabNetClassifier` or `TabNetRegressor`."""
        from tabnet_core import load_model

        self._after([train])
        return load_model(require_model(self._run), device=self._run.device)

    @property
    def ranking(self) -> Any:
        """As `rank_features` gives it."""
        return rankings.ranking_of(self._after(rankings.FIRST_PASS))

    @property
    def comparison(self) -> Any:
        """As `compare_models` gives it."""
        return comparison.comparison_of(self._after([comparison.compare]))

    @property
    def effects(self) -> pd.DataFrame:
        """Each column's curve, as `column_effect` gives it, under `column`."""
        return effects.effects_table(self._after([effects.measure_effects]))

    @property
    def segments(self) -> pd.DataFrame:
        """As `weak_segments` gives it."""
        return errors.segments_table(self._after([errors.find_errors]))

    def decide(
        self,
        *,
        budget: int | None = None,
        costs: tuple[float, float] | None = None,
        sought: Any = None,
    ) -> pd.DataFrame:
        """The rows to act on. A rule is stored with the run, and predictions then follow it.

        Args:
            budget: how many of the table's rows you can act on.
            costs: of a false alarm, and of a miss.
            sought: the class to act on.
        """
        workspace = self._after([decide.score_rows])
        return decide.decide_on(workspace, budget=budget, costs=costs, sought=sought)

    def predict(
        self, new_rows: Any, *, reasons: bool = False, allow_missing: bool = False
    ) -> pd.DataFrame:
        """A DataFrame's or a file's rows with our columns added, as `tabnet-lens predict` gives."""
        self._after([train])
        with progress_bar("Predicting") as show:
            table, summary = export.predict_for_run(
                self._run, new_rows, reasons=reasons, allow_missing=allow_missing, report=show
            )
        for warning in summary.warnings:
            warnings.warn(warning, TabNetLensWarning, stacklevel=2)
        return table

    def check(self, new_rows: Any) -> Any:
        """Whether the model still holds on a DataFrame's or a file's rows.

        The result prints as its `sentence`, and has `holds`, `details`, `columns` and `figures`.
        """
        self._after([train])
        return export.check_new_rows(self._run, new_rows)

    def retrain(self, new_rows: Any) -> "Analysis":
        """A new run on the old and the new rows, with the same choices, as with `quick=True`."""
        run = Store().create(*export.with_new_rows(self._run, new_rows), reuse_within=0)
        finish(run, jobs := [job for job in run.automatic_jobs() if not job.stage.slow])
        refuse_failures(jobs)
        return Analysis(run)

    def resume(self, *, cluster: str | None = None) -> None:
        """Run the stages that are not done: after `quick=True`, an interrupt, or damage."""
        finish(self._run, jobs := unfinished_jobs(self._run), cluster=cluster)
        refuse_failures(jobs)

    def report(self, path: PathLike, *, include_rows: bool = False) -> Path:
        """Write the offline report. It shows cells of single rows only with `include_rows`."""
        write_files(self._run, {"report": Path(path)}, include_rows=include_rows)
        return Path(path)

    def export(self, path: PathLike, *, include_upload: bool = False) -> Path:
        """Write the run as one file, which `load_run` and the dashboard open.

        It holds every row of the columns that the run uses. `include_upload` adds the columns
        that were left out, and the file as it was uploaded.
        """
        write_files(self._run, {"export": Path(path)}, include_upload=include_upload)
        return Path(path)

    def _after(self, stages: Sequence[Stage]) -> Subject:
        if jobs := [job for job in map(self._run.job, stages) if not job.status.done]:
            finish(self._run, jobs)
            refuse_failures(jobs)
        return self._workspace

    def __repr__(self) -> str:
        return "\n".join([self._title(), *self.answers.values()])

    def _repr_html_(self) -> str:
        notes = [f"Warning: {warning}" for warning in warnings_of(self._run)]
        if unfinished := [job.stage.title for job in unfinished_jobs(self._run)]:
            notes.append(f"Not done: {', '.join(unfinished)}. resume() runs these.")
        items = [f"<li>{escape(answer)}</li>" for answer in self.answers.values()]
        small = [f"<p><small>{escape(note)}</small></p>" for note in notes]
        # The classes keep MathJax from reading the text between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self._title())}</b></p>'
            f"<ul>{''.join(items)}</ul>{''.join(small)}</div>"
        )

    def _title(self) -> str:
        return f"Run {self._run.short_id}: {self.name}, {self._run.rows:,} rows"


class Plots:
    """The dashboard's charts as Plotly figures, such as `run.plot.masks()`."""

    def __init__(self, after: Callable[[Sequence[Stage]], Subject]) -> None:
        views = [view for feature in all_features() for view in feature.views if view.plot]
        vars(self).update({view.plot: _plotter(view, after) for view in views})

    def __repr__(self) -> str:
        return f"Charts: {', '.join(f'{name}()' for name in vars(self))}"


def _plotter(view: View, after: Callable[[Sequence[Stage]], Subject]) -> Callable[..., go.Figure]:
    @wraps(view.function, assigned=["__doc__"])
    def draw(*arguments: Any, **options: Any) -> go.Figure:
        answer = view(after(view.after + view.improved_by), *arguments, **options)
        if answer.figure is None:
            raise TabNetLensError(f"There is no such chart for this run. {answer.sentence}".strip())
        # The dashboard's theme gives these; a notebook has none.
        return answer.figure().update_layout(template="plotly_white", paper_bgcolor="white")

    return draw
