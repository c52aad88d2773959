import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.problem import make_problem
from tabnet_core.features.rankings.compute.noise_floor import (
    CONSTANT,
    MATTERS,
    NoiseFloor,
    choose_sources,
    column_kinds,
    run_repeat,
    shuffled_copies,
)
from tabnet_core.models.registry import Models

KEYS = ["relieff", "random_forest", "shap_xgboost", "mutual_information"]


def floor_from(real, decoys, kinds=0, decoy_kinds=0):
    """`real` and `decoys` are (repeats, columns, methods)."""
    parts = [
        pd.DataFrame(scores, columns=KEYS).assign(repeat=repeat, is_decoy=is_decoy, kind=kind)
        for repeat, pair in enumerate(zip(real, decoys, strict=True))
        for scores, is_decoy, kind in zip(pair, (False, True), (kinds, decoy_kinds), strict=True)
    ]
    return NoiseFloor.from_repeats(pd.concat(parts), list(map(str, range(real.shape[1]))), KEYS)


def test_verdicts_follow_the_rule():
    # Decoys score 0 and 2: their mean is 1, the floor 2, and the wide margin 3.
    decoys = np.zeros((5, 2, 4)) + [[0], [2]]  # noqa: RUF005
    real = np.ones((5, 7, 4))
    real[:, 0, :2] = 2.5  # two families
    real[:, 1, 1:3] = 2.5  # two methods of one family
    real[:, 2, 0] = 3.5  # one family, by the wide margin
    real[:4, 3] = 2.5  # four repeats of five
    real[:3, 4] = 9  # three of five
    real[:, 5] = 2  # level with the floor
    real[:, 6] = np.nan  # the methods failed
    noise = floor_from(real, decoys)
    expected = ["matters", "unclear", "matters", "matters", "unclear", "noise", "noise"]
    assert noise.verdicts(KEYS).tolist() == expected
    assert noise.verdicts(KEYS[1:]).tolist()[2] == "noise"
    assert noise.passes["relieff"].tolist() == [True, False, True, True, False, False, False]


def test_two_wins_of_three_leave_a_doubt_only_in_two_families():
    real = np.ones((3, 3, 4))
    real[:2, 0, 0] = real[:2, 1, :2] = real[:, 2, 0] = 2.5
    noise = floor_from(real, np.zeros((3, 2, 4)) + [[0], [2]])  # noqa: RUF005
    assert noise.verdicts(KEYS).tolist() == ["noise", "unclear", "unclear"]


def test_a_column_only_meets_decoys_of_its_own_kind():
    decoys = np.zeros((5, 2, 4)) + [[1], [10]]  # noqa: RUF005
    noise = floor_from(np.full((5, 3, 4), 5.0), decoys, [0, 1, CONSTANT], [0, 1])
    assert noise.passes.all(axis=1).tolist() == [True, False, False]


def test_luck_that_lasts_through_every_repeat_seldom_passes():
    """The worst case: useless columns score the same in all repeats and for all methods."""
    rng, passed = np.random.default_rng(0), []
    for _ in range(40):
        real = np.broadcast_to(rng.exponential(size=(1, 20, 1)), (5, 20, 4))
        decoys = np.broadcast_to(rng.exponential(size=(5, 10, 1)), (5, 10, 4))
        passed.append(floor_from(real, decoys).verdicts(KEYS) == MATTERS)
    assert np.mean(passed) == pytest.approx(1 / 51, abs=0.015)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "decoy 0": rng.normal(size=1000),
            "gappy": np.where(rng.random(1000) < 0.1, np.nan, rng.random(1000)),
            "flag": rng.random(1000) < 0.5,
            "rare flag": rng.random(1000) < 0.02,
            "city": pd.Categorical(rng.choice(list("ABCDEFGH"), 1000)),
            "id": [f"r{i}" for i in range(1000)],
            "constant": 1,
        }
    )
    return make_problem(X, np.arange(1000) < 20)


def test_every_kind_of_column_gets_decoys_and_every_column_a_turn(problem):
    kinds = column_kinds(problem)
    assert kinds[0] == kinds[1]
    assert len(set(kinds)) == 6
    sources = np.concatenate([choose_sources(kinds, repeat, 5, seed=0) for repeat in range(5)])
    assert set(sources) == set(range(6))
    assert pd.Series(kinds[sources]).value_counts().min() >= 15


def test_decoys_keep_type_and_values_within_each_part_of_the_split(problem):
    decoys = shuffled_copies(problem, np.arange(6), np.random.default_rng(0))
    assert not set(decoys) & set(problem.names)
    for (_, decoy), (_, source) in zip(decoys.items(), problem.X.items(), strict=False):
        assert decoy.dtype == source.dtype
        assert not decoy.equals(source)
        for part in vars(problem.split).values():
            assert decoy[part].value_counts().to_dict() == source[part].value_counts().to_dict()


def test_on_a_wide_table_the_networks_get_a_shortlist_that_holds_decoys(monkeypatch):
    monkeypatch.setattr("tabnet_core.models.screening._forest", None)  # and screen nothing
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 120))).add_prefix("x")
    shown = Models(make_problem(X, X["x7"] - X["x90"]), settings={"san": {"max_epochs": 2}})
    result = run_repeat(shown, ["san", "mutual_information"], 3, 0, lambda *_: None)
    seen = result[result["san"] > 0]
    assert {7, 90} <= set(seen.index)
    assert 3 <= seen["is_decoy"].sum() < len(seen) <= 35
