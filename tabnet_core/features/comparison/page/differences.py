"""Where TabNet and XGBoost differ: rows, slices, importances, and their average."""

import pandas as pd
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_table
from tabnet_core.display.page.elements import is_narrow, safe, show_chart
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison import differences
from tabnet_core.features.comparison.charts.differences import shares_chart, slices_chart
from tabnet_core.features.comparison.importances import MOST_SHOWN, rival_shares, shares_sentence
from tabnet_core.features.comparison.page.parts import section
from tabnet_core.features.comparison.verdict import average_sentence
from tabnet_core.features.comparison.view import View
from tabnet_core.features.rankings import FIRST_PASS


def show_differences(view: View) -> None:
    sentence = differences.disagreement_sentence(view.problem, view.outputs)
    section("The rows they disagree on most", sentence)
    rows = differences.disagreements(view.problem, view.outputs)
    rows["Row"] = [f"one-row?run={view.run.id}&row={row}" for row in rows["Row"]]
    link = st.column_config.LinkColumn(display_text=r"row=(\d+)", help="Opens it on One row.")
    st.dataframe(rows, column_config={"Row": link}, hide_index=True)
    _show_slices(view)
    _show_importances(view)
    section("Is their average better?", average_sentence(view.board, view.metric.key))


@st.fragment
def _show_slices(view: View) -> None:
    section("Score by the values of a column")
    columns = list(dict.fromkeys([*view.run.spec.columns, *load_table(view.run).columns]))
    column = st.selectbox("Column", columns, width=320, **kept("slice", columns))
    slices = _slices(view.run.id, column, view.metric.key, view)
    st.markdown(safe(differences.slice_sentence(slices)))
    figure = slices_chart(slices, view.metric, narrow=is_narrow())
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
    try:
        shares = rival_shares(view)
    except TabNetLensError as missing:
        if all(wait_for(view.run.job(stage), partial=True) for stage in FIRST_PASS):
            st.caption(safe(missing))
        return
    st.markdown(safe(shares_sentence(shares)))
    figure = shares_chart(shares, narrow=is_narrow())
    show_chart(figure, key="importances", alt="Both models' shares of importance by column.")
    st.caption(
        (f"The top {MOST_SHOWN} of {len(shares):,} columns. " if len(shares) > MOST_SHOWN else "")
        + "Masks measure attention and SHAP effect, so compare the order more than the sizes."
    )
