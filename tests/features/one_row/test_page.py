"""The page's view, its suggestions and its form, through the whole app."""

import json

import pytest

from tabnet_core import load_model
from tabnet_core.data.target import Threshold
from tests.dashboard import Dashboard


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


@pytest.fixture
def model(own_run):
    return load_model(own_run.model_path("tabnet"))


def edits_in(dashboard):
    text = dashboard.app.query_params["edits"]
    return json.loads(text[0] if isinstance(text, list) else text)


def test_the_address_holds_the_column_the_class_and_the_tab(dashboard, own_run):
    dashboard.open("one_row", run=own_run.id, row="0", view="Across one column")
    seen = dashboard.choose("what_if_column", "island").choose("class", "Gentoo").text
    address = dict(dashboard.app.query_params)
    assert "probability of species = Gentoo" in seen and "island is" in seen
    assert "island is" not in dashboard.open("one_row", run=own_run.id, row="0").text
    assert dashboard.open("one_row", **address).text == seen


def test_applying_a_suggestion_changes_the_prediction(dashboard, own_run, model):
    view = {"view": "What would change it", "aim": "Chinstrap", "fixed": "island"}
    dashboard.open("one_row", run=own_run.id, row="0", **view).press("Apply")
    assert "With your edits, TabNet predicts species = Chinstrap" in dashboard.text
    assert "island" not in (edits := edits_in(dashboard))
    assert model.predict(own_run.table().iloc[[0], :-1].assign(**edits))[0] == "Chinstrap"


def test_a_new_row_is_typed_in_at_once(dashboard, own_run, model):
    app = dashboard.open("one_row", run=own_run.id).press("New row").app
    wanted = own_run.table().dropna().iloc[[-1], :-1]
    for field in (*app.number_input, *app.selectbox):
        if field.key.startswith("field-"):
            field.set_value(wanted[field.label.replace("\\", "")].tolist()[0])
    assert (
        f"new row, TabNet predicts species = {model.predict(wanted)[0]}"
        in dashboard.press("Predict").text
    )
    edits = edits_in(dashboard)
    assert len(edits) > 3 and edits.items() <= wanted.to_dict("records")[0].items()


def test_the_runs_threshold_decides_the_prediction(dashboard, own_run, model):
    chances = model.predict_proba(own_run.table().iloc[[0], :-1])[0]
    own_run.choose(Threshold(sought=int(chances.argmin()), value=float(chances.min() / 2)))
    text = dashboard.open("one_row", run=own_run.id, row="0").text
    assert f"TabNet predicts species = {model.classes_[chances.argmin()]} (" in text
    assert "By this run's threshold" in text
