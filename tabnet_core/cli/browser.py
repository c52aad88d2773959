"""Opening the dashboard in a browser, which Streamlit leaves to an `st.App`."""

import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

_PATIENCE_SECONDS = 120


def has_screen() -> bool:
    """Without one, as over SSH, Linux would start a text browser in the server's terminal."""
    if os.environ.get("STREAMLIT_SERVER_HEADLESS", "").lower() in ("1", "true"):
        return False
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))


def open_when_listening(url: str, host: str, port: int) -> threading.Thread:
    def wait_and_open() -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                webbrowser.open(url)
                return
            time.sleep(0.1)

    thread = threading.Thread(target=wait_and_open, daemon=True)
    thread.start()
    return thread
