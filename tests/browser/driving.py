"""Starting the dashboard and driving it, for the browser tests and the browser benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

ROOT = Path(__file__).parents[2]
# Generous, since it costs nothing when all is well and a busy machine must not fail a test.
PATIENCE_SECONDS = 180

_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    # No other host can be reached. Playwright's routing would do too, but it turns the cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_SETTLED = """() => document.querySelector('[data-test-script-state="notRunning"] h1')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')"""
CHARTS_DRAWN = """() => [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
    .filter(box => box.checkVisibility())
    .every(box => box.querySelector('.js-plotly-plot')?._fullLayout?.width <= box.clientWidth + 1
        && box.querySelector('.main-svg .infolayer'))"""
LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text()


def find_chromium():
    chosen = os.environ.get("TABNET_LENS_BROWSER")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _BROWSERS)), None)


def launch_chromium(playwright):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    return playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return result


class Server:
    """`streamlit run app.py` on a free loopback port."""

    def __init__(self, home, **environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._environment = {**os.environ, "TABNET_LENS_HOME": str(home), **environment}

    def __enter__(self):
        command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]
        options = [f"--server.port={self.port}", "--server.headless=true"]
        self.process = subprocess.Popen(command + options, env=self._environment, cwd=ROOT)
        wait_until(self._is_listening)
        return self

    def _is_listening(self):
        assert self.process.poll() is None, "The server stopped."
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
            return True
        return False

    def __exit__(self, *_):
        import psutil

        with suppress(psutil.NoSuchProcess):
            workers = psutil.Process(self.process.pid).children(recursive=True)
            self.kill()
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()

    def kill(self):
        """End the server alone, as a crash would."""
        self.process.kill()
        self.process.wait()


class Tab:
    """One visitor. `page` is Playwright's."""

    def __init__(self, browser, server, *, dark=False, width=1280, height=900):
        self.server = server
        self.foreign_requests = []
        context = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
        )
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", self._note_if_foreign)
        self.page = context.new_page()

    def _note_if_foreign(self, request):
        if request.url.startswith("http") and not request.url.startswith(f"{self.server.url}/"):
            self.foreign_requests.append(request.url)

    def open(self, path="", **query):
        """Load an address afresh, such as open("masks", run=run.id)."""
        self.page.goto(f"{self.server.url}/{path}?{urlencode(query)}".rstrip("?"))
        return self.settle()

    def go_to(self, title):
        """Follow the menu."""
        self.page.locator(".st-key-menu").get_by_text(title, exact=True).click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        return self.settle()

    def press(self, label):
        self.page.get_by_role("button").get_by_text(label, exact=True).first.click()

    def settle(self):
        """Wait for the script to finish, and check that it showed no traceback."""
        self.page.wait_for_function(_SETTLED)
        tracebacks = self.page.get_by_test_id("stException").all_inner_texts()
        assert not tracebacks, tracebacks
        return self.page

    def chart(self, key=None):
        """Wait for the chart with this key, or the first one, and give its traces' types."""
        selector = f".st-key-{key} .js-plotly-plot" if key else ".js-plotly-plot"
        # In one step, because a live chart is replaced each time that it changes.
        types = "selector => document.querySelector(selector)?._fullData?.map(trace => trace.type)"
        return self.page.wait_for_function(types, arg=selector).json_value()

    def layout_faults(self):
        """Sideways scrolling, and chart labels that overprint, at the window's present size."""
        self.settle().wait_for_function(CHARTS_DRAWN)
        return self.page.evaluate(LAYOUT_FAULTS)

    @contextmanager
    def on_a_phone(self):
        size = self.page.viewport_size
        self._resize({"width": 390, "height": 800}, "narrow")
        try:
            yield
        finally:
            self._resize(size, "wide")

    def _resize(self, size, layout):
        self.page.set_viewport_size(size)
        self.page.locator(f".st-key-backstage data[value={layout}]").wait_for(state="attached")

    @property
    def run_id(self):
        return self.parameter("run")

    def parameter(self, name):
        # page.url lags behind the history changes that Streamlit makes.
        address = self.page.evaluate("location.href")
        return parse_qs(urlsplit(address).query).get(name, [None])[0]
