"""Secrets are planted in a workbook, and looked for in everything that leaves the product."""

import base64
import io
import json
import re
import sys
import warnings
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tabnet_core import analyse, load_run
from tabnet_core.display.page import visitor
from tabnet_core.features.export.report import report_html
from tabnet_core.features.export.script import run_script, script_table
from tabnet_core.runs.archive import pack_run
from tests.conftest import QUICK_TABNET, store_at

IGNORED, RECURRING, SHEET, GROUP = "PX0023757", "Zoroastrian", "Swordfish", "Patient-0007"
EXTREME = 77_123
LEFT_OUT = (IGNORED, RECURRING, SHEET, GROUP)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("leaks"), np.random.default_rng(0), 240
    age, skill = rng.integers(20, 65, rows), rng.normal(size=rows).round(2)
    staff = pd.DataFrame(
        {
            "passport": [f"PX{row * 7919:07}" for row in range(rows)],
            "faith": rng.choice([RECURRING, "none given"], rows),
            "who": [f"Patient-{row // 2:04}" for row in range(rows)],
            "age": age,
            "skill": skill,
            "bonus": np.where(np.arange(rows) == 3, EXTREME, 5000 + 40 * age + 900 * skill).round(),
            "rating": (100 + 10 * skill + age / 2 + rng.normal(0, 3, rows)).round(1),
        }
    )
    with pd.ExcelWriter(folder / "staff.xlsx") as book:
        staff.to_excel(book, sheet_name="Staff", index=False)
        pd.DataFrame({"password": [SHEET]}).to_excel(book, sheet_name="Private")
        book.sheets["Private"].hide()
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("TABNET_LENS_HOME", str(folder / "home"))
        options = {"ignore": ["passport", "faith"], "group": "who", "folds": 1, **QUICK_TABNET}
        made = analyse(folder / "staff.xlsx", target="rating", quick=True, **options)
    return store_at(folder / "home").open(made.id)


def unpacked(content):
    """All the text in a file, through zips and Parquet."""
    content = content.encode() if isinstance(content, str) else content
    if content[:4] == b"PAR1":
        return pd.read_parquet(io.BytesIO(content)).to_csv()
    if content[:2] != b"PK":
        return content.decode(errors="replace")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return " ".join(unpacked(archive.read(name)) for name in archive.namelist())


def secrets_in(content):
    text = unpacked(content)
    return [secret for secret in LEFT_OUT if secret in text]


def test_no_file_holds_what_was_left_out(run):
    model = run.model_path("tabnet").read_bytes()
    for content in (pack_run(run), report_html(run), model, run_script(run), script_table(run)):
        assert secrets_in(content) == []


def test_the_owner_can_ask_for_it_and_a_guest_cannot(run):
    assert secrets_in(pack_run(run, include_upload=True)) == list(LEFT_OUT)
    assert IGNORED in report_html(run, include_rows=True)
    assert secrets_in(pack_run(run.shared(), include_upload=True)) == []
    assert secrets_in(report_html(run.shared(), include_rows=True)) == []


def test_the_report_and_the_model_hold_no_one_persons_number(run):
    html, drawn = report_html(run).partition("<footer")[0], []

    def decode(value):
        if "bdata" in value:
            drawn.extend(np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]))
        return value

    for figure in re.findall(r'<script type="application/json">(.*?)</script>', html):
        json.loads(figure, object_hook=decode)
    assert drawn and EXTREME not in drawn
    assert 3 in run.problem().source_rows[run.problem().split.train]
    for text in (html, unpacked(run.model_path("tabnet").read_bytes())):
        assert not re.search(r"(?<![\d.])77,?123(?!\d)", text)


def test_a_run_without_those_columns_gives_the_same_answers(run, tmp_path):
    (tmp_path / "staff.tabnet-run").write_bytes(pack_run(run))
    before, after = load_run(run.folder), load_run(tmp_path / "staff.tabnet-run")
    assert after.answers == before.answers
    np.testing.assert_array_equal(run.shared().problem().split.test, run.problem().split.test)
    pd.testing.assert_frame_equal(after.predict(before.table), before.predict(before.table))


@pytest.mark.parametrize("page", ["data", "one_row", "masks", "errors", "decide", "summary"])
def test_a_guests_pages_show_none_of_it(run, page, tmp_path, monkeypatch):
    from tests.dashboard import Dashboard

    monkeypatch.setenv("TABNET_LENS_HOME", str(run.home))
    dashboard = Dashboard(tmp_path, monkeypatch)
    dashboard.be("guest")
    dashboard.open(page, run=run.id, row="3")
    frames = [*dashboard.app.dataframe, *dashboard.app.table]
    tables = " ".join(frame.value.to_csv() for frame in frames).replace("\\", "")
    assert dashboard.text and not dashboard.app.error
    assert secrets_in(dashboard.text + tables) == []


def test_export_says_what_each_file_holds_once_more_is_asked_for(run, tmp_path, monkeypatch):
    from tests.dashboard import Dashboard

    monkeypatch.setenv("TABNET_LENS_HOME", str(run.home))
    dashboard = Dashboard(tmp_path, monkeypatch).open("export", run=run.id)
    lean, full = ("run uses, and no rows", "columns that it uses"), ("single rows", "your upload")
    assert [words in dashboard.text for words in lean + full] == [True, True, False, False]
    for box in dashboard.app.checkbox:
        box.check()
    dashboard.run()
    assert [words in dashboard.text for words in lean + full] == [False, False, True, True]


@pytest.mark.skipif(sys.platform == "win32", reason="The user's own folder is private there.")
def test_other_accounts_cannot_read_the_data_folder(run):
    for path in (run.home, *run.home.iterdir(), run.folder, run.model_path("tabnet")):
        assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("headers", "is_visitor"),
    [
        ({"Origin": "http://localhost:8501"}, False),
        ({"Origin": "http://127.0.0.1:8501"}, False),
        ({"Origin": "http://localhost:8501", "X-Forwarded-For": "192.0.2.7"}, True),
        ({"Origin": "https://lens.example"}, True),
    ],
)
def test_a_request_through_a_proxy_is_a_visitors(headers, is_visitor, monkeypatch):
    monkeypatch.setattr(visitor, "get_script_run_ctx", lambda **_: True)
    monkeypatch.setattr(visitor.st, "get_option", lambda _: "127.0.0.1")
    monkeypatch.setattr(visitor.st, "context", SimpleNamespace(headers=headers))
    assert visitor.is_hosted() is is_visitor
