import numpy as np
import pandas as pd

from tabnet_core.measures.conditions import rows_meeting
from tabnet_core.measures.rules import describe_group

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "role": RNG.choice(["husband", "wife", "child", "other"], 600),
        "wait": pd.to_timedelta(RNG.uniform(0, 150, 600), "min"),
        "noise": RNG.normal(size=600),
    }
)


def test_a_group_is_described_by_the_conditions_that_made_it():
    group = TABLE["role"].isin(["husband", "wife"]) & (TABLE["wait"] > pd.Timedelta("100min"))
    rule = describe_group(TABLE, group.to_numpy())
    assert {condition.name for condition in rule.conditions} == {"role", "wait"}
    assert "wait ≥ 1 h" in rule.text
    assert (rows_meeting(TABLE, rule.conditions) == group).mean() > 0.98


def test_a_random_group_gets_no_rule():
    assert describe_group(TABLE, np.random.default_rng(1).random(600) < 0.3).text == ""
