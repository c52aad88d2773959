"""What a review settles unasked, on tables with a known truth: the split, leaks and wild cells."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from tabnet_core.data.choices import Choices
from tabnet_core.data.problem import make_problem
from tabnet_core.data.review import review_file
from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import wild_rows
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.features.table import spec_for
from tabnet_core.measures.baseline import check_against_baseline
from tabnet_core.runs.spec import problem_of


def review(table, **choices):
    return review_file(io.StringIO(table.to_csv(index=False)), Choices(target="y", **choices))


def plain(rng, rows):
    X = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["a", "b", "z"])
    return X.assign(age=rng.integers(18, 80, rows), side=rng.choice(list("NESW"), rows))


def useful(rng, rows=900):
    X = plain(rng, rows)
    return X.assign(y=(100 + 10 * X["a"] + 5 * X["b"] + rng.normal(0, 4, rows)).round(2))


def days(rng, rows, span=700):
    return pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, span, rows), "D")


def coin(rng, rows):
    return rng.choice(["yes", "no"], rows)


def walk(rng, *shape):
    return rng.normal(size=shape).cumsum(axis=0).round(2)


# In all of these the target is noise.


def people(rng, count=150, each=6):
    who = rng.permutation(np.arange(count).repeat(each))
    table = pd.DataFrame({"who": [f"K{k}" for k in who], "spent": rng.gamma(2, 30, len(who))})
    fixed = {"age": rng.integers(20, 80, count), "income": rng.integers(20_000, 90_000, count)}
    return table.assign(
        **{name: cells[who] for name, cells in fixed.items()}, y=coin(rng, count)[who]
    )


def people_without_an_id(rng):
    return people(rng).drop(columns="who")


def people_under_a_number(rng):
    return people(rng).drop(columns=["who", "age"])


def people_with_coarse_traits(rng):
    traits = pd.DataFrame({f"t{k}": rng.integers(0, k, 200) for k in (2, 4, 5, 12, 40)})
    rows = traits.assign(y=rng.normal(size=200)).sample(900, replace=True, random_state=rng)
    return rows.assign(x=rng.normal(size=900), y=rows["y"] + rng.normal(0, 0.5, 900))


def patients_measured_often(rng):
    who = np.arange(24).repeat(40)
    X = pd.DataFrame(rng.normal(size=(24, 4))[who] + rng.normal(0, 0.4, (960, 4))).add_prefix("m")
    return X.assign(subject=who + 1, y=rng.normal(size=24)[who] + rng.normal(0, 0.6, 960))


def copies(rng):
    return pd.concat([plain(rng, 300).assign(y=coin(rng, 300))] * 3)


def an_oversampled_class(rng):
    table = plain(rng, 800).assign(y=np.arange(800) < 30)
    return pd.concat([table, table[:30], table[:30]])


def near_copies(rng):
    table = pd.concat([pd.DataFrame(rng.normal(size=(300, 6)), columns=list("abcdey"))] * 3)
    return table + rng.normal(0, 0.01, table.shape)


def a_random_walk(rng):
    table = plain(rng, 500).assign(on=pd.date_range("2023-01-01", periods=500), y=walk(rng, 500))
    return table.sample(frac=1, random_state=rng)


def a_walk_for_each_shop(rng):
    grid = pd.MultiIndex.from_product([range(1, 61), list("ABCDEFGHIJKL")], names=["week", "shop"])
    return grid.to_frame(index=False).assign(x=rng.normal(size=720), y=walk(rng, 60, 12).ravel())


def walks_without_a_date(rng):
    return pd.DataFrame(walk(rng, 600, 4), columns=list("abcy"))


def a_leak_by_blanks(rng):
    y = rng.random(600) < 0.3
    why = pd.Series(rng.choice(["price", "moved"], 600)).where(y & (rng.random(600) < 0.7))
    return plain(rng, 600).assign(leak=why, y=y)


def a_leak_in_other_units(rng):
    y = rng.lognormal(size=600)
    return plain(rng, 600).assign(leak=(1.19 * y).round(3), y=y)


def a_leak_in_other_words(rng):
    y = rng.integers(0, 3, 600)
    return plain(rng, 600).assign(leak=np.array(["won", "lost", "open"])[y], y=y)


def a_leak_in_a_date(rng):
    last_seen = days(rng, 600)
    return plain(rng, 600).assign(leak=last_seen, y=last_seen.year > 2022)


def a_leak_among_people(rng):
    table = people(rng)
    return table.assign(leak=(table["y"] == "yes") * rng.uniform(5, 50, len(table)))


def a_wild_cell(rng):
    return plain(rng, 600).assign(y=np.r_[999_999, rng.normal(100, 10, 599)])


GROUPED = (
    people,
    people_without_an_id,
    people_under_a_number,
    people_with_coarse_traits,
    patients_measured_often,
)
DESIGNS = {
    **dict.fromkeys((*GROUPED, copies, an_oversampled_class, near_copies), "group"),
    **dict.fromkeys((a_random_walk, a_walk_for_each_shop, walks_without_a_date), "time"),
    **dict.fromkeys((a_leak_by_blanks, a_leak_in_other_units, a_leak_in_other_words), "random"),
    a_leak_among_people: "group",
    **dict.fromkeys((a_leak_in_a_date, a_wild_cell), "random"),
}


def claims_success(reviewed):
    """Of a model that remembers all it can."""
    problem = problem_of(reviewed.table, spec_for(reviewed, "t.csv"))
    codes, (train, _, test) = np.nan_to_num(problem.codes, nan=-9), vars(problem.split).values()
    kind = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
    model = kind(10, random_state=0).fit(codes[train], problem.y[train])
    outputs = model.predict_proba(codes[test]) if problem.classes else model.predict(codes[test])
    return check_against_baseline(problem, outputs.reshape(len(test), -1)).beats_baseline


def test_no_design_makes_noise_look_learned():
    claims = []
    for seed, (design, kind) in enumerate([*DESIGNS.items()] * 2):
        reviewed = review(design(np.random.default_rng(seed)))
        assert (reviewed.split.kind, reviewed.doubtful + reviewed.codes) == (kind, ()), (
            design.__name__
        )
        lost = {name for name, why in reviewed.ignored.items() if why != "groups"}
        assert lost == {"leak"} & set(reviewed.table), design.__name__
        claims.append(claims_success(reviewed))
    assert sum(claims) <= 3  # one in twenty may


@pytest.mark.parametrize("design", [people_without_an_id, copies, a_random_walk])
def test_a_random_split_can_be_asked_for_and_does_flatter(design):
    reviewed = review(design(np.random.default_rng(0)), split=SplitRule())
    assert reviewed.findings[0].check == "dependence"
    assert claims_success(reviewed)


def test_copies_count_even_where_the_other_columns_tell_nearly_as_much():
    table = plain(np.random.default_rng(0), 3000)[["a", "b"]].eval("y = 3 * a + b")
    table["y"] += np.random.default_rng(1).normal(0, 0.6, 3000)
    assert review(pd.concat([table, table[:400]])).split.kind == "group"
    assert review(pd.concat([table, table[:40]])).split.kind == "random"


def shops(rng, count):
    table, shop = useful(rng, 1200), rng.integers(0, count, 1200)
    table["y"] += rng.normal(0, 15, count)[shop]
    return table.assign(store_id=[f"S{k}" for k in shop], area=rng.integers(50, 900, count)[shop])


def a_calendar(rng):
    table, day = useful(rng), days(rng, 900)
    return table.assign(day=day, y=table["y"] + 15 * (day.day_of_week > 4) + 20 * (day.month == 12))


def a_season_day_by_day(rng):
    table, day = useful(rng, 730), pd.date_range("2022-01-01", periods=730)
    return table.assign(day=day, y=table["y"] + 20 * np.sin(day.day_of_year / 58.1))


def dates_of_birth(rng):
    table, born = useful(rng), days(rng, 900, 20_000)
    return table.assign(born=born, y=table["y"] + (born.year - 2022))


def cars_of_some_models(rng):
    models = pd.DataFrame(rng.integers(500, 4000, (150, 3)), columns=["engine", "power", "weight"])
    models["y"] = (models["power"] - models["weight"] / 2) / 1000 + rng.normal(0, 0.3, 150)
    cars = models.sample(900, replace=True, random_state=rng).assign(age=rng.uniform(0, 12, 900))
    return cars.assign(y=cars["y"] - cars["age"] / 6 + rng.normal(0, 0.25, 900))


ORDINARY = {
    "car models": cars_of_some_models,
    "30 shops": lambda rng: shops(rng, 30),
    "300 shops": lambda rng: shops(rng, 300),
    "calendar": a_calendar,
    "season": a_season_day_by_day,
    "births": dates_of_birth,
    "sorted by target": lambda rng: useful(rng).sort_values("y"),
    "a curve": lambda rng: pd.DataFrame(
        {"x": (x := np.linspace(0, 9, 400)), "y": np.sin(x)}
    ).assign(y=lambda t: t["y"] + rng.normal(0, 0.15, 400)),
    "twins": lambda rng: (t := useful(rng)).assign(born=2024 - t["age"], y=t["y"] + t["age"]),
    "coarse": lambda rng: pd.DataFrame(rng.integers(0, 3, (900, 4)), columns=list("abcd")).assign(
        y=lambda t: t["a"] * t["b"] + t["c"] * t["d"] > 2
    ),
    "heavy tail": lambda rng: (t := useful(rng)).assign(y=np.exp(t["y"] / 6)),
    "penguins": lambda rng: SAMPLES["penguins"].load().rename(columns={"species": "y"}),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_is_left_as_it_is(name):
    reviewed = review(ORDINARY[name](np.random.default_rng(100)))
    assert (reviewed.split, reviewed.ignored, reviewed.codes) == (SplitRule(), {}, ())
    assert reviewed.doubtful == reviewed.set_aside == ()


@pytest.mark.parametrize("split", [None, SplitRule("time", "on")])
def test_a_steady_trend_is_a_series_and_no_leak(split):
    rng = np.random.default_rng(0)
    table = useful(rng, 1500).assign(on=pd.date_range("2021-01-01", periods=1500))
    table = table.assign(
        y=table["y"] + 0.1 * table.index, users=rng.poisson(9, 1500).cumsum() + 0.5
    )
    reviewed = review(table, split=split)
    assert (reviewed.split, reviewed.ignored, reviewed.doubtful) == (
        SplitRule("time", "on"),
        {},
        (),
    )
    assert review(table.assign(leak=table["y"] / 3), split=split).ignored.keys() == {"leak"}


def test_a_leak_can_be_used_anyway_and_is_then_in_doubt():
    table = a_leak_by_blanks(np.random.default_rng(0))
    [found] = [found for found in review(table).findings if found.check == "leakage"]
    assert found.text == "'leak' is filled in only where 'y' is 'True', so it is left out."
    used = review(table, use=found.remedy.use)
    assert (used.inputs[-1], used.doubtful, used.questions) == ("leak", ("leak",), [])


def test_parts_of_the_target_are_left_out_and_a_near_copy_is_in_doubt():
    rng = np.random.default_rng(0)
    table = useful(rng).assign(part=rng.uniform(0, 60, 900).round(2))
    assert review(table.assign(rest=table["y"] - table["part"])).ignored.keys() == {"part", "rest"}
    near = review(table.assign(guess=table["y"] + rng.normal(0, 1.2, 900)))
    assert (near.doubtful, near.ignored, len(near.questions)) == (("guess",), {}, 1)


def test_zones_are_categories_and_quantities_are_not():
    rng = np.random.default_rng(0)
    zone, rank = rng.integers(1, 266, (2, 3000))
    table = useful(rng, 3000).assign(DOLocationID=zone, rank_id=rank, where=zone * 7 % 265)
    table["y"] += rng.normal(0, 15, 266)[zone] + rank / 10
    reviewed = review(table)
    assert (reviewed.codes, reviewed.split) == (("DOLocationID", "where"), SplitRule())
    assert reviewed.record()["types"]["where"]["kind"] == reviewed.summaries["where"].kind


def test_a_wild_target_is_named_and_set_aside_through_every_door():
    table = useful(np.random.default_rng(0))
    table.loc[[7, 300], "y"] = 10_450, -999
    reviewed = review(table)
    assert "'y' is '10450', '-999' in row 8 and 1 more" in reviewed.findings[0].text
    with pytest.warns(TabNetLensWarning, match="2 rows are set aside"):
        direct = make_problem(table.drop(columns="y"), table["y"])
    stored = problem_of(reviewed.table, spec_for(reviewed, "t.csv"))
    assert list(direct.source_rows) == list(stored.source_rows) == sorted({*range(900)} - {7, 300})
    assert review(table, keep_wild=True).set_aside == ()


def test_heavy_tails_and_explained_extremes_count():
    rng, nothing = np.random.default_rng(0), pd.DataFrame(index=range(1000))
    tails = (
        lambda: rng.lognormal(0, 2, 1000),
        lambda: rng.pareto(1.1, 1000),
        lambda: rng.standard_t(2, 1000),
        lambda: rng.lognormal(7, 1.5, 1000) * (rng.random(1000) < 0.06),
    )
    assert sum(wild_rows(tail(), nothing).any() for tail in tails for _ in range(100)) <= 2
    area = np.r_[2000, rng.uniform(40, 200, 999)]
    assert not wild_rows(3000 * area, nothing.assign(area=area)).any()
    assert wild_rows(3000 * area, nothing).sum() == 1
