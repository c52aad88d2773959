import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetLensError
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule, make_folds, make_split, split_keys


def parts(split):
    return split.train, split.valid, split.test


def test_a_random_split_is_70_15_15_in_every_class_and_follows_its_seed():
    y = np.repeat([0, 1], [900, 100])
    split, again, other = (make_split(y, stratify=True, keys=None, seed=s) for s in (0, 0, 1))
    assert [np.bincount(y[rows]).tolist() for rows in parts(split)] == [
        [630, 70],
        [135, 15],
        [135, 15],
    ]
    assert split.test.tolist() == again.test.tolist() != other.test.tolist()


@pytest.mark.parametrize("kind", ["group", "time"])
@pytest.mark.parametrize("seed", range(10))
def test_no_split_or_fold_parts_a_group_or_learns_from_the_future(kind, seed):
    rng = np.random.default_rng(seed)
    units = rng.integers(7, 60)
    keys = rng.permutation(np.repeat(np.arange(units), rng.geometric(0.05, units)))
    problem = make_problem(
        rng.random((len(keys), 1)), rng.integers(0, 2, len(keys)), **{f"{kind}s": keys}
    )
    for each in (problem, *problem.folds(5, seed)):
        train, valid, test = (set(keys[rows]) for rows in parts(each.split))
        assert not train & valid and not train & test and not valid & test
        assert kind == "group" or (max(train) < min(valid) and max(valid) < min(test))


@pytest.mark.parametrize(("kind", "keys"), [("random", None), ("group", np.arange(200) // 7)])
def test_folds_test_every_row_once(kind, keys):
    folds = make_folds(np.arange(200) % 3, 5, stratify=True, kind=kind, keys=keys, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(200))
    assert all(sum(map(len, parts(fold))) == 200 for fold in folds)


def test_a_rare_class_reaches_every_part_of_a_group_split():
    groups = np.arange(1000) // 10
    y = (groups < 8).astype(int)
    for seed in range(20):
        split = make_split(y, stratify=True, kind="group", keys=groups, seed=seed)
        assert all(y[rows].any() for rows in parts(split))


def test_three_uneven_groups_are_enough_and_two_are_not():
    keys = np.repeat([0, 1, 2], [96, 2, 2])
    split = make_split(np.zeros(100), stratify=False, kind="group", keys=keys, seed=0)
    assert sorted(map(len, parts(split))) == [2, 2, 96]
    with pytest.raises(TabNetLensError, match=r"too few groups \(2\)"):
        make_split(np.zeros(100), stratify=False, kind="group", keys=keys > 0, seed=0)


def test_time_follows_dates_and_refuses_other_text():
    table = pd.DataFrame(
        {"day": pd.to_datetime(["2025-01-02", None, "2024-12-31"]), "t": list("abc")}
    )
    assert split_keys(table, SplitRule("time", "day")).tolist() == [1, -1, 0]
    with pytest.raises(TabNetLensError, match="needs dates or numbers"):
        split_keys(table, SplitRule("time", "t"))
