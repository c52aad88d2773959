"""The Python and the commands in the docs run as they are written.

A page's blocks run in order and share their names. A block after `<!-- not run -->` is skipped.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("model", "reading", "reference", "notebook")),
    "docs/from-pytorch-tabnet.md",
]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    pattern = rf"(?<!<!-- not run -->\n)^```{language}\n(.*?)^```"
    return re.findall(pattern, text, re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    """The samples at hand, and training cut short: the calls are on trial here, not the scores."""
    for folder in (tmp_path, tmp_path / "sample_data"):
        shutil.copytree(ROOT / "sample_data", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tabnet_core.training.loop._has_stalled", lambda *_: True)


@pytest.mark.parametrize("page", PAGES)
def test_python_examples_run(page):
    found, names = blocks(page, "python"), {}
    assert found or page == "README.md"
    for block in found:
        exec(compile(block, page, "exec"), names)


def test_command_line_examples_run(tmp_path):
    from tabnet_core.cli.main import main

    for line in "".join(blocks("docs/reference.md", "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        assert (program, main(words)) == ("tabnet-lens", 0), line
    assert (tmp_path / "scored.xlsx").is_file()


def test_examples_in_help_are_valid():
    from importlib import import_module

    from tabnet_core.cli.main import COMMANDS, build_parser

    for command in COMMANDS:
        for example in import_module(f"tabnet_core.cli.{command}").EXAMPLES:
            assert build_parser().parse_args(shlex.split(example.partition(" > ")[0])).handler


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
