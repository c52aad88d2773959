"""New rows: how they are read and matched, and what the spreadsheets hold."""

import csv
import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tabnet_core import TabNetLensError, TabNetLensWarning, load_model, load_run
from tabnet_core.data.spreadsheet import xlsx_bytes
from tabnet_core.data.target import Target
from tabnet_core.features.export import predictions
from tabnet_core.features.export import stages as stage
from tabnet_core.runs.execute import run_here
from tests import awkward
from tests.awkward import CLASSES, FORMULA, IMAGE, LINK, MATHS, QUOTES, TARGET

FIXTURES = awkward.SAVED_RUN.parents[1]
CHANCES = [f"probability_{label}" for label in CLASSES]


def predict(run, table, **options):
    upload = stage.keep_upload(run, table.to_csv(index=False).encode())
    usual = {"file_format": "csv", "allow_missing": False, "reading": {}}
    job = run.job("predict", upload=upload, **usual | options)
    run_here(run, [job])
    return job


def expected_chances(run, rows, **changes):
    X = run.table()[list(run.spec.columns)].iloc[rows].assign(**changes)
    return load_model(run.model_path("tabnet")).predict_proba(X)


def test_shuffled_columns_give_the_models_own_outputs_and_top_columns(saved_run, monkeypatch):
    monkeypatch.setattr(predictions, "_CELLS_AT_ONCE", 1)
    job = predict(saved_run, awkward.awkward_table().iloc[:, ::-1])
    found, model = job.result.preview, load_model(saved_run.model_path("tabnet"))
    X = saved_run.table()[list(saved_run.spec.columns)]
    np.testing.assert_allclose(found[CHANCES], model.predict_proba(X[:100]))
    assert list(found["prediction"]) == list(model.predict(X[:100]))
    attention = model.explain(X[:100]).aggregate
    assert list(found["top_column_1"]) == list(attention.idxmax(axis=1))
    np.testing.assert_allclose(found["top_share_2"], np.sort(attention)[:, -2], atol=1e-4)
    right = (model.predict(X) == saved_run.table()[TARGET]).mean()
    assert f"{right:.1%} are right" in job.result.summary.sentence
    assert job.result.summary.extra == [TARGET, "id"]


def test_one_row_is_read_with_the_training_types(saved_run):
    days = saved_run.table()[LINK].dt
    row = int(np.flatnonzero((days.day <= 12) & (days.day != days.month))[0])
    found = predict(saved_run, awkward.awkward_table().iloc[[row]]).result.preview
    assert found[LINK][0] == awkward.awkward_table()[LINK][row]
    np.testing.assert_allclose(found[CHANCES], expected_chances(saved_run, [row]))


def test_a_rare_class_does_not_read_as_none(saved_run):
    outputs = np.array([[1, 0]] * 999 + [[0, 1]])
    said = predictions._sentence(Target.of(["no", "yes"]), outputs, pd.DataFrame())
    assert said.endswith("for 1,000 rows: 99.9% no, 0.1% yes.")


def test_a_target_of_ones_and_zeros_is_scored_against_yes_and_no():
    target, outputs = Target.of(["no", "yes"], name="y"), np.array([[1, 0]] * 3 + [[0, 1]] * 2)
    said = predictions._sentence(target, outputs, pd.DataFrame({"y": [0, 0, 1, 1, 1]}))
    assert said.endswith("80.0% are right.")
    said = predictions._sentence(target, outputs, pd.DataFrame({"y": [*"aabbb"]}))
    assert said.endswith("holds other classes, 'a', 'b'.")


def test_a_row_unlike_the_training_rows_gets_a_caution_and_no_range():
    run = load_run(FIXTURES / "runs-v2/regression.tabnet-run")
    rows = run.table.iloc[[10, 20, 30]].assign(area=[80, 900, np.nan])
    with pytest.warns(TabNetLensWarning, match="Do not rely on the predictions for 2 of 3 rows"):
        scored = run.predict(rows)
    assert [text[:4] for text in scored["caution"]] == ["", "area", "area"]
    assert scored["range_low"].isna().tolist() == [False, True, True]


def test_a_stored_budget_acts_on_that_many_new_rows():
    run = load_run(FIXTURES / "runs-v2/classes.tabnet-run")
    scored = run.predict(run.table[:300])
    assert set(scored.index[scored["act"]]) == set(scored["probability_Yes"].nlargest(10).index)
    assert (scored["act"] == (scored["prediction"] == "Yes")).all()


def test_the_users_cells_pass_through_as_written(saved_run):
    extra = {"prediction": ["a", "b"], "zip": ["007", "NA"], "price": ["$5", "$6"]}
    table = awkward.awkward_table()[6:8].assign(**extra)
    found = predict(saved_run, table).result.preview
    for name in [*extra, QUOTES, FORMULA]:
        assert list(found[name]) == list(table[name])
    assert set(found["prediction_"]) <= set(CLASSES)


def test_unseen_levels_are_counted_and_read_as_blank(saved_run):
    table = awkward.awkward_table()[:3].assign(**{IMAGE: ["new", "newer", ""]})
    job = predict(saved_run, table)
    assert job.result.summary.unseen == {IMAGE: 2}
    assert "'new', 'newer'" in job.result.summary.warnings[-1]
    blank = expected_chances(saved_run, [0, 1, 2], **{IMAGE: None})
    np.testing.assert_allclose(job.result.preview[CHANCES], blank)


def test_missing_columns_are_named_and_blank_only_on_request(saved_run):
    table = awkward.awkward_table()[:3].drop(columns=LINK).rename(columns={MATHS: MATHS.upper()})
    message = predict(saved_run, table).status.message
    assert f"lacks {MATHS!r}, {LINK!r}" in message
    assert f"called {MATHS.upper()!r}" in message
    job = predict(saved_run, table, allow_missing=True)
    assert job.result.summary.missing == [MATHS, LINK]
    blank = expected_chances(saved_run, [0, 1, 2], **{MATHS: np.nan, LINK: pd.NaT})
    np.testing.assert_allclose(job.result.preview[CHANCES], blank)
    unrelated = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    assert predict(saved_run, unrelated, allow_missing=True).status.state == "failed"


def test_no_cell_of_either_format_is_a_formula(saved_run):
    table = awkward.awkward_table()[:30]
    content = stage.output_path(predict(saved_run, table)).read_text("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(content)) for cell in row]
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]

    content = stage.output_path(predict(saved_run, table, file_format="xlsx")).read_bytes()
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [cell.value for cell in sheet[1]][:8] == list(table.columns)
    assert [cell.value for cell in sheet["H"]][1:] == list(table[TARGET])
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


def test_a_workbook_keeps_each_kind_of_cell():
    cells = ["{=1+1}", "http://localhost/", "007", 1.5, True, datetime(2024, 3, 4, 5, 6), None]
    odd = {np.inf: "inf", 2**62 + 1: str(2**62 + 1), "<r><b></r>": "<r><b></r> "}
    table = pd.DataFrame({"a": pd.Series([*cells, *odd], dtype=object)})
    column = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table))).active["A"][1:]
    assert [cell.value for cell in column] == [*cells, *odd.values()]
    assert not [cell for cell in column if cell.hyperlink or cell.data_type == "f"]
    with pytest.raises(TabNetLensError, match="Save it as CSV"):
        xlsx_bytes(pd.DataFrame(np.zeros((1, 16_385))))


def test_old_uploads_go_with_their_predictions(saved_run, monkeypatch):
    monkeypatch.setattr(stage, "_KEPT_UPLOADS", 1)
    job = predict(saved_run, awkward.awkward_table()[:3])
    latest = stage.keep_upload(saved_run, b"a,b")
    assert not job.folder.exists()
    assert stage.find_upload(saved_run, job.parameters["upload"]) is None
    assert stage.find_upload(saved_run, latest).read_bytes() == b"a,b"
    assert stage.find_upload(saved_run, "../run.json") is None


def test_no_visitors_upload_removes_anothers(saved_run, monkeypatch):
    monkeypatch.setattr(stage, "_KEPT_UPLOADS", 1)
    monkeypatch.setattr(stage, "_MOST_UPLOADS", 3)
    first = stage.keep_upload(saved_run, b"a", "first")
    second = [stage.keep_upload(saved_run, b"b", "second") for _ in range(4)]
    stage.forget_upload(saved_run, first, "second")
    stage.keep_upload(saved_run, b"c", "third")
    with pytest.raises(TabNetLensError, match="copy of your own"):
        stage.keep_upload(saved_run, b"d", "fourth")
    assert stage.find_upload(saved_run, first).read_bytes() == b"a"
    assert sum(stage.find_upload(saved_run, upload) is not None for upload in second) == 1
    stage.forget_upload(saved_run, first, "first")
    assert stage.find_upload(saved_run, first) is None
