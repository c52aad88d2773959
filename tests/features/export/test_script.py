"""The generated script trains the very same model."""

import ast
import runpy

import numpy as np
import pytest
import torch

import tabnet_core
from tabnet_core.analysis.run import Analysis
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.labels import file_name
from tabnet_core.features.export.report import report_html
from tabnet_core.features.export.script import TABLE_ENDING, run_script, script_table
from tabnet_core.features.train import training_summary
from tabnet_core.runs.execute import run_here
from tests.awkward import FORMULA, IMAGE, LINK, MATHS, NAME, QUOTES, TARGET, awkward_table

TINY = {"n_members": 1, "max_epochs": 3}

pytestmark = pytest.mark.filterwarnings("ignore::tabnet_core.TabNetLensWarning")


@pytest.fixture(autouse=True)
def keep_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def execute(run, folder, script):
    (folder / file_name(run, TABLE_ENDING)).write_bytes(script_table(run))
    (folder / "script.py").write_text(script, encoding="utf-8")
    names = runpy.run_path(str(folder / "script.py"))
    assert names["score"] == pytest.approx(training_summary(run).check.score, abs=1e-9)
    X = run.table()[list(run.spec.columns)]
    stored = tabnet_core.load_model(run.model_path("tabnet"))
    assert (names["model"].explain(X).aggregate == stored.explain(X).aggregate).all(axis=None)
    return names


def training_part(run):
    return run_script(run).partition("rows = train")[0]


def test_a_default_run_is_reproduced_with_its_comparison_and_rankings(store, make_run, tmp_path):
    table = awkward_table(50)[[IMAGE, QUOTES, MATHS]]
    run = make_run(store, table, tabnet={}, seed=3, name=f"{NAME}\n{QUOTES}")
    run_here(run, [run.job(name) for name in ("comparison", "rankings", "tabnet_rankings")])
    names = execute(run, tmp_path, run_script(run))
    assert names["ranking"].ranks.equals(Analysis(run).ranking.ranks)
    assert names["comparison"].summary.equals(run.job("comparison").result.scoreboard.summary())
    assert "Predicted against actual" in report_html(run, include_rows=True)


def test_weights_groups_exclusions_and_pretraining_are_reproduced(store, make_run, tmp_path):
    table = awkward_table().drop(columns=["id", FORMULA]).rename(columns={MATHS: "part"})
    table[TARGET] = table[TARGET].mask(np.arange(len(table)) % 5 == 0)
    run = make_run(
        store,
        table,
        columns=tuple(table.columns.drop([LINK, TARGET])),
        tabnet=TINY,
        split=SplitRule("group", LINK),
        balance_classes=True,
        exclude=(QUOTES,),
        pretrain=True,
    )
    run_here(run, [run.job("tabnet")])
    execute(run, tmp_path, training_part(run))
    assert "groups=table['group'][rows]" in run_script(run)


def test_a_surveys_weights_are_reproduced(store, make_run, tmp_path):
    table = awkward_table()[[IMAGE, MATHS, TARGET]]
    table.insert(0, "w", np.arange(len(table)) % 4 + 1.0)
    run = make_run(store, table, columns=(IMAGE, MATHS), tabnet=TINY, weight="w")
    run_here(run, [run.job("tabnet")])
    execute(run, tmp_path, training_part(run))


def test_three_classes_are_reproduced(finished_run, tmp_path):
    execute(finished_run, tmp_path, training_part(finished_run))


def test_it_uses_public_names_and_holds_the_users_text_as_literals(saved_run):
    nodes = list(ast.walk(ast.parse(run_script(saved_run))))
    ours = [n for n in nodes if isinstance(n, ast.ImportFrom) and "tabnet" in n.module]
    assert [node.module for node in ours] == ["tabnet_core"]
    assert {alias.name for alias in ours[0].names} <= set(tabnet_core.__all__)
    assert TARGET in [node.value for node in nodes if isinstance(node, ast.Constant)]
    assert file_name(saved_run, ".py") == "img-src-trap-png-x-trap-png-a.py"
