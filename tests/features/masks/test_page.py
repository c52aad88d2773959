"""Every section and every column's widgets, on tables at the edge of what a run accepts."""

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.features.masks import segment_address
from tabnet_core.measures.conditions import Within
from tabnet_core.runs.execute import run_here
from tests.dashboard import Dashboard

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
                "wait": pd.to_timedelta(np.arange(ROWS), "min"),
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
    assert app.get("plotly_chart") or app.dataframe or app.multiselect(key="fixed")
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

    for section in ("Paths", "Steps × columns", "Faithfulness"):
        opened("masks", section=section)
    for view in ("Why this prediction", "Step by step", "All values"):
        opened("one_row", view=view, row="0", arithmetic="true")
    opened("one_row", row="new")
    errors = opened("one_row", view="What would change it", row="0").error
    assert all(error.value.startswith("Do not rely on this model") for error in errors)
    for column in run.spec.columns:
        masks = opened("masks", section="Two groups", order=column)
        masks.multiselect(key="filters").set_value([column])
        masks.selectbox(key="compare_by").set_value(column)
        drawn(masks)
    one_row = opened("one_row", view="Across one column", row="0")
    for column in run.spec.columns:
        one_row.selectbox(key="what_if_column").set_value(column)
        drawn(one_row)


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


def test_the_address_holds_the_filters_and_groups(dashboard, own_run):
    app = dashboard.open("masks", run=own_run.id, section="Two groups").app
    app.multiselect(key="filters").set_value(["True class"]).run()
    app.multiselect(key="filter-True class").set_value(["Gentoo"]).run()
    seen, address = dashboard.choose("compare_by", "True class").text, dict(app.query_params)
    assert "Where the true class is Gentoo" in seen
    assert "The filter on True class is set aside" in seen and "than in group B" in seen
    assert "class is Gentoo" not in dashboard.open("masks", run=own_run.id).text
    assert dashboard.open("masks", **address).text == seen

    app.multiselect(key="group_b").set_value(app.multiselect(key="group_a").value).run()
    assert "Both groups hold the same rows" in dashboard.text
    app.multiselect(key="filters").set_value([]).run()
    assert not [name for name in app.query_params if name.startswith("filter")]


def test_a_segment_opens_beside_the_other_rows(dashboard, own_run):
    heavy = [Within("body_mass_g", 4500)]
    dashboard.open("masks", run=own_run.id, **segment_address(heavy))
    assert "The segment is where body_mass_g ≥ 4500" in dashboard.text
    assert "than in the other rows" in dashboard.text
    assert "cannot be read" in dashboard.open("masks", run=own_run.id, segment="[").text
