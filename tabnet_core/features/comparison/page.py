"""The TabNet vs XGBoost page."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.display.labels import duration
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.elements import (
    errors_as_messages,
    safe,
    show_answer,
    show_figure,
    show_tabs,
    show_view,
    show_words,
)
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.display.page.waiting import on_request, wait_for
from tabnet_core.display.views import Subject, View
from tabnet_core.features.comparison import views
from tabnet_core.features.comparison.compute import stages
from tabnet_core.features.comparison.compute.contest import optional_models
from tabnet_core.features.comparison.compute.effort import best_trial
from tabnet_core.features.comparison.compute.scoreboard import LABELS, RIVALS
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.models.registry import MODELS
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.stage import Stage
from tabnet_core.words import listed

_BUDGETS = {30: "30 s", 60: "1 min", 120: "2 min", 300: "5 min", 900: "15 min", 3600: "1 hour"}
_TRIALS_WANTED = 10


def show_page() -> None:
    subject = require_subject()
    job = subject.run.job(stages.compare)
    with st.container():
        wait_for(job, partial=True)
    if not job.result_so_far:
        return
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        metric, bases = _choose_metric(subject), list(stages.scoreboards(subject.run))
        if len(bases) > 1:
            basis = st.segmented_control(
                "Based on", bases, required=True, **kept("basis", bases, bases[-1])
            )
        else:
            basis = bases[0]
    answer = views.overview(subject, metric.key, basis)
    with top:
        show_words(answer, lead=True)
    show_figure(answer, key="overview")
    _offer_cross_validation(subject.run)
    sections = {
        "Scores and costs": partial(_show_scores, subject, metric, basis),
        "Predictions": partial(_show_predictions, subject),
        "More data": partial(_show_more_data, subject, metric),
        "Tuning": partial(_show_tuning, subject, metric),
    }
    show_tabs("section", sections)


def _section(view: View, subject: Subject, **options: Any) -> None:
    st.subheader(view.title, anchor=False)
    show_view(view, subject, **options)


def _job_in_sight(run: Run, stage: Stage, **parameters: Any) -> Job:
    """The job that the controls describe, unless one is under way: it must keep its Cancel."""
    under_way = (job for job in run.requested_jobs(stage) if job.status.active)
    return next(under_way, run.job(stage, **parameters))


def _last_asked(run: Run, stage: Stage, parameter: str, default: Any) -> Any:
    """A control's starting value, so that a refresh comes back to the same job."""
    jobs = run.requested_jobs(stage)
    return jobs[-1].parameters.get(parameter, default) if jobs else default


def _choose_metric(subject: Subject) -> Metric:
    metrics = {metric.label: metric for metric in subject.problem.target.metrics}
    meanings = "\n".join(f"- **{label}**: {metric.meaning}" for label, metric in metrics.items())

    def choose() -> None:
        keep()
        if visitor.owns(subject.run):
            subject.run.choose(stages.DecidingMetric(metrics[st.session_state["metric"]].key))

    advice = "Choose it before you look: among many, one may win by chance. The report follows it."
    options = kept("metric", metrics, views.standing(subject)[1].label)
    options |= {"on_change": choose, "help": f"{meanings}\n\n{advice}"}
    if subject.narrow:
        return metrics[st.selectbox("Deciding metric", list(metrics), **options)]
    return metrics[st.segmented_control("Deciding metric", list(metrics), required=True, **options)]


def _offer_cross_validation(run: Run) -> None:
    shared = stages.shared_split(run)
    done = len(shared.folded.folds) if shared.folded else 1
    last = _last_asked(run, stages.cross_validate, "folds", 5 if done < 5 else 10)
    choices = sorted({last, *(count for count in (3, 5, 10) if count > done)})
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"format_func": "{} folds".format, "label_visibility": "collapsed"}
        folds = st.selectbox("Folds", choices, width=120, **look, **kept("folds", choices, last))
        extra = sorted(set(shared.outputs).intersection(optional_models()))
        job = _job_in_sight(run, stages.cross_validate, folds=folds, extra=extra)
        if on_request(job, "Cross-validate"):
            st.caption("Cross-validation is done.")
        elif job.status.state == "absent":
            seconds = folds * sum(cost.fit_seconds for cost in shared.scoreboard.costs.values())
            wait = "under a minute" if seconds < 50 else f"about {seconds / 60:.0f} min"
            st.caption(f"Retrains every model on each fold, for a surer verdict: {wait}.")


def _show_scores(subject: Subject, metric: Metric, basis: str) -> None:
    _section(views.gap, subject, metric=metric.key)
    _section(views.scores, subject, basis=basis)
    _offer_more_models(subject.run)
    _section(views.costs, subject, basis=basis)
    left, right = st.columns(2, gap="medium")
    with left:
        show_answer(views.score_against_time.title)
        show_view(views.score_against_time, subject, metric=metric.key, basis=basis)
    with right:
        show_answer(views.validation.title)
        show_view(views.validation, subject)


def _offer_more_models(run: Run) -> None:
    offered = optional_models()
    asked = [name for name in _last_asked(run, stages.compare_more, "extra", []) if name in offered]
    options = {"format_func": LABELS.get, **kept("add", offered, asked)}
    chosen = st.pills("Add models", offered, selection_mode="multi", **options)
    with st.container():
        job = run.job(stages.compare_more, extra=sorted(chosen))
        if chosen and on_request(job, "Train them") and run.requested_jobs(stages.cross_validate):
            st.caption("Added models join the shared split, and the next cross-validation.")
    if absent := [entry.label for entry in MODELS.values() if not entry.is_installed]:
        st.caption(f"{listed(absent)} can be added too, once installed with pip.")


def _show_predictions(subject: Subject) -> None:
    if not (classes := subject.target.classes):
        _section(views.predicted, subject)
        _section(views.residuals, subject)
    if len(classes) > 2:
        _section(views.confusion, subject)
    if classes:
        _show_one_class(subject)
    if views.importances.is_ready(subject.run) and not subject.warning:
        _section(views.importances, subject)
    _section(views.held_out, subject)


@st.fragment
@errors_as_messages()
def _show_one_class(subject: Subject) -> None:
    names = subject.target.labels
    st.subheader(views.flagged.title, anchor=False)
    left, right = st.columns([1, 2], gap="medium")
    options = kept("class", names, names[subject.target.sought], resets=["threshold"])
    label = left.selectbox("Class", names, **options)
    usual = views.usual_threshold(subject, names.index(label))
    meaning = (
        "A row is flagged when its probability of the class is at least this. "
        "It starts at the rule stored on Decide, and changes no prediction."
    )
    options = kept("threshold", default=usual, within=(0, 1))
    threshold = right.slider("Threshold", 0.0, 1.0, help=meaning, **options)
    answer = views.flagged(subject, label, threshold)
    st.markdown(safe(answer.sentence))
    curves = (views.roc, views.precision_recall, views.calibration)
    for column, curve in zip(st.columns(3), curves, strict=True):
        with column:
            show_answer(curve.title)
            show_view(curve, subject, label=label, threshold=threshold)
    show_figure(answer, key="flagged")


def _show_more_data(subject: Subject, metric: Metric) -> None:
    st.subheader(views.more_data.title, anchor=False)
    job = subject.run.job(stages.trace_learning_curve)
    with st.container():
        on_request(job, "Draw learning curves", partial=True)
    if job.result_so_far:
        show_view(views.more_data, subject, metric=metric.key)
    st.caption(
        "XGBoost, TabNet and pretrained TabNet are trained on fewer labelled rows and scored on "
        "the same test rows. Pretraining sees all training rows, without their labels. Small "
        "samples are drawn three times; bands run from the worst draw to the best."
    )


def _show_tuning(subject: Subject, metric: Metric) -> None:
    st.subheader("Tune both models", anchor=False)
    st.markdown(
        "Optuna searches each model's settings for the same time and judges them by "
        f"{in_sentence(metric)} on the validation rows. Test rows only score the two best."
    )
    run, asked = subject.run, _choose_search(subject, metric)
    # An earlier search stays in sight until the one that the controls describe has begun.
    jobs = [job for job in (*run.requested_jobs(stages.tune), asked) if job.result_so_far]
    if not jobs:
        return
    show_view(views.tuning, subject, lead=True, job=jobs[-1])
    trials, judged_by = jobs[-1].result.trials, METRICS[jobs[-1].parameters["metric"]]
    for column, name in zip(st.columns(2, gap="medium"), RIVALS, strict=True):
        with column:
            _show_best(run, name, best_trial(trials, name, judged_by).settings)


def _choose_search(subject: Subject, metric: Metric) -> Job:
    run, costs = subject.run, views.standing(subject)[0].costs
    slower = max(costs[name].fit_seconds for name in RIVALS)
    enough = next((s for s in _BUDGETS if s >= _TRIALS_WANTED * slower), max(_BUDGETS))
    first = _last_asked(run, stages.tune, "seconds", enough)
    budgets = dict(sorted(({first: duration(first)} | _BUDGETS).items()))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {"format_func": budgets.get, "width": 180, **kept("budget", budgets, first)}
        seconds = st.selectbox("Time for each model", budgets, **options)
        job = _job_in_sight(run, stages.tune, seconds=seconds, metric=metric.key)
        on_request(job, "Start tuning", partial=True)
    return job


def _show_best(run: Run, name: str, settings: dict[str, object]) -> None:
    show_answer(f"Best {LABELS[name]} settings")
    if not settings:
        st.markdown("No trial has beaten this run's own settings.")
        return
    st.code("\n".join(f"{key}={value!r}," for key, value in settings.items()), "python")
    if name == "tabnet":
        spec = replace(run.spec, tabnet=run.spec.tabnet | settings)
        label = "Start a new run with these settings"
        new_run_button(label, run, spec, key="tuned_run", type="primary")
