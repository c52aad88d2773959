"""Effects, Errors and Decide on real runs: what they say, against their downloads and the table."""

import json
import re
from contextlib import suppress
from html import unescape

import numpy as np
import pandas as pd
import pytest

from tabnet_core.analysis.run import Analysis
from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.views import DoesNotApply, Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import decide, effects, errors
from tabnet_core.features.decide import views as decide_views
from tabnet_core.features.errors import views
from tabnet_core.features.export import report_html
from tabnet_core.features.summary import views as summary
from tabnet_core.runs.execute import run_here
from tests.conftest import store_at
from tests.dashboard import Dashboard

ROWS = 1500
SECRET = 987_654.25
NUMBER = r"(−?[\d,]*\d(?:\.\d+)?%?)"


def finished(run):
    stages = effects.measure_effects, errors.find_errors, decide.score_rows
    run_here(run, jobs := [run.job(stage) for stage in stages])
    assert [job.status.message for job in jobs if not job.status.done] == []
    return Subject(run)


def told(subject):
    """All that the report's three chapters and the command line say, without rows."""
    subject, texts = Subject(subject.run, include_rows=False), []
    for feature in (effects.FEATURE, errors.FEATURE, decide.FEATURE):
        texts.append(json.dumps(feature.as_json(subject), allow_nan=False, ensure_ascii=False))
        for view in (view for view in feature.views if view.is_ready(subject.run)):
            with suppress(DoesNotApply):
                for found in (view(subject, **options) for options in view.each(subject)):
                    texts += [found.title, found.sentence, found.basis, *found.points, *found.notes]
                    texts += [found.figure().to_json()] if found.figure else []
                    texts += [found.table().to_csv()] if found.table else []
    return " ".join(texts)


def shops(rows, seed):
    """Sales are noisy in one shop."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "size": rng.uniform(20, 90, rows).round(1),
            "shop": rng.choice(["north", "south", "east", "west"], rows),
            "stock": rng.normal(size=rows),
            "region": rng.choice(["coast", "hills"], rows),
        }
    )
    noise = np.where(table.shop == "east", 12, 2) * rng.normal(size=rows)
    return table.assign(y=table["size"] + 25 * (table.shop == "north") + noise - 50)


@pytest.fixture(scope="module")
def module_store(tmp_path_factory):
    return store_at(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def steady(module_store, make_run):
    return finished(
        make_run(module_store, shops(ROWS, 3), tabnet={"n_members": 2, "max_epochs": 20})
    )


@pytest.fixture(scope="module")
def timed(module_store, make_run):
    """The last rows are noisier, and one column drifts. One row holds values of its own."""
    table, age = shops(ROWS, 1), np.linspace(0, 1, ROWS)
    table.insert(0, "day", pd.date_range("2020", periods=ROWS, freq="13h"))
    table["stock"] += 4 * age
    table["y"] += 4 * (age > 0.85) * np.random.default_rng(0).normal(size=ROWS)
    table.loc[ROWS - 1, ["stock", "shop"]] = SECRET, "lone shop"
    columns, split = ("day", "size", "shop", "stock"), SplitRule("time", "day")
    return finished(make_run(module_store, table, columns=columns, split=split))


@pytest.fixture(scope="module")
def churn(module_store, make_run):
    """Real rows, of which the last 300 are open cases, under a budget."""
    columns = ["tenure", "contract", "internet_service", "monthly_charges", "churn"]
    table = SAMPLES["churn"].load()[columns].head(3300)
    subject = finished(make_run(module_store, table.assign(churn=table.churn[:3000].astype("str"))))
    decide.decide_on(subject, budget=20)
    return subject


def assert_quoted(text, value):
    """`text` is `value`, rounded to the digits shown."""
    digits = text.replace(",", "").replace("−", "-").removesuffix("%")
    value *= 100 if text.endswith("%") else 1
    assert float(digits) == pytest.approx(value, abs=0.51 / 10 ** len(digits.partition(".")[2]))


def rows_where(cells, band):
    low, high = (re.search(f"{word} {NUMBER}", band) for word in ("over", "up to"))
    if not (low or high):
        return cells.astype(str) == band
    return (cells > float(low[1]) if low else True) & (cells <= float(high[1]) if high else True)


@pytest.mark.parametrize("name", ["churn", "steady", "timed"])
def test_every_number_in_an_effects_sentence_is_in_the_download_or_the_table(request, name):
    subject = request.getfixturevalue(name)
    table, curves = subject.table.dropna(), effects.effects_table(subject)
    y, scale = (table.churn == "Yes", 100) if name == "churn" else (table.y, 1)
    points = effects.main_effects(subject, list(table), 9).points
    held = [point for point in points if point.startswith("With the other")]
    sentences = {re.search(r"(?:as|where) (\w+) (?:goes|is)", point)[1]: point for point in held}
    assert {"contract", "tenure"} <= set(sentences) or set(sentences) == {"size", "shop"}
    for column, sentence in sentences.items():
        curve = curves[curves["column"] == column].set_index("value")["effect"] * scale
        claim, actual = sentence.split(". In the table, ")
        legs = re.findall(rf"(rises|falls) by {NUMBER}.*? from {NUMBER} to {NUMBER}", claim)
        for verb, size, start, end in legs:
            change = curve[float(end)] - curve[float(start)]
            assert_quoted(size, change if verb == "rises" else -change)
        if legs:
            pattern = rf"is {NUMBER} where {column} is (.+), and {NUMBER} where it is (.+)\."
            first, band, second, other = re.search(pattern, actual).groups()
        else:
            pattern = (
                rf"is {NUMBER}(?: points?)? higher where {column} is (.+) than where it is (.+)"
            )
            size, band, other = re.search(pattern, claim).groups()
            assert_quoted(size, curve[band] - curve[other])
            first, second = re.findall(NUMBER, actual)
        assert_quoted(first, y[rows_where(table[column], band)].mean())
        assert_quoted(second, y[rows_where(table[column], other)].mean())


@pytest.mark.parametrize("name", ["churn", "steady", "timed"])
def test_errors_sentences_are_those_of_the_download_and_of_predictions(request, name):
    """For churn, both follow the stored threshold."""
    subject = request.getfixturevalue(name)
    run, problem, target = Analysis(subject.run), subject.problem, subject.run.spec.target
    test = run.predict(subject.table.iloc[problem.source_rows[problem.split.test]])
    if rule := subject.target.threshold:  # On a file, a budget would take its likeliest rows.
        test["prediction"] = np.where(test["probability_Yes"] >= rule.value, "Yes", "No")
    listed = views.segment(subject).download()
    inside = test.index.isin(listed.index)
    wrong = (
        test.prediction != test[target] if name == "churn" else abs(test.prediction - test[target])
    )
    where, figures = run.answers["errors"].split(": it ")
    assert where.endswith(run.segments.rule[0])
    assert name == "churn" or where.endswith("shop is east")
    expected = wrong[inside].mean(), len(listed), wrong[~inside].mean()
    for text, value in zip(re.findall(NUMBER, figures), expected, strict=True):
        assert_quoted(text, value)
    expected = len(listed), inside.mean(), wrong[inside].sum() / wrong.sum()
    for text, value in zip(
        re.findall(NUMBER, views.segment(subject).sentence), expected, strict=False
    ):
        assert_quoted(text, value)
    assert listed.prediction.tolist() == pytest.approx(
        test.prediction[listed.index].tolist(), abs=1e-3
    )

    column = "contract" if name == "churn" else "shop"
    pattern = rf"is {NUMBER} where {column} is (.+), against {NUMBER} where it is (.+)\."
    high, higher, low, lower = re.search(pattern, views.groups(subject, column).sentence).groups()
    assert_quoted(high, wrong[test[column] == higher].mean())
    assert_quoted(low, wrong[test[column] == lower].mean())


def test_a_budget_lists_the_likeliest_open_cases_as_predictions_do(churn):
    run = Analysis(churn.run)
    listed, scored = run.decide(), run.predict(churn.table[3000:])
    assert sorted(listed["row"]) == sorted(scored.index[scored["act"]])
    assert set(scored.nlargest(20, "probability_Yes", keep="all").index) >= set(listed["row"])
    rows, out_of, about, at_random = map(float, re.findall(NUMBER, run.answers["decision"])[:4])
    assert (rows, out_of) == (len(listed), len(scored)) == (20, 300)
    assert about == pytest.approx(listed["probability_Yes"].sum(), abs=2.5)
    assert at_random == pytest.approx(20 * scored["probability_Yes"].mean(), abs=1)


def test_far_rows_are_counted_as_listed_and_none_was_trained_on(steady):
    listed = Analysis(steady.run).decide()
    assert decide.read_decision(steady).sentence.startswith(
        f"In {len(listed)} of 450 held-out rows"
    )
    assert "training" not in set(listed["part"])


def assert_all_quoted(sentence, *values):
    for text, value in zip(re.findall(NUMBER, sentence), values, strict=True):
        assert_quoted(text, value)


@pytest.mark.parametrize("name", ["churn", "steady", "timed"])
def test_summary_and_the_report_say_nothing_but_what_is_checked_here(request, name):
    subject = request.getfixturevalue(name)
    said = Analysis(subject.run).answers
    cover, _, rest = unescape(report_html(subject.run)).partition("</section>")
    assert [sentence for sentence in said.values() if sentence not in rest] == []
    assert summary.weakness(subject).sentence == said["errors"]
    assert summary.action(subject).sentence == said.get(
        "decision", decide.read_decision(subject).sentence
    )
    assert all(view(subject).sentence in cover for view in (summary.weakness, summary.action))


def test_the_thresholds_figures_are_those_of_predictions(churn):
    test = Analysis(churn.run).predict(churn.table.iloc[churn.problem.split.test])
    shown, left = decide_views.figures(churn), test["churn"] == "Yes"
    picked = test["probability_Yes"] >= churn.target.threshold.value
    assert_all_quoted(shown.sentence, len(test), picked.sum(), (picked & left).sum(), left.sum())
    shares = left[picked].mean(), picked[left].mean(), left[picked].mean() / left.mean()
    for text, share in zip(shown.table().iloc[:, 0], shares, strict=True):
        assert_quoted(re.match(NUMBER, text)[0], share)


def test_the_sentences_on_time_are_those_of_predictions_and_the_table(timed):
    scored, split = Analysis(timed.run).predict(timed.table), timed.problem.split
    misses = (scored["prediction"] - scored["y"]).abs()
    expected = misses[split.valid].mean(), misses[split.test].mean()
    assert_all_quoted(views.over_time(timed).sentence, *expected)
    band, shares = views.drift(timed, "stock").points[0].split(" in ", 1)
    inside = rows_where(timed.table["stock"], band.replace("−", "-"))
    assert_all_quoted(shares, inside[split.train].mean(), inside[split.test].mean())


def test_time_is_told_and_no_single_rows_cell(timed):
    grows, drifted = errors.error_cautions(timed)
    assert "grows" in grows and "stock" in drifted and "size" not in drifted
    assert {grows, drifted} < set(summary.cautions(timed).points)
    text = told(timed)
    assert {"column": "region"} in views.groups.each(timed)
    assert "lone shop" not in text and "987654" not in text and "987,654" not in text


def test_plots(timed, finished_run):
    plot = Analysis(timed.run).plot
    overlaid = plot.effects("size", xgboost=True, actual=True)
    assert {"TabNet", "XGBoost", "Actual, in the table"} < {trace.name for trace in overlaid.data}
    assert plot.effects("day", part="weekday").data and plot.drift("stock").data
    assert Analysis(finished_run).plot.comparison_slices("island", "accuracy").data
    for draw in (lambda: plot.effects("z"), lambda: plot.errors_by_group(figure="z")):
        with pytest.raises(TabNetLensError, match="Choose from"):
            draw()


@pytest.mark.parametrize(
    ("change", "holds", "words"),
    [
        (lambda new: new, True, "still holds on these 400 rows: R² is"),
        (lambda new: new.drop(columns="y"), True, "should still hold"),
        (lambda new: new.assign(y=100 * new.y), False, "no longer holds"),
        (lambda new: new.assign(y=new.y + 5), False, "too low on average"),
        (lambda new: new.drop(columns="y").assign(size=100 * new["size"]), False, "another unit"),
        (lambda new: new.drop(columns="y").assign(size=new["size"][:200]), False, "size has lost"),
        (lambda new: new.drop(columns="y").replace("west", "online"), False, "shop has new levels"),
        (lambda new: new.drop(columns="y").query("size > 50"), False, "size has moved"),
    ],
)
def test_the_model_still_holds_on_a_fresh_sample_and_on_no_changed_one(
    steady, change, holds, words
):
    check = errors.check_rows(steady, change(shops(400, 2)))
    assert (check.holds, words in str(check)) == (holds, True), check
    json.dumps(check.figures, allow_nan=False)


def test_rows_that_cannot_tell_the_model_from_guessing_do_not_confirm_it(store, make_run):
    table = shops(3000, 2)
    table["y"] += np.random.default_rng(0).normal(0, 45, 3000)
    weak = finished(make_run(store, table[:1500], tabnet={"n_members": 2, "max_epochs": 20}))
    assert "still holds on these 1,500 rows" in str(errors.check_rows(weak, table[1500:]))
    checks = [errors.check_rows(weak, table[start:][:30]) for start in range(1500, 1800, 30)]
    unclear = [check for check in checks if check.holds and check.figures["score"]["low"] <= 0]
    assert unclear == [check for check in checks if "may still hold" in str(check)] != []


def test_the_words_that_push_each_way_are_named_and_noise_has_none(store, make_run):
    rng, filler = np.random.default_rng(0), [f"{a}{b}ing" for a in "bcdfghlm" for b in "aeiou"]
    is_angry = rng.random(700) < 0.3
    cues = np.where(is_angry ^ (rng.random(700) < 0.1), "refund", "thanks")
    texts = [[" ".join(rng.choice(filler, 9)) for _ in cues] for _ in range(2)]
    table = pd.DataFrame({"note": texts[0], "message": texts[1] + (" " + cues.astype(object))})
    subject = finished(make_run(store, table.assign(left=np.where(is_angry, "yes", "no"))))
    first = effects.FEATURE.views[0]
    assert re.match(
        r"In message, .* yes is pushed up most by “refund”.* down most by “thanks”",
        first(subject).sentence,
    )
    assert first(subject, "note").sentence.startswith("No common word of note")
    assert "refund" in told(subject)


def test_every_section_of_the_pages(timed, churn, tmp_path, monkeypatch):
    monkeypatch.setenv("TABNET_LENS_HOME", str(timed.run.home))
    dashboard = Dashboard(tmp_path, monkeypatch)
    for page, query, words in [
        ("effects", {"actual": "true", "xgboost": "true"}, "as size goes from"),
        ("effects", {"column": "day", "part": "month", "section": "Figures"}, "the month of day"),
        ("effects", {"column": "shop", "section": "Pairs that interact"}, "columns"),
        ("errors", {"section": "Inside a segment"}, "does worst where shop is east"),
        ("errors", {"section": "By group", "by": "region"}, "does not clearly differ by region"),
        ("errors", {}, "The error grows over time"),
        ("decide", {"side": "below"}, "far below the range"),
    ]:
        assert words in dashboard.open(page, run=timed.run.id, **query).text
    assert "follow the run's decision" in dashboard.open("errors", run=churn.run.id).text


def test_a_model_of_no_use_states_no_finding(store, make_run, tmp_path, monkeypatch):
    table = pd.DataFrame(
        {
            "flag": pd.array([None, True] + [False, True] * 4, "boolean"),
            "empty": np.nan,
            "date": [pd.NaT, *pd.date_range("2020", periods=9, tz="UTC")],
            "group": list("aabbccddee"),
            "y": ["p", "q"] * 5,
        }
    )
    subject = finished(make_run(store, table, split=SplitRule("group", "group")))
    assert not re.search("rises|falls|higher|does worst", told(subject))
    dashboard = Dashboard(tmp_path, monkeypatch)
    for page in ("effects", "errors", "decide"):
        dashboard.open(page, run=subject.run.id)
        assert "Do not rely" in dashboard.app.error[0].value
        assert not re.search("####|reasons", dashboard.text)
