"""The Errors page."""

from functools import partial

import streamlit as st

from tabnet_core.display.page.address import asked, kept
from tabnet_core.display.page.current import link_to, require_subject
from tabnet_core.display.page.elements import show_figure, show_tabs, show_view, show_words
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.display.views import Subject
from tabnet_core.features.comparison import compare
from tabnet_core.features.errors import views
from tabnet_core.features.errors.compute.stages import errors_of, find_errors
from tabnet_core.features.masks import segment_address

_MOST_OFFERED = 2000


def show_page() -> None:
    subject = require_subject()
    if not wait_for(subject.run.job(find_errors)):
        return
    result, overview, sections = errors_of(subject), views.segments(subject), {}
    if not subject.warning:
        show_words(overview, lead=True)
        if result.segments:
            show_figure(overview, key="segments")
            sections["Inside a segment"] = _show_segment
    sections["By group"] = _show_groups
    if result.over_time:
        # An error that grows is the more urgent news, so its tab opens first.
        over_time = {"Over time": _show_over_time}
        sections = over_time | sections if result.over_time.trend > 0 else sections | over_time
    sections["Where the models differ"] = _show_differences
    show_tabs("section", {name: partial(show, subject) for name, show in sections.items()})


def _show_segment(subject: Subject) -> None:
    found = dict(enumerate(errors_of(subject).segments, 1))
    rank = st.selectbox(
        "Segment", found, format_func=lambda n: f"{n}. {found[n].rule}", **kept("segment", found)
    )
    show_view(views.segment, subject, rank=rank, key=f"segment-{rank}")
    address, icon = segment_address(found[rank].conditions), ":material/grid_view:"
    link_to("masks", "Open these rows in Masks", icon=icon, **address)


def _ask_column(subject: Subject, key: str) -> str:
    spec, first = subject.run.spec, views.first_column(subject)
    used = {*spec.columns, spec.target}
    names = sorted(subject.table.columns, key=lambda name: name in used)
    offered = list(dict.fromkeys([*names[:_MOST_OFFERED], first, asked(key, names, first)]))
    return st.selectbox(
        "Split by",
        offered,
        format_func=lambda name: name if name in used else f"{name} (left out of training)",
        width=280,
        **kept(key, offered, first),
    )


def _show_groups(subject: Subject) -> None:
    target, label, figures = subject.target, None, list(views.figure_words(subject.target))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = _ask_column(subject, "by")
        if labels := target.labels:
            in_address = kept("class", labels, labels[target.sought])
            label = st.selectbox("Positive class", labels, width=170, **in_address)
        figure = st.selectbox("Figure", figures, width=200, **kept("figure", figures))
    show_view(views.groups, subject, column=column, figure=figure, label=label)


def _show_over_time(subject: Subject) -> None:
    show_view(views.over_time, subject)
    time, column = errors_of(subject).over_time, None
    if time and (shifts := {drift.column: drift.shift for drift in time.drifts}):
        column = st.selectbox(
            "Column, most drifted first",
            shifts,
            format_func=lambda name: f"{name} · {shifts[name]:.0%} of rows moved",
            width=400,
            **kept("drift", shifts),
        )
    show_view(views.drift, subject, column=column, key="drift_chart")


def _show_differences(subject: Subject) -> None:
    if wait_for(subject.run.job(compare)):
        show_view(views.disputed, subject)
        show_view(views.slices, subject, column=_ask_column(subject, "slice"))
