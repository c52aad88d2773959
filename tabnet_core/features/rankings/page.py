"""The Rankings page: the methods side by side, the verdicts, and then four tabs of detail."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from tabnet_core.data.reading.api import read
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import require_subject
from tabnet_core.display.page.downloads import offer
from tabnet_core.display.page.elements import (
    errors_as_messages,
    safe,
    show_chart,
    show_figure,
    show_note,
    show_tabs,
    show_view,
    show_warning,
    show_words,
)
from tabnet_core.display.page.starting import ask_for_file, new_run_button
from tabnet_core.display.page.waiting import on_request, wait_for
from tabnet_core.display.theme import BLUE, GREEN, GREY, ORANGE, faded
from tabnet_core.display.views import Subject
from tabnet_core.features.decide import id_columns
from tabnet_core.features.rankings import charts, row_charts, sentences, views
from tabnet_core.features.rankings.compute import scores, stages
from tabnet_core.features.rankings.compute.findings import GROUPS, Findings
from tabnet_core.features.rankings.compute.needed import check_together
from tabnet_core.features.rankings.compute.retraining import EVALUATORS
from tabnet_core.features.rankings.compute.stages import Together
from tabnet_core.features.rankings.methods import CONSENSUS, all_methods, label_of, methods_on
from tabnet_core.measures.baseline import score_text
from tabnet_core.models.registry import DEFAULT_HEADS, DEFAULT_WIDTH
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, in_words

_MOST_ROWS, _MOST_VERDICTS, _VISIBLE_ROWS, _ROW_HEIGHT = 300, 100, 14, 30
_VERDICT_COLOURS: dict = dict(zip(GROUPS, (GREEN, BLUE, ORANGE, GREY), strict=True))
_MOST_OPTIONS, _MOST_AT_FIRST = 1_000, 50
_HEADS = {count: str(count) for count in (1, 2, 4, 8, 16)}
_WIDTHS = {count: str(count) for count in (16, 32, 64, 128, 256, 512)}


def show_page() -> None:
    subject = require_subject()
    top = st.container()
    with st.container():
        _follow_stages(subject.run)
    # Read after the waiting has begun, so that a result saved in between runs the page again.
    if (findings := stages.read_findings(subject.run, subject.problem)) is None:
        return
    with top:
        show_view(views.importances, subject, lead=True)
        if visitor.owns(subject.run):
            with st.popover("Add your own ranking", icon=":material/upload:"):
                _edit_own_rankings(subject.run)
    with st.container():
        if findings.needs:
            _show_verdicts(subject, findings)
    _show_details(subject, findings)


@st.fragment
def _show_details(subject: Subject, findings: Findings) -> None:
    tabs = {
        "Agreement": _show_agreement,
        "Each method": _show_method,
        "Retraining": _show_retraining,
        "For a paper": _show_paper,
    }
    show_tabs("view", {title: partial(show, subject, findings) for title, show in tabs.items()})


def _follow_stages(run: Run) -> None:
    done = [wait_for(run.job(stage), partial=True) for stage in stages.FIRST_PASS]
    if done[0]:
        wait_for(stages.needed_job(run))
    if all(done):
        wait_for(run.job(stages.repeat_rankings), partial=True)


def _edit_own_rankings(run: Run) -> None:
    def save(file: str, content: bytes) -> dict[str, object]:
        source, name = BytesIO(content), PurePath(file).stem[:30].strip()
        source.name = file
        name = f"your {name}" if label_of(name) != name else name
        scores.add_rankings(run, {name: scores.matched(name, read(source).table, run.spec.columns)})
        return {}

    st.caption("Two columns: a column's name, and a score that is higher if it matters more.")
    ask_for_file("A ranking", save, key="own_ranking", label_visibility="collapsed")
    rankings = scores.own_rankings(run)
    for name in rankings:
        others = scores.OwnRankings({key: one for key, one in rankings.items() if key != name})
        _removable(run, name, counted(len(rankings[name].scores), "column"), others)


def _removable(run: Run, name: str, text: str, without: object) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{safe(name)}**: {safe(text)}", width="stretch")
        key = f"remove-{type(without).__name__}-{name}"
        st.button("Remove", key, on_click=run.choose, args=(without,), **visitor.owner_only(run))


def _show_verdicts(subject: Subject, findings: Findings) -> None:
    answer, needs = views.needed(subject), findings.needs
    assert answer.table and needs
    st.subheader(answer.title, anchor=False)
    show_words(answer)
    show_figure(answer, key="needed")
    table = answer.table().head(_MOST_VERDICTS)
    colours = [f"color: {_VERDICT_COLOURS[findings.verdicts[n].group]}" for n in table.index]
    # A static table wraps its words, which the grid would cut.
    cells = table.reset_index().map(safe).rename(columns=safe).style
    cells = cells.apply(lambda _: colours, subset="Verdict")
    with st.container(key="verdicts"):
        st.table(cells, height=560 if len(table) > _VISIBLE_ROWS else "content", hide_index=True)
    _say_if_cut(len(table), len(findings.scores))
    if smallest := sentences.smallest_answer(needs, len(findings.scores)):
        show_view(views.smallest_set, subject)
    with st.container(horizontal=True):
        if smallest and len(needs.smallest) < len(findings.scores):
            _offer_smallest(subject, needs.smallest)
        with st.popover("Test columns as one", icon=":material/join:"):
            _edit_together(subject.run, findings.order())


def _say_if_cut(shown: int, count: int) -> None:
    if shown < count:
        st.caption(f"{shown} of {count:,} columns. The download under For a paper has all.")


def _offer_smallest(subject: Subject, names: list[str]) -> None:
    run, spec = subject.run, subject.run.spec
    offer(
        "Download this column" if len(names) == 1 else f"Download these {len(names):,} columns",
        file_name(run, "-smallest-set.csv"),
        lambda: _cut_down(subject, names),
        help="Every row, with its id and the target.",
    )
    columns = tuple(name for name in spec.columns if name in names)
    smaller = replace(spec, columns=columns, exclude=())
    new_run_button("Analyse with only these", run, smaller, key="smaller", icon=":material/rule:")


def _cut_down(subject: Subject, names: list[str], write: Callable = csv_bytes) -> bytes:
    spec, table = subject.run.spec, subject.table
    others = [name for name in spec.needed if name not in spec.columns or name in spec.split.names]
    return write(table[list(dict.fromkeys([*id_columns(spec, table), *names, *others]))])


def _edit_together(run: Run, names: list[str]) -> None:
    groups = (run.choice(Together) or Together({})).groups
    st.caption("Columns that mean one thing together, such as latitude and longitude.")
    for name, columns in groups.items():
        others = Together({key: value for key, value in groups.items() if key != name})
        _removable(run, name, in_words(columns), others)
    taken = {column for columns in groups.values() for column in columns}
    with st.form("together", clear_on_submit=True, border=False):
        free = [column for column in names[:_MOST_OPTIONS] if column not in taken]
        columns = st.multiselect("Columns", free, key="together_columns")
        name = st.text_input("Name", key="together_name", max_chars=40, placeholder="Optional")
        pressed = st.form_submit_button("Test as one", **visitor.owner_only(run))
    if pressed and len(columns) < 2:
        st.caption("Choose at least two columns.")
    elif pressed:
        with errors_as_messages():
            name = name.strip() or in_words(columns, 2)
            groups = groups | {name: groups.get(name, []) + columns}
            run.choose(Together(check_together(groups, run.spec.columns)))
            st.rerun()


def _show_agreement(subject: Subject, findings: Findings) -> None:
    _show_ranks(subject, findings)
    if min(findings.scores.shape) > 1:
        st.subheader(views.agreement.title, anchor=False)
        _show_all_pairs(subject, len(findings.scores))
        st.subheader(views.disagreements.title, anchor=False)
        show_view(views.disagreements, subject)
        pair = st.expander("Any two methods", **kept("pair", default=bool(findings.own)))
        if pair.open:
            with pair:
                other = next(iter(findings.own), "shap_xgboost")
                _show_one_pair(subject, list(findings.scores), other)


@st.fragment
def _show_ranks(subject: Subject, findings: Findings) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Find a column", width=260, **kept("find", default=""))
        shown = _pick_one("Show", {text: text for text in ("Main six", "All methods")}, "ranks")
    matching = [name for name in findings.order() if search.casefold().strip() in name.casefold()]
    if not matching:
        st.caption(f"No column's name contains “{safe(search)}”.")
        return
    keys = [CONSENSUS, *(findings.leading if shown == "Main six" else findings.first.rankings)]
    ranks = findings.ranks[0].loc[matching, [*keys, *findings.own]].rename_axis("Column")
    # Keep the top of every method, so that sorting by any of them is right.
    ranks = ranks[ranks.rank(method="first").min(axis=1).rank(method="first") <= _MOST_ROWS]
    # The tiny addition sorts ties in consensus order, and gives each cell a text of its own.
    ranks = ranks.add(1e-9 * np.arange(len(ranks)), axis=0)
    texts = views.rank_texts(findings).loc[ranks.index]
    strength = 1 - np.log(ranks) / np.log(len(findings.scores) + 1)

    def shades(column: pd.Series) -> list[str]:
        key = str(column.name)
        colour = BLUE if key in (CONSENSUS, *findings.counted, *findings.own) else GREY
        alphas = (0.62 * strength[key] * ~texts[key].str.startswith("not")).round(2)
        return [f"background-color: {faded(colour, alpha)}" for alpha in alphas]

    formats: dict = {key: dict(zip(ranks[key], texts[key], strict=True)).get for key in ranks}
    meanings = {key: method.measures for key, method in all_methods().items()}
    heads = {
        key: st.column_config.Column(label_of(key, short=True), help=meanings.get(key))
        for key in ranks
    }
    heads["_index"] = st.column_config.Column(width=132 if subject.narrow else None)
    height = 37 + _ROW_HEIGHT * min(len(ranks), _VISIBLE_ROWS)
    cells = ranks.style.apply(shades).format(formats)
    st.dataframe(cells, row_height=_ROW_HEIGHT, height=height, column_config=heads)
    _say_if_cut(len(ranks), len(matching))
    show_figure(views.ranks(subject), key="ranks")


@st.fragment
def _show_all_pairs(subject: Subject, count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure, k = _pick_one("Measure", scores.MEASURES, "measure"), None
        if measure == "overlap":
            options = kept("k", default=scores.default_k(count), within=(1, count))
            k = st.number_input("k", 1, count, width=140, **options)
    show_view(views.agreement, subject, measure=measure, k=k)


@st.fragment
def _show_one_pair(subject: Subject, keys: list[str], other: str) -> None:
    with st.container(horizontal=True):
        first = _pick_method("First", keys, "tabnet", "first")
        second = _pick_method("Second", [key for key in keys if key != first], other, "second")
    slopes = views.rank_slopes(subject, first, second)
    show_words(slopes)
    left, right = st.columns(2, gap="medium")
    with left:
        show_figure(slopes, key="rank_slopes")
    with right:
        show_view(views.fuji, subject, first=first, second=second)


@st.fragment
def _show_method(subject: Subject, findings: Findings) -> None:
    key = _pick_method("Method", list(findings.first.rankings), findings.counted[0], "method")
    show_view(views.stability, subject, method=key)
    if (model := all_methods()[key].model) in findings.shap_models:
        _show_direction(subject, findings, model)
    elif model == "san":
        _show_san(subject, findings)


def _show_direction(subject: Subject, findings: Findings, model: str) -> None:
    st.subheader(views.direction.title, anchor=False)
    target, label = findings.problem.target, None
    if target.classes:
        options = kept("class", target.classes, target.classes[target.default_class])
        label = st.selectbox("Class", target.classes, width=240, **options)
    show_view(views.direction, subject, model=model, label=label)
    names = findings.order(f"shap_{model}")
    with st.container(horizontal=True):
        column = st.selectbox("Column", names, width=300, **kept("column", names))
        options = kept("colour", names, None)
        by = st.selectbox("Colour by", names, None, placeholder="Nothing", width=300, **options)
    show_view(views.dependence, subject, column=column, colour_by=by, model=model, label=label)


def _show_san(subject: Subject, findings: Findings) -> None:
    st.subheader("SAN's three importances", anchor=False)
    with st.container(horizontal=True):
        heads = _pick_one("Heads", _HEADS, "san_heads", DEFAULT_HEADS)
        width = _pick_one("Width", _WIDTHS, "san_width", DEFAULT_WIDTH)
    if (heads, width) != (DEFAULT_HEADS, DEFAULT_WIDTH):
        job = subject.run.job(stages.other_san, n_heads=heads, width=width)
        st.caption("Everything above keeps the default SAN.")
        if not on_request(job, "Train this SAN"):
            return
        if "san" not in job.result.rankings:
            show_note(f"This SAN has no ranking. {job.result.skipped['san']}")
            return
        findings = Findings(findings.problem, job.result)
    if "san" in findings.weak_models:
        show_warning("It is not clearly better than the baseline: its attention may mean nothing.")
    keys = [method.key for method in methods_on("san") if method.key in findings.scores]
    top = findings.scores.loc[findings.order("san")[: charts.MOST_COLUMNS], keys]
    show_chart(charts.scores_chart(top, subject.narrow), key="san", alt="SAN's scores")
    st.caption(
        f"Its test score: {score_text(findings.first.checks['san'])} for the baseline. The global "
        "importance looks at the weights and at no rows, and is often nearly flat."
    )
    figure = row_charts.attention_heatmap(findings, subject.narrow)
    show_chart(figure, key="san_attention", alt=views.san_attention.title)
    st.caption("Each row's attention adds up to 1. Unlike a mask, it is never exactly zero.")


def _show_retraining(subject: Subject, findings: Findings) -> None:
    st.caption("A good ranking lets a new model score well on only its top few columns.")
    job = stages.retraining_job(subject.run)
    with st.container():
        on_request(job, "Retrain on each ranking's top columns", partial=True)
    if proofs := job.result_so_far:
        options = {key: EVALUATORS[key] for key in proofs.by_evaluator}
        show_view(views.retraining, subject, evaluator=_pick_one("Model", options, "evaluator"))


@st.fragment
def _show_paper(subject: Subject, findings: Findings) -> None:
    run, count = subject.run, len(findings.scores)
    st.code(views.methods(subject).sentence, language=None, wrap_lines=True)
    name = file_name(run, "-rankings.csv")
    offer("Download scores, ranks and verdicts", name, lambda: csv_bytes(findings.table()))
    st.caption("One row for each column. The camera above any chart saves it as SVG.")
    st.subheader("Your data, cut down", anchor=False)
    with st.container(horizontal=True):
        key = _pick_method("Start from", list(findings.ranks[0]), CONSENSUS, "ranking")
        at_first = min(len(findings.verdicts.leading) or 10, _MOST_AT_FIRST, count)
        options = kept("top", default=at_first, within=(1, count))
        k = st.number_input("Top columns", 1, count, width=160, **options)
    chosen = st.multiselect("Columns", findings.order(key), findings.order(key)[:k])
    with st.container(horizontal=True):
        for kind, write in {"CSV": csv_bytes, "Parquet": pd.DataFrame.to_parquet}.items():
            name = file_name(run, f"-chosen-columns.{kind.lower()}")
            offer(f"Download as {kind}", name, partial(_cut_down, subject, chosen, write))
    st.caption("In a CSV file, text that a spreadsheet would run gets an apostrophe in front.")


def _pick_method(label: str, keys: Sequence[str], preferred: str, key: str) -> str:
    options = kept(key, keys, preferred if preferred in keys else keys[0])
    return st.selectbox(label, keys, format_func=label_of, width=240, **options)


def _pick_one(label: str, options: Mapping[Any, str], key: str, default: Any = None) -> Any:
    """A row of buttons with these options' texts, the first one unless there is a default."""
    place = kept(key, options, default or next(iter(options)))
    return st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **place
    )
