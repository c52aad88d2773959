"""Tables and targets as they come."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from tabnet_core import TabNetClassifier, TabNetLensError, TabNetLensWarning, TabNetRegressor

QUICK = {"n_members": 2, "max_epochs": 12, "random_state": 0}


def mixed_table(rows=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "city": rng.choice(np.array(["A", "B", None]), rows),
            "member": rng.random(rows) < 0.5,
            "visits": pd.array(rng.choice(np.array([1, 2, 3, None]), rows), dtype="Int64"),
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, rows), "D"),
            "complete": rng.normal(size=rows),
            "constant": 7,
        },
        index=rng.permutation(rows) + 1000,
    )
    late = X["joined"] > "2024-07-01"
    return X, X["size"].fillna(2) + (X["city"] == "A") + X["member"] + late


X, SIGNAL = mixed_table()
LABELS = np.where(SIGNAL.median() < SIGNAL, "high", "low")


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request):
    paper = {"n_steps": 2, "batch_size": 64, "max_epochs": 30} if request.param == "paper" else {}
    return TabNetClassifier(preset=request.param, **QUICK | paper).fit(X, LABELS)


def test_it_learns_from_text_booleans_dates_and_blanks(model):
    assert model.score(X, LABELS) > 0.85


def test_a_constant_column_gets_no_attention(model):
    assert model.feature_importances_[-1] == 0
    assert not model.explain(X).masks[:, :, -1].any()


def test_columns_match_by_name(model):
    shuffled = X[X.columns[::-1]].assign(extra="ignored")
    np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(X))
    with pytest.raises(TabNetLensError, match=r"lacks.*'city'"):
        model.predict(X.drop(columns="city"))


def test_a_row_scores_the_same_alone_as_in_any_batch(model):
    together = model.predict_proba(X)
    alone = np.vstack([model.predict_proba(X.iloc[[row]]) for row in range(10)])
    np.testing.assert_allclose(alone, together[:10], atol=1e-6)
    only_b = (X["city"] == "B").to_numpy()
    np.testing.assert_allclose(model.predict_proba(X[only_b]), together[only_b], atol=1e-6)
    assert model.predict(X.iloc[:0]).shape == (0,)


def test_an_unseen_level_reads_as_blank_and_is_counted(model):
    with pytest.warns(TabNetLensWarning, match=r"3 rows in 'city'"):
        unseen = model.predict_proba(X.head(3).assign(city="C"))
    np.testing.assert_array_equal(unseen, model.predict_proba(X.head(3).assign(city=None)))


@pytest.mark.parametrize("cell", [np.nan, None, np.inf, -np.inf, 1e39, -1e300])
def test_a_blank_or_huge_number_only_at_prediction_gives_probabilities(model, cell):
    with warnings.catch_warnings(action="ignore"):
        probabilities = model.predict_proba(X.head(5).assign(complete=cell))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_text_in_a_number_column_is_named(model):
    with pytest.raises(TabNetLensError, match=r"'complete'.*'ten'"):
        model.predict(X.head(2).assign(complete=["3", "ten"]))


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.filterwarnings("ignore:Do not rely")
def test_huge_numbers_in_training_give_finite_predictions(preset):
    wild = X.assign(complete=np.r_[np.inf, 1e39, -1e300, X["complete"].iloc[3:]])
    model = TabNetRegressor(preset=preset, max_epochs=2, random_state=0).fit(wild, SIGNAL)
    assert np.isfinite(model.predict(wild)).all()


def test_a_learning_rate_that_diverges_is_named():
    model = TabNetRegressor(learning_rate=1e12, **QUICK)
    with pytest.raises(TabNetLensError, match=r"diverged.*learning_rate"):
        model.fit(X, SIGNAL)
    assert not hasattr(model, "network_")


@pytest.mark.parametrize("labels", [[3, 4, 5], ["b", "a", "é"], [True, False], [0.5, 1.5]])
def test_the_original_labels_come_back(labels):
    y = np.array(labels)[pd.qcut(X["complete"], len(labels), labels=False)]
    model = TabNetClassifier(**QUICK).fit(X, pd.DataFrame({"y": y}))  # of shape (n, 1)
    assert list(model.classes_) == sorted(labels)
    assert (model.predict(X) == y).mean() > 0.9


def test_blank_targets_are_dropped_and_a_lone_class_is_named():
    y = np.array([None] * 7 + ["rare", *LABELS[8:]], dtype=object)
    with pytest.warns(TabNetLensWarning) as caught:
        model = TabNetClassifier(**QUICK | {"max_epochs": 1}).fit(X, y)
    assert "7 of 400 rows" in str(caught[0].message)
    assert "'rare'" in str(caught[1].message)
    assert list(model.classes_) == ["high", "low", "rare"]


def test_the_scale_of_a_target_does_not_matter():
    scores = [
        r2_score(y, TabNetRegressor(**QUICK).fit(X, y).predict(X))
        for y in (SIGNAL, SIGNAL * 50_000 + 300_000)
    ]
    assert scores[0] > 0.9
    assert scores[1] == pytest.approx(scores[0], abs=0.01)


def test_timestamps_that_float32_would_merge_stay_apart():
    seconds = pd.DataFrame({"at": 1.7e9 + np.arange(200) / 10})
    y = np.arange(200) >= 100
    assert TabNetClassifier(**QUICK).fit(seconds, y).score(seconds, y) > 0.95


@pytest.mark.parametrize(
    ("table", "y", "message"),
    [
        (X, LABELS[:-1], "400 rows but the target has 399"),
        (X, ["same"] * 400, "only one class"),
        (X, SIGNAL, "continuous"),
        (X[["constant"]], LABELS, "No column is left"),
        (X[["size", "size"]], LABELS, "More than one column is named 'size'"),
        (X.assign(tags=[["a"]] * 400), LABELS, "'tags' holds lists"),
    ],
)
def test_what_cannot_be_learned_is_refused_with_its_cause(table, y, message):
    with pytest.raises(TabNetLensError, match=message):
        TabNetClassifier().fit(table, y)


@pytest.mark.parametrize(
    "argument",
    [{"n_steps": 0}, {"gamma": 0.5}, {"mask_type": "soft"}, {"preset": "best"}, {"n_d": 2.5}],
    ids=str,
)
def test_a_bad_argument_is_named_with_its_value(argument):
    ((name, value),) = argument.items()
    with pytest.raises(TabNetLensError, match=f"{name}={value!r}"):
        TabNetClassifier(**argument).fit(X, LABELS)


def test_validation_rows_of_an_unknown_class_are_counted():
    valid = np.array(["other"] * 2 + list(LABELS[2:50]))
    with pytest.warns(TabNetLensWarning, match=r"2 rows whose class.*other"):
        TabNetClassifier(max_epochs=1).fit(X, LABELS, eval_set=[(X.head(50), valid)])


@pytest.mark.parametrize("row", [7, 350])
def test_a_mistyped_target_is_named_and_drags_neither_the_fit_nor_the_stopping(row):
    y = SIGNAL.to_numpy().copy()
    y[row] = 999_999
    with pytest.warns(TabNetLensWarning, match="999"):
        model = TabNetRegressor(**QUICK).fit(X[:300], y[:300], eval_set=[(X[300:], y[300:])])
    assert model.score(X, SIGNAL) > 0.8
    assert model.history_["valid_loss"].max() < 10


def test_numbers_and_dates_as_text_predict_as_the_typed_table_does():
    typed = X[["complete", "joined"]].round({"complete": 3})
    text = typed.assign(
        complete=typed["complete"].map("{:.3f} kmpl".format),
        joined=typed["joined"].dt.strftime("%d/%m/%Y"),
    )
    of_text, of_typed = (TabNetRegressor(**QUICK).fit(table, SIGNAL) for table in (text, typed))
    for table in (text, typed):
        np.testing.assert_allclose(of_text.predict(table), of_typed.predict(typed), atol=1e-5)
