"""Masks and One row on stored runs, against the estimator's answers and their own downloads."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from sklearn.metrics import accuracy_score, r2_score

from tabnet_core import load_model
from tabnet_core.data.target import Threshold
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import masks, one_row
from tabnet_core.features.masks.selection import select_masks
from tabnet_core.features.one_row.compute import Aim, ExplainedRow, suggest, usual_aim
from tabnet_core.measures.conditions import Within
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:1 of 300 rows")


def houses():
    """Every type of column, and a first row without a target."""
    rng, rows = np.random.default_rng(0), 300
    table = pd.DataFrame(
        {
            "area": rng.normal(size=rows),
            "noise": np.where(np.arange(rows) % 7, rng.normal(size=rows), np.nan),
            "garden": rng.random(rows) < 0.5,
            "city": rng.choice(["Oslo", "北京"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(rows), "D"),
            "listed": pd.to_timedelta(rng.permutation(rows), "h"),
            "same": 1,
            "secret": rng.normal(size=rows),
        }
    )
    price = 300_000 + 50_000 * table["area"] + 20_000 * table["garden"]
    price += 15_000 * (table["city"] == "Oslo") + 3_000 * rng.normal(size=rows)
    return table.assign(price=price.mask(table.index == 0))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, make_run):
    def train(table, **spec):
        run = make_run(Store(tmp_path_factory.mktemp("run")), table, **spec)
        run_here(run, [run.job("faithfulness")])
        return Subject(run)

    return train


@pytest.fixture(scope="module")
def prices(trained):
    types = {"area": {"kind": "number", "unit": "ha"}}
    types["garden"] = {"kind": "boolean", "words": ["no", "yes"]}
    tabnet = {"n_members": 2, "max_epochs": 20}
    return trained(
        houses(),
        exclude=("secret",),
        tabnet=tabnet,
        reading={"types": types, "format": {}, "fixes": []},
    )


@pytest.fixture(scope="module")
def paper(trained):
    return trained(houses(), tabnet={"preset": "paper", "max_epochs": 3, "mask_type": "entmax"})


@pytest.fixture(scope="module")
def penguins(trained):
    return trained(None)


@pytest.fixture(params=["penguins", "prices", "paper"])
def subject(request):
    return request.getfixturevalue(request.param)


def estimator(subject):
    return load_model(subject.run.model_path("tabnet"))


def predict(subject, X):
    model, X = estimator(subject), X[list(subject.run.spec.columns)]
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]


def part(subject, name):
    return subject.table.iloc[subject.problem.source_rows[getattr(subject.problem.split, name)]]


def numbers(text):
    found = re.findall(r"(?<![\w.])[−+]?\d[\d,]*(?:\.\d+)?", text)
    return [float(each.replace(",", "").replace("−", "-")) for each in found]


def test_stored_steps_are_those_that_explain_gives(subject):
    steps = select_masks(subject).steps
    X = subject.table[list(subject.run.spec.columns)].iloc[steps.table_rows]
    expected, seen = estimator(subject).explain(X), X.columns.get_indexer(steps.names)
    assert sorted(steps.table_rows) == subject.problem.source_rows.tolist()
    np.testing.assert_allclose(steps.masks, expected.masks[..., seen], atol=1e-4)
    np.testing.assert_allclose(steps.aggregate, expected.aggregate[steps.names], atol=1e-4)
    np.testing.assert_allclose(steps.outputs, predict(subject, X), rtol=1e-4, atol=1e-5)


def test_every_view_draws(subject):
    for view in (*masks.FEATURE.views, *one_row.FEATURE.views):
        if view.plot == "paths" and not subject.model().is_stepwise:
            with pytest.raises(DoesNotApply, match="form no paths"):
                view(subject)
        else:
            assert view(subject).figure().data
    assert "Aggregate" in masks.views.masks(subject, member=0).figure().layout.annotations[-1].text
    with pytest.raises(TabNetLensError, match="does not exist"):
        one_row.views.path(subject, 344)


def test_an_old_run_shows_its_steps_and_a_rows_chart_ends_at_its_prediction(saved_run):
    subject = Subject(saved_run)
    answer = masks.views.masks(subject)
    assert len(answer.figure().data) == 2 * (len(select_masks(subject).masks) + 1)
    assert "A step typically keeps" in answer.basis
    assert len(masks.views.faithfulness(subject).figure().data) == 3
    row = ExplainedRow.of(subject, 3)
    bars = next(one_row.views.path(subject, row).figure().select_traces({"type": "waterfall"}))
    expected = predict(subject, subject.table.iloc[[3]])[0, row.output]
    assert bars.base + sum(bars.x) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["penguins", "prices"])
def test_the_numbers_in_the_sentences_are_those_of_the_download(request, name):
    subject = request.getfixturevalue(name)
    answer = masks.views.masks(subject)
    table = answer.download().set_index("row")
    opens, so_far = table.filter(like=" opens"), table.filter(like=" after step")
    first, second = opens.iloc[0, 0], opens.iloc[:, 1].value_counts(normalize=True)
    assert f"opens {first} first" in answer.sentence and (opens.iloc[:, 0] == first).all()
    assert all(name in answer.sentence for name in second.index[0].split("; "))
    assert second.iloc[0] == 1 or abs(numbers(answer.sentence)[-1] - 100 * second.iloc[0]) <= 0.5
    test = table.index[table["part"] == "Test"]
    truth = subject.table[subject.target.name][test]
    if name == "prices":
        scores = [r2_score(truth, so_far.loc[test, step]) for step in so_far]
        assert [numbers(point)[-1] for point in answer.points] == pytest.approx(scores, abs=6e-4)
        moved = (so_far.iloc[:, -1] - so_far.iloc[:, -2]).abs().mean()
        assert numbers(answer.points[-1])[-2] == pytest.approx(moved, rel=6e-3)
    else:
        score = accuracy_score(truth, estimator(subject).predict(subject.table.iloc[test, :-1]))
        assert numbers(answer.points[-1])[-1] == pytest.approx(score, abs=6e-4)
    for branch in select_masks(subject).stored.paths[1:]:
        rows = table["path"].str.startswith(branch.key)
        assert branch.share == pytest.approx(rows.mean())
        opened = opens[rows].iloc[:, len(branch.key)].value_counts(normalize=True)
        assert branch.agreement == pytest.approx(opened.iloc[0])
        mean = so_far[rows].iloc[:, len(branch.key) - 1].mean()
        assert branch.before[subject.target.sought] == pytest.approx(mean, rel=1e-4)


def test_a_rows_path_is_its_line_of_that_download_and_ends_at_the_headline(prices):
    line = masks.views.masks(prices).download().set_index("row").loc[7]
    answer, expected = one_row.views.path(prices, 7), predict(prices, prices.table.iloc[[7]]).item()
    own = answer.download().iloc[1:]
    assert own.iloc[:, -1].tolist() == pytest.approx(line.filter(like="after").tolist(), rel=1e-5)
    opened = [set(names.split("; ")) for names in line.filter(like=" opens")]
    assert [set(names.split("; ")) for names in own["columns"]] == opened
    bars = next(answer.figure().select_traces({"type": "waterfall"}))
    ends = [bars.base + sum(bars.x), numbers(answer.sentence)[1], numbers(answer.basis)[-1]]
    assert ends == pytest.approx([expected] * 3, abs=1)
    assert f"Step 1 finds area = {prices.table['area'][7]:.5g} ha".replace("-", "−") in answer.basis
    base, effects = ExplainedRow.of(prices, 7).shap
    assert base + effects.sum() == pytest.approx(expected, rel=1e-4)


def test_a_report_without_rows_has_no_cell_and_no_row_number(prices):
    figure = masks.views.masks(Subject(prices.run, include_rows=False)).figure()
    assert all(trace.text is None for trace in figure.data[::2])
    assert list(figure.data[0].x) == [str(place) for place in range(240)]


def test_a_model_of_noise_states_no_finding_and_a_limited_one_its_cost(trained):
    table = houses().assign(price=np.random.default_rng(1).normal(size=300))
    noise = trained(table, tabnet={"n_members": 1, "max_epochs": 2, "max_columns": 1})
    assert noise.warning
    for view in (*masks.FEATURE.views, one_row.views.path):
        answer = view(noise)
        assert not (answer.sentence or answer.points) and "finds" not in answer.basis
    model, test = noise.model(), noise.problem.split.test
    scores = [
        r2_score(noise.problem.y[test], outputs(noise.problem.codes[test]))
        for outputs in (model.outputs, model.ensemble_outputs)
    ]
    assert numbers(masks.limit_cost(noise)) == pytest.approx([1, *scores], abs=6e-4)


def test_unused_columns_are_named_with_the_reason(prices):
    note = masks.unused_note(prices)
    assert "'secret' (excluded in the settings)" in note and "'same' (constant in" in note
    assert "area" not in note and not masks.unused_note(prices, "area")


def test_notable_rows_are_test_rows_and_follow_the_runs_threshold(prices, penguins):
    test = part(prices, "test")
    worst = (test["price"] - predict(prices, test)[:, 0]).abs().idxmax()
    assert masks.notable_rows(prices)["Most wrong"][0] == worst
    assert masks.notable_rows(prices)["Least sure"][0] in test.index
    test = part(penguins, "test")
    gentoo = pd.Series(predict(penguins, test)[:, 2], test.index).sort_values()
    assert masks.notable_rows(penguins)["Least sure"][0] != gentoo.index[-15]
    rule = Threshold(2, float(gentoo.iloc[-15]) - 1e-9)
    decided = SimpleNamespace(run=penguins.run, target=penguins.target.with_threshold(rule))
    assert masks.notable_rows(decided)["Least sure"][0] == gentoo.index[-15]


def test_a_segment_is_the_test_rows_that_meet_it(penguins):
    test = part(penguins, "test")
    selection = select_masks(penguins).with_segment([Within("body_mass_g", 4500)])
    inside = selection.take(selection.in_segment)
    assert sorted(inside.table_rows) == sorted(test.index[test["body_mass_g"] >= 4500])
    assert f"{len(inside)} of the {len(test)} test rows." in masks.views.segment_basis(selection)


def test_the_arithmetic_of_the_papers_steps_adds_up(paper):
    row, prior = ExplainedRow.of(paper, 4), 1
    for step in range(len(row.masks)):
        table = row.arithmetic(step).sort_index()
        products = table["Prior"] * table["Score"]

        def mask(threshold, products=products):
            return (np.maximum(products - threshold, 0) / 2) ** 2

        threshold = brentq(lambda t: mask(t).sum() - 1, products.max() - 3, products.max())
        np.testing.assert_allclose(table["Threshold"], threshold, atol=1e-4)
        np.testing.assert_allclose(table["Mask"], mask(threshold), atol=1e-4)
        np.testing.assert_allclose(table["Prior"], prior, rtol=1e-5)
        prior = table["Next prior"]


def test_a_step_scores_only_what_is_unopened(prices):
    row = ExplainedRow.of(prices, 4)
    first, second = row.arithmetic(0), row.arithmetic(1)
    assert first["Score"].idxmax() == first.index[0] == "area"
    assert second.loc["area", "Prior"] == second.loc["area", "Mask"] == 0
    assert second["Score"].idxmax() == second.index[0]


def test_an_edit_gives_what_the_edited_table_would(prices):
    edits = {"area": 1.5, "noise": None, "garden": "yes", "sold": "2020-03-01", "listed": 7200}
    cells = {"noise": np.nan, "sold": pd.Timestamp("2020-03-01"), "listed": pd.Timedelta("2h")}
    row = ExplainedRow.of(prices, 0).edited(edits)
    X = prices.table.iloc[[0]].assign(**edits | cells)
    assert row.outputs == pytest.approx(predict(prices, X)[0])
    assert (row.text("garden"), row.text("listed")) == ("yes", "2 h")
    assert "no true value" in one_row.views.row_headline(row.unedited)
    far = row.unedited.edited({"area": 50})
    assert "area" in one_row.views.path(prices, far).cautions[0] and far.range is None
    assert not one_row.views.path(prices, row).cautions


@pytest.mark.parametrize(
    "edits", [{"area": "wide"}, {"area": np.inf}, {"city": "Rome"}, {"sold": "soon"}, {"nope": 1}]
)
def test_an_impossible_edit_is_refused_by_name(prices, edits):
    with pytest.raises(TabNetLensError, match=next(iter(edits))):
        ExplainedRow.of(prices, 1).edited(edits)


def test_a_sweep_passes_through_the_rows_own_prediction(prices):
    row = ExplainedRow.of(prices, 7)
    for name in ("area", "garden", "city", "sold", "listed", "same"):
        assert dict(row.sweep(name).items())[row.cells[name]] == pytest.approx(row.outputs[0])
        assert one_row.views.what_if(prices, row, name).figure().data
    assert "does not use same" in one_row.views.what_if(prices, row, "same").sentence


@pytest.mark.parametrize(
    ("predictions", "words"),
    [
        ([9, 7, 5], "from 1 ha to 3 ha, the predicted price falls from 9 to 5."),
        ([5, 7, 9], "rises from 5 to 9."),
        ([8, 5, 9], "is 3 ha (9), and lowest at 2 ha (5)."),
        ([9, 5, 9], "is 1 ha, among others (9), and lowest"),
        ([5, 5, 5], "stays at 5 whatever area is."),
    ],
)
def test_a_sweep_is_told_in_its_own_direction(prices, predictions, words):
    swept = pd.Series(predictions, [1, 2, 3], name="area")
    assert words in one_row.views.sweep_answer(ExplainedRow.of(prices, 7), swept)


def test_a_suggestion_gives_what_it_promises_or_there_is_none(prices):
    row = ExplainedRow.of(prices, 7)
    upward = row.outputs[0] < 320_000
    aim = Aim(value=row.outputs[0] + (60_000 if upward else -60_000), upward=upward)
    edits, outputs = suggest(row, aim, [])[0]
    assert list(edits) == ["area"] and edits["area"] in prices.table["area"].tolist()
    assert aim.is_met(row.edited(edits)) and row.edited(edits).outputs == pytest.approx(outputs)
    assert not suggest(row, aim, ["area"])


def test_a_probability_is_not_called_a_prediction_and_a_flip_explains_the_new_class(penguins):
    row = ExplainedRow.of(penguins, 0)
    for aim, words in (
        (Aim(2, probability=0.25), "raises the probability of species = Gentoo to 25% or more."),
        (Aim(2), "makes TabNet predict species = Gentoo."),
    ):
        edits = suggest(row, aim, [])[0][0]
        assert one_row.views.changes_answer(row, aim, [edits], 0).endswith(words)
    assert "probability of species = Gentoo" in one_row.views.shap_answer(row.edited(edits))


def test_the_first_aim_is_near_however_long_the_tail():
    cars = np.random.default_rng(0).lognormal(13, 1, 4000)
    assert 250_000 < usual_aim(501_632, cars) < 450_000
    assert usual_aim(5.0, np.full(9, 5.0)) != 5


def test_the_lessons_tree_is_scored_as_it_is_drawn(penguins):
    sentence, trees = masks.tree_beside_steps(penguins, 1)
    train, test = part(penguins, "train"), part(penguins, "test")
    name, limit = masks.tree_beside_steps(penguins, 2)[1]["A decision tree"][1].rule.split(" ≤ ")
    assert [box.names for box in trees["A decision tree"]] == [[name]]
    answers = train.groupby(train[name] <= float(limit))["species"].agg(lambda s: s.mode()[0])
    right = (test[name] <= float(limit)).map(answers) == test["species"]
    assert numbers(sentence)[1] == pytest.approx(right.mean(), abs=0.02)
