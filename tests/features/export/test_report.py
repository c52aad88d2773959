"""What the report says, and what it keeps to itself."""

import base64
import json
import re
import shutil
from html import unescape

import numpy as np

from tabnet_core.display.trust import read_trust
from tabnet_core.features.comparison import scoreboards
from tabnet_core.features.comparison.compute.scoreboard import verdict
from tabnet_core.features.export.report import report_html
from tabnet_core.features.rankings import read_findings
from tabnet_core.features.rankings.sentences import answer
from tests.awkward import MATHS, SCRIPT, SECRET


def without_scripts(html):
    """All but Plotly itself and the code that calls it."""
    return html.partition("<footer")[0]


def numbers_in(html):
    """Every number in the text and in the charts, whose arrays may be base64."""
    found = [float(text) for text in re.findall(r"-?\d+\.\d+", html)]

    def decode(value):
        if "bdata" in value:
            found.extend(np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]))
        return value

    for figure in re.findall(r'<script type="application/json">(.*?)</script>', html):
        json.loads(figure, object_hook=decode)
    return np.array(found, dtype=float)


def share_of_cells_in(html, run):
    cells = run.table()[[SCRIPT, MATHS]].to_numpy().ravel()
    return np.isin(cells.astype(np.float32), numbers_in(html).astype(np.float32)).mean()


def test_it_gives_the_answers_of_the_pages_but_no_rows(saved_run):
    html = without_scripts(report_html(saved_run))
    board = scoreboards(saved_run)["3 folds"]
    expected = [
        read_trust(saved_run).headline,
        answer(read_findings(saved_run, saved_run.problem())),
        verdict(board, board.default_metric),
        "TabNet attends most to",
        "became blanks",
        "Retraining on the top columns",
        "After tuning",
        "Train it as a new run for a verdict",
        "seed 0",
        "n_members=2",
        saved_run.versions["torch"],
    ]
    assert [text for text in expected if text not in unescape(html)] == []
    assert "damaged" not in html
    assert str(saved_run.home) not in html
    assert saved_run.id not in html
    assert SECRET not in html
    assert "Row %{x}" not in html
    assert share_of_cells_in(html, saved_run) < 0.03


def test_it_holds_rows_when_asked(saved_run):
    html = without_scripts(report_html(saved_run, include_rows=True))
    assert f"{SECRET}-003" in html
    assert share_of_cells_in(html, saved_run) > 0.5  # a dot a row, for the first of two columns


def test_missing_and_damaged_parts_are_named_and_the_rest_is_kept(saved_run):
    shutil.rmtree(saved_run.job("comparison").folder)
    saved_run.job("masks").folder.joinpath("result.zip").write_bytes(b"")
    html = without_scripts(report_html(saved_run))
    assert "had not finished when the report was made" in html
    assert "stored results of this part are damaged" in html
    assert "Retraining on the top columns" in html


def test_a_run_that_has_not_started_and_one_of_three_classes(store, make_run, finished_run):
    assert "344 rows" in report_html(make_run(store))
    assert "Which classes are confused" in report_html(finished_run)
