"""Opening a browser. tests/browser/test_wheel.py starts the real server."""

import socket

import pytest

from tabnet_core.cli import app


def test_the_browser_opens_once_the_server_listens(monkeypatch):
    opened = []
    monkeypatch.setattr(app.webbrowser, "open", opened.append)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        waiting = app.open_when_listening("the address", *server.getsockname())
        assert opened == []
        server.listen()
        waiting.join()
    assert opened == ["the address"]


@pytest.mark.parametrize(
    ("system", "environment", "expected"),
    [
        ("darwin", {}, True),
        ("linux", {"DISPLAY": ":0"}, True),
        ("linux", {}, False),
        ("win32", {"STREAMLIT_SERVER_HEADLESS": "true"}, False),
    ],
)
def test_no_browser_opens_without_a_screen(system, environment, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(app.os, "environ", environment)
        patch.setattr(app.sys, "platform", system)
        found = app.has_screen()
    assert found == expected
