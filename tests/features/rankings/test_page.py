"""The page and the views of a finished run, whose words are checked against its downloads."""

import io
import re

import pandas as pd
import pytest

from tabnet_core import TabNetLensError
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.views import Subject
from tabnet_core.features import rankings
from tabnet_core.features.rankings import views
from tabnet_core.features.rankings.compute.scores import read_ranking
from tabnet_core.features.rankings.compute.stages import needed_job, retraining_job
from tabnet_core.features.rankings.methods import name_of
from tabnet_core.runs.execute import run_here
from tests.dashboard import Dashboard

SIX = ["tabnet", "shap_tabnet", "san", "mutual_information", "relieff", "random_forest"]


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    return Dashboard(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def subject(finished_run):
    return Subject(finished_run, include_rows=False)


@pytest.fixture(scope="module")
def download(subject):
    return pd.read_csv(io.BytesIO(csv_bytes(views.methods(subject).download())), index_col="column")


def named(text, download):
    return {name for name in download.index if re.search(rf"\b{name}\b", text)}


def test_the_opening_sentence_and_chart_are_the_downloads(subject, download):
    answer = views.importances(subject)
    agreed, _, differing = answer.sentence.partition("; they differ most on ")
    k = int(re.search(r"in the top (\d)", agreed)[1])
    votes = (download[[f"{key}_rank" for key in SIX]] <= k).sum(axis=1)
    assert named(agreed.split(" in the top")[0], download) == set(votes.index[votes == votes.max()])
    assert agreed.startswith("All six" if votes.max() == 6 else "Most of the six")
    assert (votes[list(named(agreed, download))] > 3).all()
    column, gap = re.match(r"(\w+) \((.*?)\)", differing).groups()
    keys = {name_of(key): key for key in SIX} | {"TabNet": "tabnet"}
    for rank, method in re.findall(r"(\d+|not used) by ([^,]+)", gap):
        row, key = download.loc[column], keys[method]
        assert row[f"{key}_score"] == 0 if rank == "not used" else row[f"{key}_rank"] == int(rank)
    for key, bars in zip(SIX, answer.figure().data, strict=True):
        scores = download[f"{key}_score"].clip(lower=0)
        assert list(bars.x) == pytest.approx(list(scores / scores.sum()))
        assert list(bars.x + bars.error_x.array) == pytest.approx(
            list(download[f"{key}_share_high"])
        )


def test_the_verdicts_are_the_same_through_every_door(subject, download):
    needed, covered, silent, *_ = views.needed(subject).sentence.split("; ")
    groups = download.groupby("verdict").groups
    assert named(needed, download) == set(groups["needed"])
    assert named(covered, download) <= set(groups["covered"])
    assert int(silent.split()[0]) == len(groups["no signal"])
    verdicts, needs = rankings.read_verdicts(subject), rankings.ranking_of(subject).needs
    printed = {row["column"]: row["group"] for row in views.as_json(subject)["needed"]["columns"]}
    assert download["verdict"].to_dict() == needs["group"].to_dict() == printed
    assert all(verdicts[name].group == group for name, group in printed.items())
    assert (download["used_by_tabnet"] == (download["tabnet_score"] > 0)).all()
    smallest = views.smallest_set(subject)
    assert named(smallest.basis, download) == set(download.index[download["in_smallest_set"]])
    assert f"has {download['in_smallest_set'].sum()} of the {len(download)} " in smallest.sentence
    with_all = rankings.ranking_of(subject).methods.loc["shap_xgboost", "test_score"]
    assert smallest.sentence.endswith(f"{with_all:.3f} with all.")


def test_directions_and_sizes_are_those_of_the_raw_table(subject, download):
    table, pattern = subject.table, r"species = (\w+) is (more|less) common where (\w+) is (.+)"
    is_linked = download["q_value"] <= 0.05
    assert download["direction"].notna().equals(is_linked) and not is_linked["year"]
    shown = views.needed(subject).table()["Direction"]
    assert not shown["year"]
    for name, row in download[is_linked].iterrows():
        label, side, column, where = re.fullmatch(pattern, row["direction"]).groups()
        assert shown[name] == f"species = {label}: {side} common if {where}"
        x = table[column] if where == "higher" else table[column].astype(str) == where
        if where != "blank":
            expected = x.astype(float).corr(1.0 * (table["species"] == label), method="spearman")
            assert (column, side == "more") == (name, expected > 0)
            assert row["association"] == pytest.approx(expected)
    sentence, strongest = (
        views.needed(subject).notes[-1],
        download["association"].abs().idxmax(),
    )
    assert sentence.startswith(f"{(download['q_value'] <= 0.05).sum()} of {len(download)} columns")
    assert download.loc[strongest, "direction"] in sentence
    assert f"{abs(download.loc[strongest, 'association']):.2f}," in sentence


def test_the_methods_paragraph_is_of_this_run(subject):
    text, split = views.methods(subject).sentence, subject.problem.split
    assert f"at random into {len(split.train)} training, {len(split.valid)} validation" in text
    assert "max_epochs=8" in text
    assert f"pandas {pd.__version__}" in text


def test_shap_values_are_of_the_default_class_through_both_doors(subject):
    figure, target = views.direction(subject).figure(), subject.problem.target
    assert target.labels[target.default_class] == "Chinstrap"
    assert "Chinstrap" in figure.layout.xaxis.title.text
    dots = figure.data[1]
    is_bill = dots.y.round() == figure.layout.yaxis.ticktext.index("bill_length_mm")
    # Chinstrap penguins have the longest bills.
    assert pd.Series(dots.x[is_bill]).corr(pd.Series(dots.marker.color[is_bill])) > 0.5
    values = rankings.ranking_of(subject).shap_values()
    assert values.equals(rankings.ranking_of(subject).shap_values(label="Chinstrap"))


def test_every_plot_draws(finished_run):
    plots = [view for view in views.VIEWS if view.plot and view.is_ready(finished_run)]
    assert len(plots) == 10
    assert all(view(Subject(finished_run, narrow=True)).figure().data for view in plots)


def test_it_opens_with_the_methods_and_analyses_the_smallest_set(dashboard, own_run, store):
    app = dashboard.open("rankings", run=own_run.id).app
    assert dashboard.text.index(" methods put ") < dashboard.text.index(" needed")
    assert len(app.tabs) == 4
    assert r"bill\_length\_mm" in list(app.table[0].value["Column"])  # The cells are Markdown.
    dashboard.press("Analyse with only these")
    assert set(store.open(dashboard.run_id).spec.columns) == set(
        own_run.job("needed").result.smallest
    )


def test_a_named_group_reaches_the_page_and_the_json_until_it_is_removed(dashboard, own_run):
    bill = ["bill_length_mm", "bill_depth_mm"]
    app = dashboard.open("rankings", run=own_run.id, view="Retraining").app
    app.multiselect(key="together_columns").set_value(bill)
    app.text_input(key="together_name").set_value("the bill")
    dashboard.press("Test as one")
    run_here(own_run, [needed_job(own_run)])
    assert "the bill: bill_length_mm and bill_depth_mm, tested as one" in dashboard.run().text
    first = views.as_json(Subject(own_run, False))["needed"]["columns"][0]
    assert [first["column"], *first["tested_with"], first["group"]] == [*bill, "needed"]
    assert "the bill" not in dashboard.press("Remove").text


@pytest.mark.filterwarnings("ignore:In the ranking")
def test_a_ranking_of_your_own_joins_the_chart_and_retraining(own_run):
    scores = {"expert": {"year": 3, "Bill length mm": 2, "beak": 1}}
    rankings.add_rankings(own_run, rankings.checked_rankings(scores, own_run.spec.columns))
    answer = views.importances(subject := Subject(own_run))
    assert len(answer.figure().data) == 7
    assert "'beak'" in answer.cautions[0]
    run_here(own_run, [retraining_job(own_run)])
    curves = views.retraining(subject).download().set_index("k")
    assert curves.loc[1, "expert"] < 0.5 < curves.loc[1, "consensus"]


def test_a_file_of_ranks_is_read_in_either_order():
    ranks = pd.DataFrame({"Rank": [2, 1], "feature": ["a", "b"]})
    assert read_ranking(ranks).to_dict() == {"a": 1, "b": 2}
    assert read_ranking(ranks.rename(columns={"Rank": "score"})).to_dict() == {"a": 2, "b": 1}
    with pytest.raises(TabNetLensError, match="two columns"):
        read_ranking(ranks.assign(more=1))
