"""Every number that Summary, Train and the comparison state, worked out again from downloads."""

import io
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tabnet_core.analysis.run import Analysis
from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.views import Subject
from tabnet_core.features.comparison import views as comparison
from tabnet_core.features.effects.views import effect
from tabnet_core.features.export import report_html
from tabnet_core.features.summary import views as summary
from tabnet_core.features.train import views as train
from tabnet_core.runs.archive import unpack_run
from tabnet_core.runs.execute import run_here

FIXTURES = Path(__file__).parents[2] / "fixtures" / "runs-v2"
NUMBER = re.compile(r"(?<![\w.])(−|-)?(\d[\d,]*)(?:\.(\d+))?(%?)(?![\w,]\d)")


def assert_quotes(sentence, *values, digits=None):
    """The sentence holds exactly these numbers, in order, as far as it prints them."""
    found = NUMBER.findall(re.sub(r"\(95% interval.*?\)", "", sentence))
    assert len(found) == len(values), sentence
    for (minus, whole, decimals, is_share), value in zip(found, values, strict=True):
        said = float(f"{'-' if minus else ''}{whole.replace(',', '')}.{decimals}")
        value = 100 * value if is_share else value
        slack = max(0.501 * 10 ** -len(decimals), abs(value) * 5 * 10.0 ** -(digits or 9))
        assert said == pytest.approx(value, abs=slack), sentence


def generated(name):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"])
    return X.assign(price=5000 + 900 * (name == "linear") * X["a"] + rng.normal(0, 300, 200))


@pytest.fixture(params=["penguins", "classes", "regression", "churn", "linear", "noise"])
def run(request, store, make_run):
    name = request.param
    if name == "penguins":
        return request.getfixturevalue("finished_run")
    if name in ("classes", "regression"):
        saved = unpack_run((FIXTURES / f"{name}.tabnet-run").read_bytes(), store)
        for stage in ("cross_validation", "more_models"):
            for folder in saved.folder.glob(f"stages/{stage}*"):
                shutil.rmtree(folder)
        return saved
    table = SAMPLES["churn"].load().iloc[:900, 1:] if name == "churn" else generated(name)
    made = make_run(store, table, auto_folds=name == "linear")
    run_here(made, [made.job("comparison")])
    return made


def download(answer):
    return pd.read_csv(io.BytesIO(csv_bytes(answer.download())), dtype={"actual": str})


def score(rows, model, metric):
    """The mean over folds."""

    def of_fold(fold):
        if metric in ("r2", "mae"):
            actual = fold["actual"].astype(float)
            errors = fold[model] - actual
            r2 = 1 - (errors**2).mean() / actual.var(ddof=0)
            return r2 if metric == "r2" else errors.abs().mean()
        own = fold.filter(like=f"{model} ").rename(columns=lambda name: name.partition(" ")[2])
        if metric == "accuracy":
            return (own.idxmax(axis=1) == fold["actual"]).mean()
        member = fold["actual"] == own.columns[-1]
        return (own.iloc[:, -1].rank()[member].mean() - (member.sum() + 1) / 2) / (~member).sum()

    return np.mean([of_fold(fold) for _, fold in rows.groupby("fold")])


def test_what_we_say_is_what_the_downloads_give(run):
    subject, analysis = Subject(run), Analysis(run)
    rows, metric = download(comparison.held_out(subject)), analysis.comparison.metric
    board = download(comparison.scores(subject)).set_index("model")
    ours, theirs = (score(rows, model, metric) for model in ("tabnet", "xgboost"))
    guess, test = board.loc["baseline", metric], rows[rows["fold"] == 1]
    assert board.loc[["tabnet", "xgboost"], metric].tolist() == pytest.approx([ours, theirs], 1e-4)

    headline, is_useful = summary.verdict(subject), subject.trust.is_useful
    assert headline.sentence == analysis.answers["training"]
    assert run.spec.target in headline.sentence
    assert is_useful == (ours > guess + 0.1)
    said = {"r2": (ours, ours), "auc": (ours, ours, guess), "accuracy": (ours, guess)}[metric]
    assert_quotes(headline.sentence, *(said if is_useful else (ours, len(rows), 0)))
    folds = rows["fold"].nunique()
    assert_quotes(headline.basis, *[folds] * (folds > 1), len(rows))

    quality = summary.quality(subject).sentence
    misses = (score(rows, "tabnet", "mae"), board.loc["baseline", "mae"]) if metric == "r2" else ()
    better = [board.loc[name, metric] for name in ("linear", "forest")] if "both" in quality else []
    better = [max(better)] if better else []
    assert_quotes(quality, *misses * is_useful, theirs, ours, *better, digits=3)

    verdict, seconds = analysis.answers["comparison"], analysis.comparison.costs["fit_seconds"]
    if ours != theirs and "under" not in verdict and "Neither" not in verdict:
        assert re.search("TabNet|XGBoost", verdict)[0] == ("XGBoost", "TabNet")[int(ours > theirs)]
        pair = seconds[["tabnet", "xgboost"]]
        assert_quotes(verdict, abs(ours - theirs), *[pair.max() / pair.min()] * ("×" in verdict))

    used = re.sub(r"\S+\.(csv|xlsx)", "", train.what_it_used(run)).partition(". ")[0]
    assert_quotes(used, len(run.spec.columns), len(analysis.table), run.spec.seed)
    report = unescape(report_html(run))
    said = [told for key, told in analysis.answers.items() if key != "comparison_notes"]
    assert [told for told in (headline.sentence, quality, *said) if told not in report] == []
    if metric == "r2":
        check_numbers(subject, analysis, test)
    else:
        check_classes(subject, test)


def check_numbers(subject, analysis, test):
    actual = test["actual"].astype(float)
    within = [
        (test[model] - actual).abs().sort_values().iloc[int(np.ceil(share * len(test))) - 1]
        for model in ("tabnet", "xgboost")
        for share in (0.5, 0.9)
    ]
    assert_quotes(comparison.predicted(subject).sentence, len(test), *within, digits=3)
    model, table = analysis.model, analysis.table.iloc[test["row"]]
    low, high = model.predict_interval(table[model.feature_names_in_]).T
    held = actual.between(low, high).mean()
    assert_quotes(train.ranges(subject).sentence.partition(", but")[0], 0.9, held, len(test))


def check_classes(subject, test):
    label = subject.target.labels[subject.target.sought]
    member, said = test["actual"] == label, comparison.flagged(subject, threshold=0.3).sentence
    flags = [test[f"{model} {label}"] >= 0.3 for model in ("tabnet", "xgboost")]
    rates = [rate for f in flags if f.any() for rate in (f[member].mean(), member[f].mean())]
    assert said.startswith(f"The class {label} has")
    assert_quotes(said.partition(" has ")[2], member.sum(), 0.3, *rates)

    own = test.filter(like="tabnet ").rename(columns=lambda name: name.partition(" ")[2])
    if own.shape[1] == 2:
        rarer = subject.table[subject.run.spec.target].astype(str).value_counts().idxmin()
        claims = pd.DataFrame({"said": own[rarer], "seen": test["actual"] == rarer})
    else:
        claims = pd.DataFrame(
            {"said": own.max(axis=1), "seen": own.idxmax(axis=1) == test["actual"]}
        )
    count = min(max(len(test) // 30, 1), 10)
    bands = claims.groupby((claims["said"].rank(method="min") - 1) * count // len(test))
    means, sentence = bands.mean().assign(rows=bands.size()), train.probabilities(subject).sentence
    if "cannot" in sentence:
        rows = means.iloc[
            (means["said"] - float(re.findall(r"(\d+)%", sentence)[0]) / 100).abs().argmin()
        ]
        assert_quotes(sentence, *rows)
    else:
        gap = np.average((means["said"] - means["seen"]).abs(), weights=means["rows"])
        assert_quotes(sentence, len(test), 100 * gap)


def test_the_columns_that_summary_names_have_signal_and_are_used(finished_run):
    analysis, answer = Analysis(finished_run), summary.columns(Subject(finished_run))
    needs = analysis.ranking.needs
    leading = needs.index[needs["group"].isin(["needed", "covered"]) & needs["used_by_tabnet"]]
    named = re.findall(r"\w+", re.search("uses are (.*)", answer.sentence)[1].replace(" and ", " "))
    assert len(named) == min(len(leading), 5)
    assert set(named) <= set(leading)
    assert analysis.ranking.consensus[leading].idxmin() == named[0]
    assert answer.points
    for point in answer.points:  # `errors/test_on_runs.py` checks the figures of these sentences
        column = next(name for name in named if name in point)
        said = effect(Subject(finished_run), column, label=re.search(r"species = (\w+)", point)[1])
        assert "depends on" in point or point == said.sentence
