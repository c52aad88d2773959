from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tabnet_core.data.encoding import TableEncoder
from tabnet_core.models.cautions import find_cautions


def table(rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "area": rng.lognormal(4.5, 0.4, rows).round(),
            "fare": rng.lognormal(2.5, 1, rows).round(2),
            "rooms": rng.integers(1, 6, rows),
            "tip": np.where(rng.random(rows) < 0.3, np.nan, rng.exponential(size=rows)),
            "town": rng.choice(list("abcd"), rows),
            "shop": [f"shop{n}" for n in rng.integers(0, 900, rows)],
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
            "noise": rng.normal(size=rows),
        }
    )


TRAINING, NEW = table(1000, 0), table(300, 1)
LARGEST = TRAINING["area"].max()


def cautions(rows, training=TRAINING):
    encoder = TableEncoder.from_json(TableEncoder.fit(training).to_json())
    model = SimpleNamespace(
        encoder=encoder,
        features=SimpleNamespace(columns=range(8)),
        feature_importances=np.r_[np.full(7, 1 / 7), 0],
        outputs=None,
    )
    return find_cautions(model, rows, encoder.transform(rows))


@pytest.mark.parametrize("rows", [100, 1000])
def test_ordinary_rows_hardly_ever_get_one(rows):
    shares = [cautions(table(300, 50 + seed), table(rows, seed)).marked.mean() for seed in range(8)]
    assert np.mean(shares) < (0.003 if rows > 100 else 0.02)


def test_among_a_thousand_lesser_columns_some_odd_cell_is_ordinary_but_another_unit_is_not():
    genes = pd.DataFrame(np.random.default_rng(0).lognormal(size=(72, 1000))).add_prefix("g")
    encoder = TableEncoder.fit(genes[:60])
    model = SimpleNamespace(encoder=encoder, features=SimpleNamespace(columns=range(1000)))
    for rows, is_marked in [(genes[60:68], False), (1000 * genes[60:], True)]:
        assert (find_cautions(model, rows, encoder.transform(rows)).marked == is_marked).all()


@pytest.mark.parametrize(
    "rows",
    [
        NEW.assign(day=NEW["day"] + pd.Timedelta(days=200)),
        NEW.assign(noise=np.nan),
        NEW.assign(rooms=6),
        NEW[NEW["fare"] > 30],
        NEW.head(0),
    ],
)
def test_later_dates_a_slice_and_a_column_that_does_not_matter_are_ordinary(rows):
    assert cautions(rows).sentence == ""


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"area": 2 * LARGEST}, "area is above its range in training"),
        ({"area": NEW["area"] + 900}, "area is above its range in training"),
        ({"rooms": -3}, "rooms is below its range in training"),
        ({"fare": NEW["fare"] * 100}, "fare is far larger than in training, as if in another unit"),
        (
            {"fare": NEW["fare"] / 1e3},
            "fare is far smaller than in training, as if in another unit",
        ),
        ({"area": np.nan}, "area is blank, unlike in training"),
        ({"tip": np.nan}, "tip is blank, unlike in training"),
        ({"town": "z"}, "town holds a value that training never saw"),
        ({"shop": "x" + NEW["shop"]}, "shop holds a value that training never saw"),
        ({"day": pd.Timestamp("2031-01-01")}, "day is above its range in training"),
    ],
)
def test_each_row_is_told_the_column_and_the_cause(change, text):
    found = cautions(NEW.assign(**change))
    assert set(found.texts) == {text}
    assert f"(300 rows in '{next(iter(change))}')" in found.sentence


def test_one_odd_row_is_found_though_training_had_a_mistyped_cell():
    training = TRAINING.assign(area=TRAINING["area"].mask(TRAINING.index == 0, 999_999))
    found = cautions(NEW.assign(area=NEW["area"].mask(NEW.index == 7, 2 * LARGEST)), training)
    assert np.flatnonzero(found.marked).tolist() == [7]
    assert found.sentence.startswith("Do not rely on the predictions for 1 of 300 rows: values")
