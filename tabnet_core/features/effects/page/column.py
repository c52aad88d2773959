"""The top of the page: one column's answer, its controls and its chart."""

import streamlit as st

from tabnet_core.display.page.address import asked, kept
from tabnet_core.display.page.elements import headline, is_narrow, safe, show_chart, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.charts.column import effect_chart
from tabnet_core.features.effects.results import followed_class, job_for
from tabnet_core.features.effects.stages import Effect, Effects, measure_effects
from tabnet_core.features.effects.view import View
from tabnet_core.features.train import training_headline, training_summary
from tabnet_core.runs.run import Run

_EVERY_CLASS = "(all classes)"
_MOST_CLASSES_AT_ONCE = 6
_MOST_OFFERED = 2000
_TREND = "trend"


def show_column(run: Run) -> tuple[View | None, str | None]:
    """Returns what is drawn, and the class chosen, for the sections below."""
    first = run.job(measure_effects).result
    answer = st.container(gap="xsmall")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    names = list(dict.fromkeys([*first.columns, *run.spec.columns]))
    offered = list(dict.fromkeys([*names[:_MOST_OFFERED], asked("column", names)]))
    with controls:
        options = kept("column", offered, resets=["part"])
        column = st.selectbox("Column, strongest first", offered, width=300, **options)
        label = _choose_class(run, first)
    job = job_for(run, "tabnet", column)
    with st.container():
        if column not in first.columns and not wait_for(job):
            return None, label
    result = job.result
    with controls:
        view = View.of(_choose_part(result.of(column)), result.outputs, label)
        with_rival = st.toggle(
            "XGBoost",
            help="A second model, of another kind. Where the two agree, the pattern is more "
            "likely in the data than in the model.",
            **kept("xgboost", default=False),
        )
        observed = st.toggle(
            "Actual",
            help="The true target, averaged over the rows at each point. It also reflects "
            "every other column in which those rows differ, so it need not follow the curve.",
            **kept("actual", default=False),
        )
    rival, rivals = None, job_for(run, "xgboost", column)
    with st.container():
        if with_rival and wait_for(rivals):
            rival = rivals.result.of(column)[view.curve.part].curve
    with answer:
        headline(sentences.effect_sentence(view), sentences.NO_CAUSE)
        if not (summary := training_summary(run)).check.beats_baseline:
            show_warning(f"{training_headline(summary, run.spec)} Its effects may be noise.")
    is_many = 2 < len(result.outputs.classes) <= _MOST_CLASSES_AT_ONCE
    all_classes = is_many and label is None and not (with_rival or observed)
    chart = effect_chart(
        view, rival=rival, observed=observed, all_classes=all_classes, narrow=is_narrow()
    )
    show_chart(chart, key="effect", alt="The column's effect, and how its rows are spread.")
    if rival:
        st.markdown(safe(sentences.agreement_sentence(view, rival)))
    st.caption(sentences.band_note(result))
    return view, label


def _choose_class(run: Run, result: Effects) -> str | None:
    """None leaves each column to show the class that it moves most."""
    classes, sought = result.outputs.classes, result.outputs.sought
    if not classes:
        return None
    options = classes if sought is not None else [_EVERY_CLASS, *classes]
    default = followed_class(run) or options[sought or 0]
    label = st.selectbox("Chance of", options, width=170, **kept("class", options, default))
    return label if label in classes else None


def _choose_part(effects: dict[str, Effect]) -> Effect:
    if len(effects) == 1:
        return effects[""]
    by_part = {part or _TREND: effect for part, effect in effects.items()}
    parts = [part for part in (_TREND, "month", "weekday", "hour") if part in by_part]
    part = st.segmented_control(
        "By", parts, format_func=str.capitalize, required=True, **kept("part", by_part)
    )
    return by_part[part]
