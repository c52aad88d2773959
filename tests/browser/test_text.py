"""Awkward names must reach the screen unchanged, through Markdown and through Plotly."""

import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels
from tabnet_core.runs.status import Status

NAMES = [
    "<script>alert(1)</script>",
    "![x](a.png) [y](b)",
    "$a$ *b* _c_ `d` ~~e~~",
    "=1+1",
    "a -> b <- c <-> d >= e <= f -- g ~= h",
    ":streamlit: :smile: :+1: :material/home: :red[x] :small[y]",
    "http://localhost/x www.localhost.test me@localhost.test",
    "# 1. &amp; \\ %{x} 年龄",
]


def test_names_stay_text_in_markdown(tab, shared_store, make_run):
    run = make_run(shared_store, listed=False)
    run.job("tabnet").prepare()
    run.job("tabnet").write_status(Status("failed", " | ".join(NAMES)))
    alert = tab.open("train", run=run.id).get_by_test_id("stAlertContentError").locator("p")
    assert alert.inner_text().replace("\u2060", "") == f"TabNet failed. {' | '.join(NAMES)}"
    assert alert.locator("*").count() == 0


def test_names_stay_text_in_charts(tab):
    figure = go.Figure(go.Bar(y=axis_labels(NAMES, 99), x=[1] * len(NAMES), orientation="h"))
    tab.page.set_content(figure.to_html())
    assert tab.page.locator(".ytick text").all_text_contents() == NAMES
    assert tab.page.locator(".ytick a").count() == 0
