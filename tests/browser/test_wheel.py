"""The real wheel, installed into a new environment and used from outside the checkout.

The environment borrows this one's libraries, which saves downloading them.
"""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tabnet_core.data.samples import SAMPLES
from tests.browser.driving import ROOT, Server, wait_until

BUNDLED = ["app.py", "pages/*.py", "sample_data/*", ".streamlit/config.toml"]
QUICK = ["--quick", "--set", "n_members=1", "--set", "max_epochs=3"]


def call(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def installed(source, folder):
    """A new environment's folder of programs."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-compile", "--no-build-isolation"]
    call(Path(paths["scripts"], "python"), "-m", "pip", "install", *options, source, cwd=folder)
    return Path(paths["scripts"])


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    return installed(wheel, tmp_path_factory.mktemp("environment"))


class InstalledServer(Server):
    def __init__(self, home, scripts):
        super().__init__(home, STREAMLIT_SERVER_HEADLESS="true", PYTHONPATH="")
        self._command = [scripts / "tabnet-lens", "app", "--port", str(self.port)]
        self._folder = home.parent

    def __enter__(self):
        self.process = subprocess.Popen(self._command, env=self._environment, cwd=self._folder)
        wait_until(self._is_listening)
        return self


def test_it_holds_the_package_the_app_and_the_licence_and_nothing_else(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    package = {p for p in ROOT.glob("tabnet_core/**/*.*") if "__pycache__" not in p.parts}
    bundled = {path for pattern in BUNDLED for path in ROOT.glob(pattern)}
    expected = {path.relative_to(ROOT).as_posix() for path in package} | {
        f"tabnet_core/_bundle/{path.relative_to(ROOT).as_posix()}" for path in bundled
    }
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert [name for name in names if name.endswith(".dist-info/licenses/LICENSE")]


def test_nothing_but_the_package_becomes_importable(scripts, tmp_path):
    code = (
        "from importlib.util import find_spec as find; print(find('tabnet_core').origin);"
        "assert not any(map(find, ['app', 'pages', 'run', 'sample_data']))"
    )
    assert Path(call(scripts / "python", "-c", code, cwd=tmp_path)).is_relative_to(scripts.parent)


def test_a_run_from_the_command_line_opens_in_the_app(scripts, open_tab, home, tmp_path):
    table = ROOT / "sample_data/penguins.csv"
    words = ["analyse", table, "--target", "species", "--report", "out.html", "--json", *QUICK]
    found = json.loads(call(scripts / "tabnet-lens", *words, cwd=tmp_path))
    assert found["answers"]["masks"] in (tmp_path / "out.html").read_text("utf-8")

    with InstalledServer(home, scripts) as server:
        tab = open_tab(server, dark=True)
        tab.open("masks", run=found["id"])
        assert "heatmap" in tab.chart("masks")
        expect(tab.page.locator(".stApp")).to_have_css("background-color", "rgb(15, 20, 29)")
        tab.open()
        tab.press("Diabetes")
        expect(tab.page.get_by_role("heading", level=4)).to_contain_text("442 rows")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
def test_an_install_from_a_git_address_analyses(tmp_path):
    python = installed(f"git+{ROOT.as_uri()}", tmp_path / "environment") / "python"
    SAMPLES["penguins"].load()[::5].to_csv(tmp_path / "few.csv", index=False)
    words = ["analyse", "few.csv", "--target", "species", "--json", *QUICK]
    found = json.loads(call(python, "-m", "tabnet_core", *words, cwd=tmp_path))
    assert found["stages"]["masks"] == "done"
