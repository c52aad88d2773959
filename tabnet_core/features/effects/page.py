"""The Effects page."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.display.page.address import asked, kept
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.elements import safe, show_figure, show_tabs, show_view, show_words
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.features.effects import views
from tabnet_core.features.effects.compute.stages import measure_effects

_MOST_OFFERED = 2000
_PARTS = {"trend": "", "month": "month", "weekday": "weekday", "hour": "hour"}


def show_page() -> None:
    subject = require_subject()
    job = subject.run.job(measure_effects)
    with st.container():
        wait_for(job, partial=True)
    if job.result_so_far is None or (options := _show_column(subject)) is None:
        return
    label, top = options["label"], 6 if subject.narrow else 12
    sections: dict[str, Any] = {
        "All columns": partial(show_view, views.gallery, subject, top=top, label=label),
        "Pairs that interact": partial(_show_pairs, subject, label),
        "Figures": partial(show_view, views.figures, subject, **options),
    }
    with suppress(DoesNotApply):
        views.coefficients(subject)
        sections["Linear model"] = partial(show_view, views.coefficients, subject, label=label)
    if not subject.warning:
        show_tabs("section", sections)


def _show_column(subject: Subject) -> dict[str, Any] | None:
    """Gives what is chosen, or None while that is being measured."""
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    outputs, target = subject.run.job(measure_effects).result.outputs, subject.target
    labels = [target.labels[code] for code in outputs.codes if target.classes]
    usual = labels[views.output_of(subject)] if labels else None
    label = asked("class", labels, usual)
    first = views.first_column(subject, label)
    names = list(dict.fromkeys([first, *views.leading(subject, label), *subject.run.spec.columns]))
    offered = list(dict.fromkeys([*names[:_MOST_OFFERED], asked("column", names)]))
    with controls:
        in_address = kept("column", offered, resets=["part"])
        column = st.selectbox("Column, strongest first", offered, width=300, **in_address)
        if labels:
            st.selectbox("Chance of", labels, width=170, **kept("class", labels, usual))
    if column in views.text_columns(subject):
        return _show_effect(subject, top, {"column": column, "label": label})
    job = views.job_for(subject.run, column, asked("xgboost", default=False))
    with st.container():
        if job.result_so_far is None and not wait_for(job):
            return None
    own = [r.curve.part for r in views.responses(subject, label, job) if r.curve.column == column]
    parts, part = [name for name, part in _PARTS.items() if part in own], own[0]
    with controls:
        if len(parts) > 1:
            in_address = kept("part", parts, part or "trend")
            by = st.segmented_control(
                "By", parts, format_func=str.title, required=True, **in_address
            )
            part = _PARTS[by]
        rival = "A model of another kind. A direction is stated only if it finds it too."
        xgboost = st.toggle("XGBoost", help=rival, **kept("xgboost", default=False))
        truth = "The target's mean at each point. Those rows differ in other columns too."
        actual = st.toggle("Actual", help=truth, **kept("actual", default=False))
    options = {"column": column, "part": part, "label": label}
    return _show_effect(subject, top, options, xgboost=xgboost, actual=actual)


def _show_effect(
    subject: Subject, top: Any, options: dict[str, Any], **shown: bool
) -> dict[str, Any]:
    answer = views.effect(subject, **options, **shown)
    with top:
        if answer.sentence:
            show_words(answer, lead=True)
    show_figure(answer, key="effect")
    return options


def _show_pairs(subject: Subject, label: str | None) -> None:
    job, rank = subject.run.job(measure_effects), 1
    if not wait_for(job, key="pairs"):
        return
    if pairs := job.result.pairs:
        found, ranks = views.pair_response(subject, pairs[0]), range(1, len(pairs) + 1)
        rank = st.radio(
            "Pair, strongest first",
            ranks,
            format_func=lambda rank: safe(pairs[rank - 1].title),
            captions=[safe(f"typically {found.size_text(pair.strength)}") for pair in pairs],
            horizontal=True,
            **kept("pair", ranks),
        )
    show_view(views.interaction, subject, rank=rank, label=label)
