import numpy as np
import pandas as pd

from tabnet_core.features.rankings.compute.scores import consensus_ranks, to_ranks

NAMES = list("abcdef")


def scores_from(**orders):
    """Each method's order, as a string from the best column down."""
    return pd.DataFrame({k: [-order.index(n) for n in NAMES] for k, order in orders.items()}, NAMES)


def order_of(ranks):
    return "".join(ranks.sort_values(kind="stable").index)


def test_a_family_counts_once_however_many_methods_it_has():
    others = {"relieff": "abcdef", "random_forest": "abcdef"}
    three = dict.fromkeys(["tabnet", "shap_tabnet", "permutation"], "fedcba")
    one = consensus_ranks(scores_from(tabnet="fedcba", **others))
    assert consensus_ranks(scores_from(**three, **others)).equals(one)
    assert one["a"] == 1


def test_one_blind_family_cannot_sink_a_column():
    scores = scores_from(relieff="abcdef", random_forest="abcdef", mutual_information="cdefba")
    assert order_of(consensus_ranks(scores)).startswith("a")
    assert consensus_ranks(scores)["b"] < consensus_ranks(scores)["d"]


def test_columns_that_pass_the_noise_floor_come_first():
    passed = pd.Series([name in "ce" for name in NAMES], NAMES)
    assert order_of(consensus_ranks(scores_from(relieff="abcdef"), passed)) == "ceabdf"


def test_ties_share_a_rank_and_a_failed_method_is_ignored():
    scores = pd.DataFrame({"relieff": [0.5, 0.5, 0, 0, -0.1], "tabnet": np.nan})
    assert to_ranks(scores)["relieff"].tolist() == [1, 1, 4, 4, 5]
    assert consensus_ranks(scores).tolist() == [1, 1, 3, 3, 5]
