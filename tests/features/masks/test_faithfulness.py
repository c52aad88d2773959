"""The check itself, on stand-ins whose function and masks are both known."""

from types import SimpleNamespace

import numpy as np
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.data.synthetic import make_synthetic
from tabnet_core.features.masks import verdicts
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.faithfulness import measure_faithfulness, moves_of_row
from tabnet_core.features.masks.report import answers
from tabnet_core.features.masks.stages import check_faithfulness, faithfulness_job
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here


def squares(x):
    return (x[:, 2:6] ** 2).sum(axis=1, keepdims=True) - 4


def syn4(x):
    return np.where(x[:, 10:] < 0, 3 * x[:, :1] * x[:, 1:2], squares(x))


def true_columns_of_syn4(x):
    return np.where(
        x[:, 10:] < 0, np.isin(range(11), [0, 1, 10]), np.isin(range(11), [2, 3, 4, 5, 10])
    )


def largest_square_first(x):
    return (1 + x**2) * np.isin(range(11), [2, 3, 4, 5])


def checked(function, attention):
    table = make_synthetic("syn4", 800)
    problem = make_problem(table.X, table.y)

    def masks(codes):
        return attention(codes) / attention(codes).sum(axis=1, keepdims=True)

    model = SimpleNamespace(
        outputs=function,
        member_aggregates=lambda codes: masks(codes)[None],
        features=SimpleNamespace(columns=list(range(11))),
        feature_importances=masks(problem.codes).mean(axis=0),
        closed=[],
    )
    return measure_faithfulness(model, problem, 0, lambda fraction: None)


@pytest.mark.parametrize(
    ("function", "attention", "beats_random", "ending"),
    [
        (syn4, true_columns_of_syn4, True, "different rows depend on different columns."),
        (squares, lambda x: largest_square_first(0 * x), True, "no more than one ranking does."),
        (squares, largest_square_first, True, "only know which of those comes first."),
        (squares, lambda x: np.abs(x[:, ::-1]) * (largest_square_first(x) == 0), False, "does."),
    ],
)
def test_each_verdict_is_given_where_it_is_true(function, attention, beats_random, ending):
    result = checked(function, attention)
    assert ("do not clearly" not in verdicts.against_random(result)) == beats_random
    assert verdicts.both(result).endswith(ending)
    assert function is not syn4 or "just as" not in verdicts.control_figures(result, False)


def test_a_tie_with_the_controls_is_called_one():
    assert "just as by another" in verdicts.control_figures(checked(squares, np.ones_like), False)


def test_moves_of_a_linear_model_by_hand():
    def predict(codes):
        return codes @ np.array([[5.0], [100.0], [1.0], [0.0]])

    # Column 1 is not among those that may be replaced.
    scores = np.array([[[0.7, 0.2, 0.1]] * 2, [[-0.7, -0.2, -0.1]] * 2])
    donors, columns = np.array([[1.0] * 4, [-3.0] * 4]), np.array([0, 2, 3])
    rng, counts = np.random.default_rng(0), np.array([1, 2, 3])
    moves = moves_of_row(predict, np.zeros(4), donors, columns, scores, counts, rng)
    assert moves.tolist() == [[10, 12, 12], [0, 2, 12]]


def test_a_result_of_format_1_opens_and_can_be_checked_again(saved_run):
    old = faithfulness_job(saved_run).result
    assert len(faithfulness_chart(old, True).data) == 4
    assert "checked without" in answers(Workspace(saved_run))["faithfulness"]
    run_here(saved_run, [saved_run.job(check_faithfulness, again=True)])
    assert len(faithfulness_chart(faithfulness_job(saved_run).result, True).data) == 6
    assert "checked without" not in answers(Workspace(saved_run))["faithfulness"]
