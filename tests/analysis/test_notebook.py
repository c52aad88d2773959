"""`analyse` and `load_run`, as someone in a notebook calls them."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import plotly.graph_objects as go
import pytest

from tabnet_core import TabNetLensError, analyse, load_run
from tabnet_core.bundle import BUNDLE
from tabnet_core.data.samples import SAMPLES
from tabnet_core.runs.context import Context
from tests.awkward import SAVED_RUN

pytestmark = pytest.mark.filterwarnings("ignore::tabnet_core.TabNetLensWarning")

TINY = {"quick": True, "n_members": 1, "max_epochs": 2}


@pytest.fixture
def penguins():
    return SAMPLES["penguins"].load()[::4]


def test_a_dataframe_as_people_have_it_is_stored_whole_and_survives_an_interrupt(
    penguins, store, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    table = penguins.rename(columns={"year": 2007}).rename_axis("tag")
    table["size"] = pd.cut(table["body_mass_g"], 3)
    table["mixed"] = [1, "a"] * (len(table) // 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Context, "report", interrupt)
        analyse(table, target="species", name="birds", ignore="sex", **TINY)
    run = load_run("birds")
    assert run.stages.loc["TabNet", "state"] == "interrupted"
    assert list(run.table) == ["tag", *map(str, table.columns)]
    assert run.table["size"].nunique() == 3

    # Asking for a result runs what it needs, and nothing else.
    assert "sex" not in run.model.feature_names_in_
    assert run.model.settings_.n_members == 1
    assert (run.stages["state"] == "done").sum() == 1
    assert [stored.id for stored in store.runs()] == [run.id]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": "nothing"}, "no column 'nothing'"),
        ({"depth": 3}, "does not know 'depth'"),
        ({"preset": "best"}, "preset"),
        ({"task": "ranking"}, "classification"),
        ({"folds": 0}, "^folds must be"),
        ({"group": "island", "time": "year"}, "only one"),
    ],
)
def test_a_wrong_option_is_refused_before_a_run_is_stored(penguins, store, options, reason):
    with pytest.raises(TabNetLensError, match=reason):
        analyse(penguins, **{"target": "species", **options})
    assert not store.runs()


def test_a_run_of_the_dashboard_gives_its_results_and_every_chart(own_run, tmp_path):
    run = load_run(own_run.id[:6])
    assert load_run(own_run.folder).id == load_run("Penguins").id == own_run.id
    assert set(run.ranking.ranks.index) == set(own_run.spec.columns)
    assert run.comparison.verdict == run.answers["comparison"]
    assert set(run.effects["column"]) <= set(own_run.spec.columns)
    assert {"rule", "rows", "error"} <= set(run.segments)

    rows = run.table.head(5)
    assert list(run.predict(rows)["prediction"]) == list(run.model.predict(rows))
    assert run.answers["masks"] in run.report(tmp_path / "report.html").read_text("utf-8")
    assert {"masks", "rankings", "comparison", "effects", "errors"} <= set(vars(run.plot))
    drawn = 0
    for name, plot in vars(run.plot).items():
        # A chart that needs a slow stage would start it. One that does not apply says why.
        if name not in ("more_data", "tuning"):
            with suppress(TabNetLensError):
                figure = plot()
                assert isinstance(figure, go.Figure)
                assert figure.data, name
                drawn += 1
    assert drawn > 25


def test_users_text_stays_text_in_a_notebook(store):
    html = load_run(SAVED_RUN)._repr_html_()
    assert "&lt;img src=trap.png&gt;" in html
    assert "<img" not in html
    assert "<i>" not in html


def test_the_example_notebook_runs_without_streamlit(tmp_path):
    (tmp_path / "sample_data").mkdir()
    few = pd.read_csv(BUNDLE / "sample_data/churn.csv.gz", nrows=600).iloc[:, [0, 5, 15, 18, 20]]
    few.to_csv(tmp_path / "sample_data/churn.csv.gz", index=False)
    notebook = json.loads((BUNDLE / "examples/churn.ipynb").read_text())
    before = "import tabnet_core.training.loop as loop; loop._has_stalled = lambda *_: True"
    after = "import sys; assert 'streamlit' not in sys.modules"
    cell = notebook["cells"][1]
    notebook["cells"].insert(0, cell | {"id": "brief-training", "source": before})
    notebook["cells"].append(cell | {"id": "no-streamlit", "source": after})
    (folder := tmp_path / "examples").mkdir()
    (folder / "churn.ipynb").write_text(json.dumps(notebook))
    execute = "import nbclient, nbformat; nbclient.execute(nbformat.read('churn.ipynb', 4))"
    environment = {**os.environ, "PYTHONPATH": str(BUNDLE)}
    subprocess.run([sys.executable, "-c", execute], cwd=folder, env=environment, check=True)
    assert (folder / "churn.html").is_file()
