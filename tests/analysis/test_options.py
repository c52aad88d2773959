"""The options of `analyse` reach the stored run, from Python and from the command line."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

from tabnet_core import analyse
from tabnet_core.analysis import notebook, results
from tabnet_core.cli.main import main
from tabnet_core.errors import TabNetLensError
from tests.data.test_defaults import people

pytestmark = pytest.mark.filterwarnings("ignore::tabnet_core.errors.TabNetLensWarning")


@pytest.fixture
def table(monkeypatch):
    """Runs are stored here, but not trained."""
    for module in (notebook, results):
        for name in ("finish", "refuse_failures"):
            monkeypatch.setattr(module, name, lambda *_, **__: None)
    monkeypatch.setattr("tabnet_core.cli.analyse.tell", lambda *_: None)
    rng = np.random.default_rng(0)
    table = people(rng, 60)
    return table.assign(y=table["income"] % 7, w=rng.uniform(1, 3, 360), years=rng.random(360))


def test_python_and_the_command_line_store_the_same_run(table, store, tmp_path):
    table.to_csv(path := tmp_path / "t.csv", index=False)
    (ranking := tmp_path / "expert.csv").write_text("name,score\nage,2\nspent,1\n")
    analyse(path, target="y")
    options = {"split": "random", "weight": "w", "exposure": "years", "folds": 1}
    analyse(path, target="y", rankings={"expert": {"age": 2, "spent": 1}}, **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert main(["analyse", str(path), "--target=y", f"--ranking={ranking}", *flags]) == 0
    flagged, called, plain = store.runs()
    assert (plain.spec.split.column, plain.spec.auto_folds) == ("who", True)
    assert flagged.spec == called.spec
    assert (called.spec.split.kind, called.spec.auto_folds) == ("random", False)
    assert (called.spec.weight, called.problem().target.exposure) == ("w", "years")
    assert all(any(run.folder.glob("choices/*rank*")) for run in (flagged, called))


def test_an_own_rival_is_stored_and_a_bad_one_leaves_no_run(table, store):
    with pytest.raises(TabNetLensError, match="rivals"):
        analyse(table, target="y", task="regression", rivals={"mine": "no model"})
    assert store.runs() == []
    analyse(table, target="y", task="regression", rivals={"mine": DummyRegressor()})
    assert any(store.runs()[0].folder.glob("choices/*rivals"))
