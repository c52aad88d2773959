"""The Decide page. The address holds what is tried, and the run what is stored."""

from functools import partial

import pandas as pd
import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes, xlsx_bytes
from tabnet_core.data.target import Costs, Threshold
from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import asked, kept, unless_polling
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.downloads import offer
from tabnet_core.display.page.elements import (
    errors_as_messages,
    safe,
    show_figure,
    show_view,
    show_words,
)
from tabnet_core.display.page.moving import go_to
from tabnet_core.display.page.waiting import on_request, wait_for
from tabnet_core.display.views import Subject
from tabnet_core.features.decide import compute, rules, views
from tabnet_core.features.decide.compute import MOST_WITH_REASONS, reasons_job, score_rows
from tabnet_core.features.decide.rules import Far, Scores, Side
from tabnet_core.runs.run import Run

_AIMS = ("Budget", "Costs")
_USUAL_COSTS = Costs(false_alarm=1.0, miss=5.0)
_MOST_ROWS, _MOST_COST = 10**9, 1e12
_SIDES: dict[Side, str] = {"outside": "Either side", "below": "Too low", "above": "Too high"}
_TIMES = (1, 1.5, 2, 3)
_PREVIEW_ROWS, _PREVIEW_COLUMNS, _VISIBLE_ROWS = 100, 50, 8
# Writing more takes minutes, and a download shows no progress.
_MOST_WORKBOOK_CELLS = 2_000_000
_MOST_WORKBOOK_COLUMNS = 16_000


def show_page() -> None:
    subject = require_subject()
    job = subject.run.job(score_rows)
    if wait_for(job):
        scores, scope = job.result, asked("scope", job.result.scopes)
        rule = (_show_classes if scores.classes else _show_numbers)(subject, scores, scope)
        _show_list(subject, scores, rule, scope)


def _show_classes(subject: Subject, scores: Scores, scope: str) -> Threshold:
    top, stored = st.container(), None
    with top, errors_as_messages():
        stored = subject.run.choice(Threshold)
    usual = scores.classes[stored.sought if stored else subject.problem.target.default_class]
    with st.container(horizontal=True):
        in_address = kept("class", scores.classes, usual)
        label = st.selectbox("Class to find", scores.classes, width=190, **in_address)
        aim = _ask_aim(scores, stored)
    rule = rules.choose_threshold(scores, scores.classes.index(label), aim, scope)
    answer = views.decision(subject, rule=rule, scope=scope)
    with top:
        if answer.sentence:
            show_words(answer, lead=True)
    drawn = (views.gains, views.cost if rule.costs else views.lift)
    for place, shown in zip(st.columns(2), drawn, strict=True):
        with place:
            show_figure(shown(subject, rule=rule), key=shown.function.__name__)
    _offer_storing(subject.run, scores, rule, stored)
    with st.expander("How the threshold does on the test rows"):
        show_view(views.figures, subject, rule=rule)
    return rule


def _ask_aim(scores: Scores, stored: Threshold | None) -> int | Costs:
    costs, usual = (stored and stored.costs) or _USUAL_COSTS, _AIMS[bool(stored and stored.costs)]
    by = st.segmented_control("Decide by", _AIMS, required=True, **kept("by", _AIMS, usual))
    if by == "Costs":
        return Costs(
            _ask_cost("Cost of a false alarm", "false_alarm", costs.false_alarm, "acting in vain"),
            _ask_cost("Cost of a miss", "miss", costs.miss, "not acting on a row of the class"),
        )
    rows = stored.budget.rows if stored and stored.budget else rules.usual_budget(scores)
    in_address = kept("budget", default=rows, within=(1, _MOST_ROWS))
    step, meaning = 10 ** max(0, len(str(rows)) - 2), "Such as the calls that you can make."
    return st.number_input(
        "Rows I can act on", 1, _MOST_ROWS, step=step, help=meaning, width=170, **in_address
    )


def _ask_cost(label: str, name: str, usual: float, of: str) -> float:
    options = kept(name, default=usual, within=(0, _MOST_COST))
    meaning = f"What you lose by {of}, in any unit."
    return st.number_input(
        label, 0.0, _MOST_COST, step=1.0, format="%g", help=meaning, width=170, **options
    )


def _offer_storing(run: Run, scores: Scores, shown: Threshold, stored: Threshold | None) -> None:
    guard = visitor.owner_only(run)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if shown != stored:
            store = partial(run.choose, shown)
            st.button("Use this threshold", type="primary", on_click=store, **guard)
        if stored is None:
            st.markdown("Until then, predictions give the most probable class.")
            return
        rule = safe(stored.rule(scores.classes[stored.sought]))
        if stored.budget:
            rule = f"the {stored.budget.rows:,} likeliest rows of a file"
        lead = ":green[:material/check:] Stored:" if shown == stored else "Until then,"
        st.markdown(f"{lead} predictions, the report and the command line act on {rule}.")
        st.button("Forget it", type="tertiary", on_click=partial(run.forget, Threshold), **guard)


def _show_numbers(subject: Subject, scores: Scores, scope: str) -> Far:
    top = st.container()
    with st.container(horizontal=True, gap="medium"):
        options, name = kept("side", _SIDES), _SIDES.__getitem__
        side = st.segmented_control("Look for", _SIDES, format_func=name, required=True, **options)
        times = st.segmented_control(
            "How far",
            _TIMES,
            format_func="{:g}×".format,
            required=True,
            help="Times the distance from the prediction to the edge of the row's range.",
            **kept("far", _TIMES, Far.times),
        )
    far = Far(side or Far.side, times)
    answer = views.unusual(subject, rule=far, scope=scope)
    with top:
        if answer.sentence:
            show_words(answer, lead=True)
    dots, bins = st.columns([3, 2])
    with dots:
        show_figure(views.gains(subject, rule=far, scope=scope), key="unusual")
    with bins:
        show_figure(answer, key="distances")
    return far


def _show_list(subject: Subject, scores: Scores, rule: Threshold | Far, scope: str) -> None:
    st.subheader("The list to act on", anchor=False)
    if len(scopes := scores.scopes) > 1:
        st.segmented_control(
            "Among", scopes, required=True, label_visibility="collapsed", **kept("scope", scopes)
        )
    run, table, picked, reasons = subject.run, subject.table, scores.pick(rule, scope), None
    st.markdown(safe(views.list_sentence(scores, scope, len(picked))))
    if not len(picked):
        return
    buttons, job = st.container(horizontal=True), reasons_job(run, rule, scope, len(picked))
    with buttons if job.status.state == "absent" else st.container():
        if not subject.warning and on_request(job, "Add each row's reasons"):
            reasons = job.result.texts
    build = partial(compute.list_table, spec=run.spec, scores=scores, rule=rule, reasons=reasons)
    preview, is_owner = build(table, picked=picked[:_PREVIEW_ROWS]), visitor.owns(run)

    def whole_list(ending: str) -> bytes:
        written, numbers = compute.as_in_the_file(run, table) if is_owner else (table, [])
        rows = build(written, picked=picked)
        return csv_bytes(rows) if ending == "csv" else xlsx_bytes(rows, numbers=numbers)

    width = preview.shape[1]
    fits = len(picked) * width <= _MOST_WORKBOOK_CELLS and width <= _MOST_WORKBOOK_COLUMNS
    with buttons:
        for label, ending in [("CSV", "csv"), ("Excel", "xlsx")][: 1 + fits]:
            name = file_name(run, f"-list.{ending}")
            offer(f"Download as {label}", name, partial(whole_list, ending))
    # A numeric target is shown like the prediction beside it; other cells stay as they are.
    theirs = set(table.columns) - (set() if scores.classes else {run.spec.target})
    _show_preview(preview.iloc[:, :_PREVIEW_COLUMNS], theirs)
    notes = [
        f"The first {len(preview)} rows." if len(preview) < len(picked) else "",
        "Tick a row to open it on One row.",
        "The model has seen the training rows' outcomes." if scope == rules.ALL else "",
        f"The first {MOST_WITH_REASONS:,} get reasons." * (len(picked) > MOST_WITH_REASONS),
        "Score other rows on Export.",
    ]
    st.caption(" ".join(notes))


def _show_preview(preview: pd.DataFrame, theirs: set[str]) -> None:
    def open_row() -> None:
        if ticked := st.session_state["list"].selection.rows:
            go_to("one_row", row=int(preview.iloc[ticked[0], 0]))

    formats = {
        name: st.column_config.NumberColumn(format=_number_format(name, preview[name]))
        for name in preview.select_dtypes("number").columns[1:]  # after the row's number
        if name not in theirs
    }
    st.dataframe(
        preview,
        key="list",
        hide_index=True,
        column_config=formats,
        height=32 * (min(len(preview), _VISIBLE_ROWS) + 1) + 6,
        row_height=32,
        on_select=unless_polling(open_row),
        selection_mode="single-row",
    )


def _number_format(name: str, values: pd.Series) -> str:
    if name.startswith("probability_"):
        return "percent"
    typical = values.abs().median()
    return "%,.0f" if typical >= 100 else "%,.2f" if typical >= 1 else "%.3g"
