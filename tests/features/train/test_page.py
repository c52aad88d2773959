import pytest
import torch
from filelock import FileLock

from tabnet_core.runs.status import Status
from tests.dashboard import Dashboard


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


def test_settings_that_cannot_train_are_refused_on_the_form(dashboard, own_run, store, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    app = dashboard.open("train", run=own_run.id).app

    def refusal():
        return dashboard.press("Train as a new run").app.error[0].value.replace("\\", "")

    next(box for box in app.selectbox if box.label == "Device").set_value("cuda")
    assert "Set Device to Automatic" in refusal()
    for name in ("n_shared", "n_independent"):
        app.number_input(key=f"{name}-{own_run.id}").set_value(0)
    assert "Shared layers and Own layers are both 0" in refusal()
    app.multiselect[0].set_value(app.multiselect[0].options)
    assert "Every column is excluded" in refusal()
    assert not dashboard.run().app.error
    assert len(store.runs()) == 1


def test_a_damaged_stage_is_named_and_resumed(dashboard, own_run):
    own_run.model_path("tabnet").write_bytes(b"cut")
    assert "TabNet is damaged" in dashboard.open("train", run=own_run.id).text
    dashboard.press("Resume")
    assert own_run.job("tabnet").status.state == "queued"


def test_a_guest_cannot_resume_what_its_owner_stopped(dashboard, store, make_run):
    run = make_run(store, owner="author")
    run.job("tabnet").request()
    run.cancel()
    dashboard.be("guest")
    for page in ("train", "rankings", "comparison"):
        buttons = dashboard.open(page, run=run.id).app.button
        resuming = [button for button in buttons if button.label.startswith("Resume")]
        assert resuming
        assert all(button.disabled for button in resuming)
        assert not {"Delete", "Rename"} & {button.label for button in buttons}
    assert run.job("tabnet").status.state == "cancelled"
    dashboard.be("author")
    dashboard.open("train", run=run.id).press("Resume")
    assert run.job("tabnet").status.state == "queued"


def test_a_trained_run_opens_on_summary_and_one_that_pretrains_says_so(
    dashboard, own_run, store, make_run
):
    waiting = make_run(store, pretrain=True)
    waiting.start()
    job = waiting.job("pretrain")
    with FileLock(job.lock_path):
        job.write_status(Status("running"))
        assert "at random · pretraining" in dashboard.open("train").text
    dashboard.open("data").choose("run_picker-None", own_run.id)
    assert (dashboard.app.title[0].value, dashboard.run_id) == ("Summary", own_run.id)
    assert dashboard.open("train", run=own_run.id).press("Open").app.title[0].value == "Train"
    assert dashboard.run_id == waiting.id


def test_a_run_of_format_1_says_how_to_get_a_verdict_on_its_probabilities(dashboard, saved_run):
    assert "Train it as a new run for a verdict" in dashboard.open("train", run=saved_run.id).text


def test_a_page_without_a_run_says_what_to_do(dashboard):
    assert "No run is open" in dashboard.open("rankings").text
    assert "no run with this id" in dashboard.open("masks", run="0" * 24).text


def test_the_form_offers_a_limit_on_columns_with_its_cost(dashboard, own_run, store):
    app = dashboard.open("train", run=own_run.id).app
    assert "Reading only" in dashboard.text
    next(box for box in app.number_input if box.label.startswith("Most columns")).set_value(3)
    dashboard.press("Train as a new run")
    assert store.open(dashboard.run_id).spec.tabnet["max_columns"] == 3
