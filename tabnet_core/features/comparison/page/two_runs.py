"""This run beside another."""

from datetime import datetime

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import link_to, own_runs
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.loading import load_problem
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.text import errors_as_messages, safe
from tabnet_core.display.theme import GREY, colour_of
from tabnet_core.features.comparison.charts.differences import (
    rank_moves_sentence,
    shares_chart,
    shares_of,
)
from tabnet_core.features.comparison.charts.scores import cost_table, score_table
from tabnet_core.features.comparison.page.view import View, load_importances, section, show_table
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.features.comparison.stages import compare
from tabnet_core.features.comparison.two_runs import Side, differing_settings, score_move_sentence
from tabnet_core.runs.run import Run

_COLOURS = {"This run": colour_of("tabnet"), "The other": GREY}


def show_two_runs(view: View) -> None:
    section("This run beside another")
    chosen = _choose_other(view.run)
    if chosen is None:
        st.markdown("There is no other finished run yet.")
        link_to("train", "Train again with other settings", icon=":material/arrow_forward:")
        return
    with errors_as_messages():
        this, other = (Side.of(run, load_problem(run)) for run in (view.run, chosen))
        st.markdown(safe(score_move_sentence(this, other, view.metric.key)))
        _show_scores(this, other)
        settings = differing_settings(this, other)
        section("Settings that differ", "" if len(settings) else "None.")
        if len(settings):
            show_table(settings)
        _show_rankings(view.run, chosen)


def other_runs(run: Run) -> list[Run]:
    """Those on the same table come first."""
    others = [r for r in own_runs() if r.id != run.id and r.job(compare).status.done]
    return sorted(others, key=lambda other: other.digest != run.digest)


def _choose_other(run: Run) -> Run | None:
    others = other_runs(run)
    labels = {
        r.id: f"{r.spec.name} · {datetime.fromtimestamp(r.created):%d %b %H:%M} · {r.id[:4]}"
        for r in others
    }
    if not others:
        return None
    chosen = st.selectbox(
        "The other run", labels, format_func=labels.__getitem__, width=480, **kept("other", labels)
    )
    return next(other for other in others if other.id == chosen)


def _show_scores(*sides: Side) -> None:
    tables = [score_table(s.board).join(cost_table(s.board)["Training"]) for s in sides]
    rows = {
        f"{LABELS[name]}, {title.lower()}": table.loc[LABELS[name]]
        for name in RIVALS
        for title, table in zip(_COLOURS, tables, strict=True)
    }
    show_table(pd.DataFrame.from_dict(rows, orient="index").fillna("").rename_axis("Model"))


def _show_rankings(*runs: Run) -> None:
    section("How TabNet's ranking moved")
    scores = [load_importances(run).get("tabnet") for run in runs]
    if any(found is None for found in scores):
        st.markdown("One of the runs has no ranking yet.")
        return
    both = pd.concat(dict(zip(_COLOURS, scores, strict=True)), axis=1)
    if both.dropna().empty:
        st.markdown("The two runs have no column in common.")
        return
    shares = shares_of(both)
    st.markdown(safe(rank_moves_sentence(shares)))
    figure = shares_chart(shares, _COLOURS, narrow=is_narrow())
    show_chart(figure, key="ranking_moves", alt="Mask importance by run.")
