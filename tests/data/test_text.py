import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tabnet_core.data.columns import Supervision, is_free_text
from tabnet_core.data.encoding import TableEncoder

RNG, ROWS = np.random.default_rng(0), 600
FILLER = ["".join(RNG.choice(list("aeioubdgklmnprst"), 5)) for _ in range(200)]
CHINESE = list("的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分对成会可主发年")
CLASS = RNG.integers(0, 3, ROWS)


def messages(cues, filler=FILLER, space=" "):
    return pd.Series([space.join([*RNG.choice(filler, 9), cue]) for cue in cues], name="message")


def learned(cells, y, classes):
    X, train = cells.to_frame(), np.arange(400)
    encoder = TableEncoder.fit(X[:400]).learn(X[:400], Supervision(y[:400], classes))
    return encoder, encoder.transform(X, learned=train)


@pytest.mark.parametrize(
    ("cues", "filler", "space"),
    [(["thanks", "refund"], FILLER, " "), (["好吃", "太慢"], CHINESE, "")],
)
def test_the_telling_word_is_learned_named_and_marked(cues, filler, space):
    y = CLASS % 2
    cells = messages(np.array(cues)[y], filler, space)
    encoder, codes = learned(cells, y, 2)
    assert roc_auc_score(y[400:], codes[400:, 0]) > 0.99
    assert encoder["message"].pushes(1)["word"].iloc[[-1, 0]].tolist() == cues
    text = cells[y == 1].iloc[-1]
    start, end, fall = max(encoder["message"].marks(text, 1), key=lambda mark: mark[2])
    assert text[start:end] in cues[1]
    assert fall > 0


def test_noise_stays_noise_on_the_training_rows_even_with_copies():
    twice = np.r_[np.repeat(np.arange(200), 2), 200:400]
    y = CLASS[twice] % 2
    encoder, codes = learned(messages(["x"] * 400)[twice].reset_index(drop=True), y, 2)
    assert np.ptp(codes) == 0
    assert encoder["message"].pushes(1).empty


def test_each_of_several_classes_gets_its_score():
    encoder, codes = learned(messages(np.array(["bill", "late", "broken"])[CLASS]), CLASS, 3)
    scores = np.column_stack([part.of(codes) for part in encoder.parts(codes)])
    assert (scores.argmax(axis=1) == CLASS).mean() > 0.98


def test_a_saved_text_scores_alike_and_holds_no_rare_word():
    cells = messages(np.where(np.arange(ROWS) < 4, "zqxjv", "plain")).mask(lambda c: c.index == 599)
    encoder, codes = learned(cells, cells.str.count("a").fillna(0).to_numpy(), 0)
    saved = json.dumps(encoder.to_json())
    assert "plain" in encoder["message"].words
    assert not [
        term for term in json.loads(saved)[0]["runs"] + json.loads(saved)[0]["words"] if "q" in term
    ]
    again = TableEncoder.from_json(json.loads(saved)).transform(cells.to_frame())
    np.testing.assert_array_equal(again[400:], codes[400:])
    assert np.isnan(codes[599, 0])


def capitals(count):
    return " ".join(word.title() for word in RNG.choice(FILLER, count))


@pytest.mark.parametrize(
    "cell",
    [
        lambda n: capitals(2),
        lambda n: capitals(3),
        lambda n: f"{capitals(2).replace(' ', '')}, Mr. {capitals(2)}",
        lambda n: f"{n} {capitals(1)} Street, {capitals(2)}",
        lambda n: f"北京市朝阳区建国路{n}号",
        lambda n: f"{n * 7919:08x}@example.org",
        lambda n: f"one of only {n % 9} answers to this question",
    ],
)
def test_names_addresses_ids_and_set_answers_are_no_text(cell):
    assert not is_free_text(pd.Series([cell(n) for n in range(300)]))
