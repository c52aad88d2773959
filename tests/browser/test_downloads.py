"""A download arrives although the page is drawn again while it is on its way."""

import pytest

# Holds back the next call, as a slow network would.
HOLD = """() => {{
    const [kind, usual] = [{kind}.prototype, {kind}.prototype.{method}];
    kind.{method} = function (...given) {{
        kind.{method} = usual;
        window.release = () => usual.apply(this, given);
    }};
}}"""


@pytest.mark.parametrize(
    ("kind", "method"),
    [("WebSocket", "send"), ("HTMLAnchorElement", "click")],
    ids=["the press", "the built file"],
)
def test_a_download_outlasts_redraws(tab, finished_run, kind, method):
    page = tab.open("export", run=finished_run.id)
    page.evaluate(HOLD.format(kind=kind, method=method))
    tab.press("Download the model")
    page.wait_for_function("Boolean(window.release)")
    for _ in range(2):
        with tab.on_a_phone():
            tab.settle()
    tab.settle()
    with page.expect_download() as started:
        page.evaluate("release()")
    assert started.value.path().read_bytes() == finished_run.model_path("tabnet").read_bytes()
