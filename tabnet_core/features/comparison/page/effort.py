"""What more labelled rows, or tuning both models for the same time, would buy."""

from dataclasses import replace

import streamlit as st

from tabnet_core.display.labels import duration
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import headline, safe, show_chart, show_note
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts.effort import learning_curve_chart, tuning_chart
from tabnet_core.features.comparison.learning_curve import more_data_sentence
from tabnet_core.features.comparison.page.parts import job_in_sight, last_asked, section, show_table
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.features.comparison.stages import trace_learning_curve, tune
from tabnet_core.features.comparison.tables import rivals_table
from tabnet_core.features.comparison.trials import best_trial, search_sentence
from tabnet_core.features.comparison.verdict import verdict
from tabnet_core.features.comparison.view import View
from tabnet_core.features.train import in_sentence
from tabnet_core.measures.metrics import METRICS
from tabnet_core.runs.job import Job

_BUDGETS = {30: "30 s", 60: "1 min", 120: "2 min", 300: "5 min", 900: "15 min", 3600: "1 hour"}
_TRIALS_WANTED = 10


def show_more_data(view: View) -> None:
    section("Would more data help?")
    job = view.run.job(trace_learning_curve)
    with st.container():
        if on_request(job, "Draw learning curves", partial=True):
            gains = job.result.gains[view.metric.key]
            st.markdown(safe(more_data_sentence(job.result.scores, gains, view.metric)))
    if job.result_so_far:
        figure = learning_curve_chart(view)
        show_chart(figure, key="learning_curve", alt="Test score against labelled rows.")
    st.caption(
        "XGBoost, TabNet and pretrained TabNet are trained on fewer labelled rows and scored on "
        "the same test rows. Pretraining sees all training rows, without their labels. Small "
        "samples are drawn three times; bands run from the worst draw to the best."
    )


def show_tuning(view: View) -> None:
    section(
        "Tune both models",
        "Optuna searches each model's settings for the same time and judges them by "
        f"{in_sentence(view.metric)} on the validation rows. Test rows only score the two best.",
    )
    asked = _choose_search(view)
    # An earlier search stays in sight until the one that the controls describe has begun.
    jobs = [job for job in (*view.run.requested_jobs(tune), asked) if job.result_so_far]
    if not jobs:
        return
    job = jobs[-1]
    metric = METRICS[job.parameters["metric"]]
    trials, board = job.result.trials, job.result.scoreboard
    if job.key != asked.key:
        show_note(
            f"This is the latest search: {duration(job.parameters['seconds'])} for each model, "
            f"judged by {in_sentence(metric)}."
        )
    if board:
        detail = search_sentence(trials, len(view.problem.split.valid))
        headline(f"After tuning. {verdict(board, metric.key)}", detail)
    show_chart(tuning_chart(job), key="tuning", alt="Validation scores of the trials over time.")
    if board:
        show_table(rivals_table({"before": view.shared.scoreboard, "tuned": board}))
    for column, name in zip(st.columns(2, gap="medium"), RIVALS, strict=True):
        with column:
            _show_best(view, name, best_trial(trials, name, metric).settings)


def _choose_search(view: View) -> Job:
    slower = max(view.board.costs[name].fit_seconds for name in RIVALS)
    enough = next((s for s in _BUDGETS if s >= _TRIALS_WANTED * slower), max(_BUDGETS))
    first = last_asked(view.run, tune, "seconds", enough)
    budgets = dict(sorted(({first: duration(first)} | _BUDGETS).items()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {"format_func": budgets.get, "width": 180, **kept("budget", budgets, first)}
        seconds = st.selectbox("Time for each model", budgets, **options)
        job = job_in_sight(view.run, tune, seconds=seconds, metric=view.metric.key)
        on_request(job, "Start tuning", partial=True)
    return job


def _show_best(view: View, name: str, settings: dict[str, object]) -> None:
    st.markdown(f"**Best {LABELS[name]} settings**")
    if not settings:
        st.markdown("No trial has beaten this run's own settings.")
        return
    st.code("\n".join(f"{key}={value!r}," for key, value in settings.items()), "python")
    if name == "tabnet":
        spec = replace(view.run.spec, tabnet=view.run.spec.tabnet | settings)
        label = "Start a new run with these settings"
        new_run_button(label, view.run, spec, key="tuned_run", type="primary")
