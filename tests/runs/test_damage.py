"""Damage to any one file of a finished run: it is harmless, or named; and resuming mends it."""

import numpy as np
import pytest

from tabnet_core import TabNetLensError, load_run
from tabnet_core.analysis.results import results_of
from tabnet_core.runs.execute import run_here


def flip_a_bit(path, rng):
    content = bytearray(path.read_bytes())
    content[rng.integers(len(content))] ^= 1 << rng.integers(8)
    path.write_bytes(content)


def truncate(path, rng):
    content = path.read_bytes()
    path.write_bytes(content[: rng.integers(len(content) - 1)])


def delete(path, rng):
    path.unlink()


def states(run):
    return {job.key: job.status.state for job in run.automatic_jobs()}


def found_by(run):
    """Without what a damaged name or clock may change harmlessly."""
    return {key: value for key, value in results_of(run).items() if key not in ("name", "created")}


@pytest.mark.parametrize("harm", [flip_a_bit, truncate, delete])
def test_a_run_with_any_one_damaged_file_is_right_or_says_so(harm, own_run, store):
    rng, whole = np.random.default_rng(0), found_by(own_run)
    places = ["*.*", "models/*", *(f"stages/{key}/*" for key in states(own_run))]
    paths = sorted(p for place in places for p in own_run.folder.glob(place) if p.name[0] != ".")
    assert len(paths) > 20
    for path in paths:
        content = path.read_bytes()
        harm(path, rng)
        try:
            run = store.open(own_run.id)
            is_shown_complete = set(states(run).values()) == {"done"}
            assert not is_shown_complete or found_by(run) == whole, path
        except TabNetLensError as error:
            assert path.name in str(error) or "format version" in str(error), path
        path.write_bytes(content)
    assert found_by(store.open(own_run.id)) == whole


def test_resuming_rebuilds_only_what_is_damaged(own_run):
    ranks = load_run(own_run.id).ranking.ranks
    before = {job.key: job.status for job in own_run.automatic_jobs()}
    truncate(own_run.model_path("tabnet"), np.random.default_rng(0))
    (own_run.job("rankings").folder / "result.zip").unlink()
    with pytest.raises(TabNetLensError, match=r"models/tabnet.*stages/rankings/.*--resume"):
        results_of(own_run)

    run_here(own_run)
    assert set(states(own_run).values()) == {"done"}
    rerun = {job.key for job in own_run.automatic_jobs() if job.status != before[job.key]}
    assert rerun == {"tabnet", "rankings"}
    assert load_run(own_run.id).ranking.ranks.equals(ranks)


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("models/tabnet", "tabnet"),
        ("models/xgboost", "comparison"),
        ("stages/rankings/index.json", "rankings"),
        ("stages/masks/sample.safetensors", "masks"),
    ],
)
@pytest.mark.parametrize("harm", [truncate, delete])
def test_damage_to_a_run_of_format_1_is_seen_too(saved_run, name, stage, harm):
    harm(saved_run.folder / name, np.random.default_rng(0))
    assert [key for key, state in states(saved_run).items() if state == "damaged"] == [stage]


def test_results_of_an_older_version_go_with_its_lost_model(saved_run):
    saved_run.model_path("tabnet").unlink()
    saved_run.start()
    assert saved_run.job("masks").result_so_far is None
    assert saved_run.job("rankings").status.done
