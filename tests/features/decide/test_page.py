"""The page: what it tries, what it stores, and who may store it."""

import pytest

from tabnet_core.data.target import Budget, Costs, Threshold
from tests.dashboard import Dashboard


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


def test_a_threshold_is_tried_in_the_address_and_stored_on_request(dashboard, own_run):
    dashboard.open("decide", run=own_run.id, budget="20", **{"class": "Gentoo"})
    assert (
        "The 20 likeliest of 103 held-out rows include 20 with species = Gentoo" in dashboard.text
    )
    assert own_run.choice(Threshold) is None
    dashboard.press("Use this threshold")
    assert own_run.choice(Threshold).budget == Budget(20, 103)
    dashboard.open("decide", run=own_run.id, by="Costs", miss="9").press("Use this threshold")
    assert (own_run.choice(Threshold).sought, own_run.choice(Threshold).costs) == (2, Costs(1, 9))
    assert "Stored: predictions" in dashboard.open("decide", run=own_run.id).text
    assert "above zero" in dashboard.open("decide", run=own_run.id, miss="0").text
    dashboard.open("decide", run=own_run.id).press("Forget it")
    assert own_run.choice(Threshold) is None


def test_a_guest_cannot_store_or_forget_one(dashboard, own_run):
    own_run.choose(Threshold(0, 0.5, costs=Costs(1, 1)))
    dashboard.be("guest")
    dashboard.open("decide", run=own_run.id, by="Budget")
    assert dashboard.button("Use this threshold").disabled
    assert dashboard.button("Forget it").disabled
