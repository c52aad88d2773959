import shutil

import pandas as pd
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.charts.comparison.differences import rank_moves_sentence, shares_of


def test_a_run_beside_its_copy_shows_no_change(own_run, store):
    shutil.copytree(own_run.folder, store.folder / ("0" * 24))
    page = AppTest.from_file(str(BUNDLE / "pages" / "comparison.py"), default_timeout=180)
    page.query_params.update(run=own_run.id, section="Two runs")
    page.run()
    assert not page.exception
    text = " ".join(block.value for block in page.markdown)
    assert "no clear change" in text
    assert "same ranks in both runs" in text


def test_the_column_that_moved_most_is_named():
    scores = pd.DataFrame({"this": [4, 3, 2, 1], "other": [1, 4, 3, 2]}, index=list("abcd"))
    assert rank_moves_sentence(shares_of(scores)) == (
        "The two rankings correlate -0.20. Of the leading columns, a moved most: "
        "rank 1 in this run, 4 in the other."
    )
