"""Where TabNet and XGBoost differ: rows, slices, importances, and their average."""

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.loading import load_table
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.text import safe
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.comparison import differences
from tabnet_core.features.comparison.charts import differences as charts
from tabnet_core.features.comparison.page.view import View, load_importances, section
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.features.comparison.verdict import average_sentence
from tabnet_core.features.rankings import FIRST_PASS
from tabnet_core.measures.metrics import plain_number


def show_differences(view: View) -> None:
    _show_rows(view)
    _show_slices(view)
    _show_importances(view)
    section("Is their average better?", average_sentence(view.board, view.metric.key))


def _show_rows(view: View) -> None:
    problem = view.problem
    sentence = differences.disagreement_sentence(problem, view.outputs)
    section("The rows they disagree on most", sentence)
    rows = differences.disagreements(problem, view.outputs)
    if problem.is_classification:
        shown = {"Actual": rows["actual"]} | {
            LABELS[name]: rows[name] + rows[f"{name}_probability"].map(" ({:.0%})".format)
            for name in RIVALS
        }
    else:
        titles = {"actual": "Actual"} | {name: LABELS[name] for name in RIVALS}
        shown = {title: rows[name].map(plain_number) for name, title in titles.items()}
    links = [f"one-row?run={view.run.id}&row={row}" for row in rows["row"]]
    link = st.column_config.LinkColumn(display_text=r"row=(\d+)", help="Opens it on One row.")
    st.dataframe(
        pd.DataFrame({"Row": links, **shown, "Closer": rows["closer"]}),
        column_config={"Row": link},
        hide_index=True,
    )


@st.fragment
def _show_slices(view: View) -> None:
    section("Score by the values of a column")
    spec, table = view.run.spec, load_table(view.run)
    columns = list(dict.fromkeys([*spec.columns, *table.columns]))
    column = st.selectbox("Column", columns, width=320, **kept("slice", columns))
    slices = _slices(view.run.id, column, view.metric.key, view)
    st.markdown(safe(differences.slice_sentence(slices)))
    figure = charts.slices_chart(slices, view.metric, narrow=is_narrow())
    show_chart(figure, key="slices", alt="Both models' scores on each level or range.")
    st.caption(
        "Test rows are in brackets. About one slice in twenty looks clear by chance. A slice has "
        "no dot where the metric is undefined, and no interval when it has under 20 rows."
    )


@st.cache_data(max_entries=64, ttl="30m", show_spinner="Scoring each slice…")
def _slices(run_id: str, column: str, metric: str, _view: View) -> pd.DataFrame:
    cells = load_table(_view.run)[column]
    return differences.score_by_slice(_view.problem, _view.outputs, cells, _view.metric)


def _show_importances(view: View) -> None:
    section("What each model relies on")
    shares = charts.rival_shares(load_importances(view.run))
    if shares is None:
        if all(wait_for(view.run.job(stage), partial=True) for stage in FIRST_PASS):
            st.caption("One of the two importances is missing. The Rankings page says why.")
        return
    st.markdown(safe(charts.shares_sentence(shares)))
    figure = charts.shares_chart(shares, charts.RIVAL_COLOURS, narrow=is_narrow())
    show_chart(figure, key="importances", alt="Both models' shares of importance by column.")
    cut = f"The top {charts.MOST_FEATURES} of {len(shares):,} columns. "
    st.caption(
        (cut if len(shares) > charts.MOST_FEATURES else "")
        + "Masks measure attention and SHAP effect, so compare the order more than the sizes."
    )
