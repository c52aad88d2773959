import shutil

import pandas as pd
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.features.comparison.charts.differences import rank_moves_sentence, shares_of


def open_section(run, section):
    page = AppTest.from_file(str(BUNDLE / "pages" / "comparison.py"), default_timeout=180)
    page.query_params.update(run=run.id, section=section)
    assert not page.run().exception
    return page


def test_disputed_rows_link_to_one_row(own_run):
    links = open_section(own_run, "Where they differ").dataframe[0].value["Row"]
    problem, outputs = own_run.problem(), own_run.job("comparison").result.outputs
    widest = abs(outputs["tabnet"] - outputs["xgboost"]).sum(1).argmax()
    row = problem.source_rows[problem.split.test[widest]]
    assert links[0] == f"one-row?run={own_run.id}&row={row}"


def test_a_run_beside_its_copy_shows_no_change(own_run, store):
    shutil.copytree(own_run.folder, store.folder / ("0" * 24))
    page = open_section(own_run, "Two runs")
    text = " ".join(block.value for block in page.markdown)
    assert "no clear change" in text
    assert "same ranks in both runs" in text


def test_the_column_that_moved_most_is_named():
    scores = pd.DataFrame({"this": [4, 3, 2, 1], "other": [1, 4, 3, 2]}, index=list("abcd"))
    assert rank_moves_sentence(shares_of(scores)) == (
        "The two rankings correlate -0.20. Of the leading columns, a moved most: "
        "rank 1 in this run, 4 in the other."
    )
