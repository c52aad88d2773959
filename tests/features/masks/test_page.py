"""Every section and every column's widgets, on tables at the edge of what a run accepts."""

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.runs.execute import run_here

ROWS = 60
TABLES = {
    "one column": (
        pd.DataFrame({"a": np.arange(10.0), "y": [True, False] * 5}),
        {"n_members": 1, "n_steps": 1},
    ),
    "every type": (
        pd.DataFrame(
            {
                "date": [pd.NaT, *pd.date_range("2020", periods=ROWS - 1, tz="UTC")],
                "whole": pd.array([None, *range(ROWS - 1)], "Int64"),
                "flag": pd.array([None, True, False] * (ROWS // 3), "boolean"),
                "infinite": [np.inf, *np.linspace(0, 1, ROWS - 1)],
                "id": [f"k{row}" for row in range(ROWS)],
                "empty": np.nan,
                "y": np.sin(np.arange(ROWS)),
            }
        ),
        {"preset": "paper"},
    ),
}


def drawn(app):
    app.run(timeout=120)
    assert not [error.message for error in app.exception]
    assert app.get("plotly_chart") or app.dataframe
    return app


@pytest.mark.parametrize("kind", TABLES)
def test_both_pages_draw(store, make_run, kind):
    table, settings = TABLES[kind]
    run = make_run(store, table, tabnet={"max_epochs": 2, **settings})
    run_here(run, [run.job("faithfulness")])

    def opened(page, **query):
        app = AppTest.from_file(BUNDLE / f"pages/{page}.py")
        app.query_params.update(run=run.id, **query)
        return drawn(app)

    for section in ("Clusters", "Members", "Faithfulness"):
        opened("masks", section=section)
    for view in ("Why this prediction", "Step by step", "All values"):
        opened("one_row", view=view, row="0")
    for column in run.spec.columns:
        masks = opened("masks", section="Two groups", order=column)
        masks.multiselect(key="filters").set_value([column])
        masks.selectbox(key="compare_by").set_value(column)
        drawn(masks)
    for row in "01":
        one_row = opened("one_row", view="Across one column", row=row)
        for column in run.spec.columns:
            one_row.selectbox(key=f"what_if_column-{run.id}-{row}").set_value(column)
            drawn(one_row)
