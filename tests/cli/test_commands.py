"""analyse, predict, runs and app, as a user or a script calls them."""

import io
import json
import shutil
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from tabnet_core import load_model
from tabnet_core.bar import progress_bar
from tabnet_core.cli.app import server_flags
from tabnet_core.cli.main import COMMANDS, main
from tabnet_core.runs.status import Status
from tests.awkward import LINK, MATHS, SAVED_RUN, SCRIPT, TARGET, awkward_table
from tests.browser.driving import ROOT

TINY = ["--set", "n_members=1", "--set", "max_epochs=2"]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """cli(*words) is what a command prints; cli(*words, code=1) is its one line of refusal."""
    monkeypatch.chdir(tmp_path)
    awkward_table(60).to_csv("table.csv", index=False)

    def call(*words, code=0):
        assert main(list(map(str, words))) == code
        out, err = capsys.readouterr()
        if code:
            assert err.count("tabnet-lens: error: ") == 1
            return err.splitlines()[-1]
        return json.loads(out) if "--json" in words else out

    return call


@pytest.mark.filterwarnings("ignore:Do not rely on the predictions")
def test_analyse_then_predict_here_and_from_the_exported_file(cli, store, tmp_path):
    files = ["--report", "r.html", "--export", "r.tabnet-run", "--model", "m.safetensors"]
    choices = ["--time", LINK, "--ignore", SCRIPT, "--seed", 4, "--name", "first", "--folds", 2]
    found = cli(
        "analyse", "table.csv", "--target", MATHS, "--quick", "--json", *TINY, *files, *choices
    )
    (run,) = store.runs()
    assert (run.id, run.spec.seed, run.spec.split.kind) == (found["id"], 4, "time")
    assert (found["task"], found["stages"]["repeats"]) == ("regression", "absent")
    assert {row["column"] for row in found["ranking"]} == set(run.spec.columns) - {SCRIPT}
    assert found["comparison"]["scores"].keys() >= {"tabnet", "xgboost"}
    assert "2 folds" in (tmp_path / "r.html").read_text("utf-8")

    printed = pd.read_csv(io.StringIO(cli("predict", "first", "table.csv")))
    expected = load_model("m.safetensors").predict(run.table())
    assert list(printed["prediction"]) == pytest.approx(expected)
    rows = cli("predict", "r.tabnet-run", "table.csv", "--json")["predictions"]
    assert [row["prediction"] for row in rows] == pytest.approx(expected)
    assert "Wrote out.xlsx" in cli("predict", run.id[:6], "table.csv", "--output", "out.xlsx")
    assert list(pd.read_excel("out.xlsx", engine="openpyxl")["prediction"]) == pytest.approx(
        expected
    )
    assert len(store.runs()) == 1


def test_runs_imports_lists_resumes_and_deletes(cli, store):
    assert cli("runs", "--json") == []
    run = store.open(cli("runs", "--import", SAVED_RUN, "--json")["id"])
    run.job("faithfulness").write_status(Status("running"))
    assert "9 of 14, interrupted" in cli("runs")
    assert "Replacing the 2 columns" in cli("runs", run.id[:8], "--resume")
    assert set(cli("runs", "--json")[0]["stages"].values()) == {"done"}
    cli("runs", "--import", SAVED_RUN)
    assert "fits 2 runs" in cli("runs", run.spec.name, "--delete", code=1)
    (run.folder / "run.json").write_text("{")
    assert len(cli("runs", "--json")) == 1
    cli("runs", run.id, "--delete")
    assert not run.folder.exists()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--target", "nothing"], "no column 'nothing'"),
        (["--ignore", "nothing"], "no column 'nothing'"),
        (["--group", "nothing"], "nothing"),
        (["--set", "n_steps=0"], "n_steps"),
        (["--set", "depth=3"], "does not know 'depth'"),
        (["--device", "abacus"], "abacus"),
        (["--seed", "-1"], "--seed"),
        (["--folds", "0"], "--folds"),
        (["--report", "no/folder.html"], "Cannot write"),
        (["--report", "table.csv"], "is the file to read"),
    ],
)
def test_analyse_refuses_before_it_stores_a_run(cli, store, words, reason):
    assert reason in cli("analyse", "table.csv", "--target", TARGET, *words, code=1)
    assert not store.runs()


def test_a_failed_stage_and_an_untrained_run_are_errors(cli, store, make_run, finished_run):
    run = make_run(store, tabnet={"n_steps": 0})
    shutil.copytree(finished_run.folder / "stages/rankings", run.folder / "stages/rankings")
    assert "TabNet did not finish. n_steps" in cli("runs", run.id, "--resume", code=1)
    assert "no trained model yet" in cli("predict", run.id, "table.csv", code=1)


def test_other_refusals(cli):
    awkward_table(9).drop(columns=MATHS).to_csv("short.csv", index=False)
    assert "--allow-missing" in cli("predict", SAVED_RUN, "short.csv", code=1)
    assert "no file at" in cli("predict", SAVED_RUN, "absent.csv", code=1)
    assert ".csv or .xlsx" in cli("predict", SAVED_RUN, "table.csv", "--output", "a.pdf", code=1)
    assert "no run 'absent'" in cli("predict", "absent", "table.csv", code=1)
    assert "not a TabNet Lens run" in cli("runs", "--import", "table.csv", code=1)
    assert "Say which run" in cli("runs", "--resume", code=1)
    assert "--port must be" in cli("app", "--port", 70_000, code=1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli("app", "--port", taken.getsockname()[1], code=1)


def test_only_a_shared_server_answers_to_any_name(monkeypatch):
    monkeypatch.delenv("STREAMLIT_SERVER_ALLOWED_HOSTS", raising=False)
    assert "allowedHosts" not in " ".join(server_flags("127.0.0.1", 8501))
    assert "--server.allowedHosts=*" in server_flags("0.0.0.0", 8501)
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "school")
    assert "allowedHosts" not in " ".join(server_flags("0.0.0.0", 8501))


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr("tabnet_core.bar._QUIET_SECONDS", 0)
    monkeypatch.setattr("tqdm.std.time", count().__next__)
    with progress_bar("TabNet") as show:
        show(0.5, "Epoch 3")
    assert " 50%|" in terminal.getvalue()
    assert "Epoch 3" in terminal.getvalue()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_imports_nothing_heavy(command):
    call = [sys.executable, "-X", "importtime", "-m", "tabnet_core", command, "--help"]
    done = subprocess.run(call, capture_output=True, text=True, cwd=ROOT, check=True)
    assert f"examples:\n  tabnet-lens {command}" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "streamlit", "pandas"}


def test_a_damaged_run_writes_no_file_until_it_is_resumed(cli, own_run, tmp_path):
    own_run.model_path("tabnet").write_bytes(b"")
    assert ", damaged" in cli("runs")
    words = ["runs", own_run.id, "--model", "m.safetensors"]
    assert "models/tabnet" in cli(*words, code=1)
    assert not (tmp_path / "m.safetensors").exists()
    assert "decision" in cli(*words, "--resume", "--budget", 50, "--json")["answers"]
    assert list(load_model("m.safetensors").classes_) == ["Adelie", "Chinstrap", "Gentoo"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_gives_a_message():
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "tabnet_core", "inspect", "sample_data/penguins.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "tabnet-lens: error: Cannot use the output: No space left on device. "
        "Check the disk and its free space."
    ]
