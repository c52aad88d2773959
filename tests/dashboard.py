"""The whole app under Streamlit's AppTest: far cheaper than a browser, where none is needed."""

import shutil

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tabnet_core.bundle import BUNDLE
from tabnet_core.display.page import moving, visitor
from tabnet_core.runs.pool import Pool


class Dashboard:
    """One tab, on a server without workers. `app` is the AppTest."""

    def __init__(self, folder, monkeypatch):
        for method in ("start", "expect_work"):
            monkeypatch.setattr(Pool, method, lambda self: None)
        monkeypatch.setattr(moving, "watch_screen", lambda: None)
        # As under st.App, a page runs through `main` and never alone.
        monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
        self._monkeypatch = monkeypatch
        self.be(None)
        shutil.copytree(BUNDLE / "pages", folder / "pages", dirs_exist_ok=True)
        script = folder / "script.py"
        script.write_text(f"import runpy\nrunpy.run_path({str(BUNDLE / 'app.py')!r})['main']()")
        self.app = AppTest.from_file(str(script), default_timeout=180).run()

    def be(self, name):
        """A visitor of a shared server, or with None the user of their own machine."""
        self._monkeypatch.setattr(visitor, "is_hosted", lambda: name is not None)
        self._monkeypatch.setattr(visitor, "owner", lambda: name or "")

    def open(self, page, **query):
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params = query
        return self.run()

    def run(self):
        """Also moves on to where the page leads, as the browser would."""
        assert not self.app.run().exception
        if destination := self.app.session_state["tab_errands"].destination:
            page, query = destination
            self.open(page, **query)
        return self

    def button(self, label):
        return next(button for button in self.app.button if button.label == label)

    def press(self, label):
        self.button(label).click()
        return self.run()

    def choose(self, key, option):
        self.app.selectbox(key=key).set_value(option)
        return self.run()

    @property
    def run_id(self):
        found = self.app.query_params.get("run")
        return found[0] if isinstance(found, list) else found

    @property
    def text(self):
        kinds = ("markdown", "caption", "info", "warning", "error")
        shown = " ".join(element.value for kind in kinds for element in getattr(self.app, kind))
        return shown.replace("\\", "").replace("\u2060", "")
