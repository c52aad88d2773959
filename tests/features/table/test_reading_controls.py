"""The Data page's controls for how a file is read."""

from tabnet_core.features.table.drafts import create_draft
from tests.dashboard import Dashboard
from tests.data.reading.helpers import workbook


def test_a_total_is_set_aside_with_undo_and_an_empty_sheet_keeps_the_picker(tmp_path, monkeypatch):
    dashboard = Dashboard(tmp_path, monkeypatch)
    rows = [[f"d{n % 3}", n * 7 % 11, "ab"[n % 2]] for n in range(33)]
    book = workbook(Data=[["depot", "vans", "kind"], *rows, ["All", 165]], Empty=[])
    dashboard.open("data", table=create_draft("vans.xlsx", book, "").id)
    assert "a total of other rows" in dashboard.text
    assert "34 rows" in dashboard.press("Undo").text
    assert dashboard.app.checkbox(key="option-undo-totals").value
    assert "Rows of totals are kept, by your choice" in dashboard.text
    assert "33 rows" in dashboard.press("Undo").text

    dashboard.choose("sheet", "Empty")
    assert "Choose another sheet" in dashboard.text
    dashboard.choose("sheet", "Data")
    assert "33 rows" in dashboard.text
