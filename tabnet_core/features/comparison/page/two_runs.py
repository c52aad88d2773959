"""This run beside another."""

from datetime import datetime

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import link_to, load_problem, own_runs
from tabnet_core.display.page.elements import errors_as_messages, is_narrow, safe, show_chart
from tabnet_core.features.comparison.charts.differences import shares_chart
from tabnet_core.features.comparison.importances import importances, rank_moves_sentence, shares_of
from tabnet_core.features.comparison.page.parts import section, show_table
from tabnet_core.features.comparison.stages import compare
from tabnet_core.features.comparison.tables import rivals_table
from tabnet_core.features.comparison.two_runs import differing_settings, score_move_sentence
from tabnet_core.features.comparison.view import View
from tabnet_core.runs.run import Run


def other_runs(run: Run) -> list[Run]:
    """Those on the same table come first."""
    others = [r for r in own_runs() if r.id != run.id and r.job(compare).status.done]
    return sorted(others, key=lambda other: other.digest != run.digest)


@errors_as_messages()
def show_two_runs(this: View) -> None:
    section("This run beside another")
    others = {run.id: run for run in other_runs(this.run)}
    if not others:
        st.markdown("There is no other finished run yet.")
        link_to("train", "Train again with other settings", icon=":material/arrow_forward:")
        return

    def label(run_id: str) -> str:
        run = others[run_id]
        return f"{run.spec.name} · {datetime.fromtimestamp(run.created):%d %b %H:%M} · {run_id[:4]}"

    chosen = st.selectbox(
        "The other run", others, format_func=label, width=480, **kept("other", others)
    )
    other = View.of(others[chosen], load_problem(others[chosen]))
    st.markdown(safe(score_move_sentence(this, other)))
    boards = {"this run": this.shared.scoreboard, "the other": other.shared.scoreboard}
    show_table(rivals_table(boards))
    settings = differing_settings(this, other)
    section("Settings that differ", "" if len(settings) else "None.")
    if len(settings):
        show_table(settings)
    _show_rankings(importances(this).get("tabnet"), importances(other).get("tabnet"))


def _show_rankings(ours: pd.Series | None, theirs: pd.Series | None) -> None:
    section("How TabNet's ranking moved")
    if ours is None or theirs is None:
        st.markdown("One of the runs has no ranking yet.")
    elif ours.index.intersection(theirs.index).empty:
        st.markdown("The two runs have no column in common.")
    else:
        shares = shares_of(pd.concat({"This run": ours, "The other": theirs}, axis=1))
        st.markdown(safe(rank_moves_sentence(shares)))
        figure = shares_chart(shares, "baseline", is_narrow())
        show_chart(figure, key="ranking_moves", alt="Mask importance by run.")
