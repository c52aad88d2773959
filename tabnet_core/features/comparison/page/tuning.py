"""Tuning both models for the same time."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.display.page.text import headline, safe, show_note
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts.effort import tuning_chart
from tabnet_core.features.comparison.charts.scores import score_table
from tabnet_core.features.comparison.page.view import View, section, show_table
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.features.comparison.stages import SHARED_SPLIT, read_scoreboard, tune
from tabnet_core.features.comparison.trials import Trial, best_trial, search_sentence
from tabnet_core.features.comparison.verdict import inline, verdict
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.job import Job

_BUDGETS = {30: "30 s", 60: "1 min", 120: "2 min", 300: "5 min", 900: "15 min", 3600: "1 hour"}
_TRIALS_WANTED = 10


def show_tuning(view: View) -> None:
    section(
        "Tune both models",
        "Optuna searches each model's settings for the same time and judges them by "
        f"{view.metric.label} on the validation rows. The test rows are used once, at the end.",
    )
    asked = _choose_job(view)
    # An earlier search stays in sight until the one that the controls describe has begun.
    jobs = [job for job in (*view.run.requested_jobs(tune), asked) if job.result_so_far]
    if not jobs:
        return
    job = jobs[-1]
    metric = METRICS[job.parameters["metric"]]
    if job.key != asked.key:
        show_note(
            f"This is the latest search: {duration(job.parameters['seconds'])} for each model, "
            f"judged by {inline(metric.label)}."
        )
    trials = job.result.trials
    if job.status.done:
        board = read_scoreboard(job)
        detail = search_sentence(trials, len(view.problem.split.valid))
        headline(f"After tuning. {verdict(board, metric.key)}", detail)
    figure = tuning_chart(trials, metric, job.parameters["seconds"])
    show_chart(figure, key="tuning", alt="Validation scores of the trials over time.")
    if job.status.done:
        scores = {"before": view.boards[SHARED_SPLIT], "tuned": board}
        rows = {
            f"{LABELS[name]}, {when}": score_table(found).loc[LABELS[name]]
            for name in RIVALS
            for when, found in scores.items()
        }
        show_table(pd.DataFrame(rows).T.rename_axis("Test rows"))
    _show_best(view, trials, metric)


def _choose_job(view: View) -> Job:
    slower = max(view.board.costs[name].fit_seconds for name in RIVALS)
    enough = next((s for s in _BUDGETS if s >= _TRIALS_WANTED * slower), max(_BUDGETS))
    first = view.last_asked(tune, "seconds", enough)
    budgets = dict(sorted(({first: duration(first)} | _BUDGETS).items()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = st.selectbox(
            "Time for each model",
            budgets,
            format_func=budgets.__getitem__,
            width=180,
            **kept("budget", budgets, first),
        )
        job = view.job_in_sight(tune, seconds=seconds, metric=view.metric.key)
        on_request(job, "Start tuning", partial=True)
    return job


def _show_best(view: View, trials: list[Trial], metric: Metric) -> None:
    best = {name: best_trial(trials, name, metric).settings for name in RIVALS}
    for column, (name, settings) in zip(st.columns(2, gap="medium"), best.items(), strict=True):
        column.markdown(f"**Best {LABELS[name]} settings**")
        if not settings:
            column.markdown(safe("No trial has beaten this run's own settings."))
            continue
        column.code("\n".join(f"{key}={value!r}," for key, value in settings.items()), "python")
        if name == "tabnet":
            spec = replace(view.run.spec, tabnet=view.run.spec.tabnet | settings)
            with column:
                label = "Start a new run with these settings"
                new_run_button(label, view.run, spec, key="tuned_run", type="primary")
