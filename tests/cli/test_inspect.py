import json
import subprocess
import sys

import pytest

from tabnet_core.cli.main import main


@pytest.fixture
def file(tmp_path):
    rows = "".join(f"{i};{i * 7 % 11},5;03/0{i % 9 + 1}/2024;{'ab'[i % 2]}\n" for i in range(30))
    path = tmp_path / "table.csv"
    path.write_text("id;qualité;day;\x1b[2Jkind\n" + rows, encoding="cp1252")
    return str(path)


def test_inspect_prints_the_format_the_columns_and_the_warnings(file, capsys):
    assert main(["inspect", file]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    for words in ("windows-1252", "semicolon", "qualité number 0% 11 0.5 to 10.5", "Ignored: id"):
        assert words in printed
    assert "pass --no-day-first" in printed
    assert "\x1b" not in printed


def test_inspect_as_json_follows_overrides(file, capsys):
    assert main(["inspect", file, "--json", "--no-day-first", "--target", "qualité"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["rows"], result["task"], result["format"]["decimal"]) == (30, "regression", ",")
    assert result["columns"][2]["summary"] == "2024-03-01 to 2024-03-09"
    assert "dates" not in {warning["check"] for warning in result["warnings"]}


def test_refusals_and_wrong_usage_are_one_line(file, capsys):
    assert main(["inspect", file, "--target", "days"]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["inspect"])
    refusal, usage = capsys.readouterr().err.splitlines()
    assert "Did you mean 'day'?" in refusal
    assert "FILE" in usage


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tabnet_core", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "inspect" in result.stdout
    assert "argparse" in imported
    assert not imported & {"torch", "streamlit", "pandas"}
