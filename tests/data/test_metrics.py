import numpy as np
import pytest
from sklearn import metrics as oracle

from tabnet_core.data.metrics import METRICS
from tabnet_core.data.target import Target
from tabnet_core.errors import TabNetLensError


def target_of(width):
    return Target.of(range(width) if width > 1 else [])


def score_all(y, outputs, positive=1):
    return {m.key: m.score(y, outputs, positive) for m in target_of(outputs.shape[1]).metrics}


def predictions(classes, seed, rows=120):
    """Coarse probabilities, so that many rows tie."""
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    votes = rng.integers(1, 4, (rows, classes)) + np.eye(classes)[y]
    return y, votes / votes.sum(1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [2, 4])
def test_classification_metrics_match_scikit_learn(classes, seed):
    y, p = predictions(classes, seed)
    truth, chance = (y, p[:, 1]) if classes == 2 else (np.eye(classes)[y], p)
    assert score_all(y, p) == pytest.approx(
        {
            "auc": oracle.roc_auc_score(truth, chance),
            "pr_auc": oracle.average_precision_score(truth, chance),
            "accuracy": oracle.accuracy_score(y, p.argmax(1)),
            "balanced_accuracy": oracle.balanced_accuracy_score(y, p.argmax(1)),
            "f1": oracle.f1_score(y, p.argmax(1), average="binary" if classes == 2 else "macro"),
            "log_loss": oracle.log_loss(y, p),
        }
    )


def test_regression_metrics_match_scikit_learn_far_from_zero():
    y, p = np.random.default_rng(0).normal(1e9, 1, (2, 50))
    assert score_all(y, p[:, None]) == pytest.approx(
        {
            "r2": oracle.r2_score(y, p),
            "rmse": oracle.root_mean_squared_error(y, p),
            "mae": oracle.mean_absolute_error(y, p),
        }
    )


def test_the_class_sought_can_be_the_first_and_ties_still_go_to_the_first():
    y, p = predictions(2, 0)
    scores = score_all(y, p, positive=0)
    assert scores["pr_auc"] == pytest.approx(oracle.average_precision_score(y == 0, p[:, 0]))
    assert scores["f1"] == pytest.approx(oracle.f1_score(y, p.argmax(1), pos_label=0))
    assert scores["accuracy"] == score_all(y, p)["accuracy"]


@pytest.mark.parametrize("key", METRICS)
def test_counts_score_like_repeated_rows(key):
    metric = METRICS[key]
    y, p = predictions(3, 1)
    outputs = p[:, :1] if metric.for_regression else p
    counts = np.random.default_rng(0).poisson(1, (len(y), 3))
    counts[y == 2, 0] = 0
    samples = [np.repeat(np.arange(len(y)), column) for column in counts.T]
    expected = [metric.score(y[rows], outputs[rows]) for rows in samples]
    assert metric.score_samples(y, outputs, counts.astype(float)) == pytest.approx(expected)


def test_one_class_or_one_value_leaves_metrics_undefined():
    y = np.zeros(3, int)
    scores = score_all(y, np.tile([0.8, 0.2], (3, 1))) | score_all(y + 0.1, np.ones((3, 1)))
    undefined = {key for key, value in scores.items() if np.isnan(value)}
    assert undefined == {"auc", "pr_auc", "balanced_accuracy", "f1", "r2"}
    assert METRICS["auc"].format(scores["auc"]) == "undefined"
    assert [target_of(width).metric_for(y).key for width in (1, 2)] == ["rmse", "accuracy"]


def test_a_metric_of_the_other_task_is_refused():
    with pytest.raises(TabNetLensError, match=r"not a regression metric.*'rmse'"):
        target_of(1).find_metric("auc")
