"""A run as one file: what goes in, what comes back, and what is refused."""

import hashlib
import io
import json
import pickle
import random
import zipfile
from dataclasses import replace

import pytest

from tabnet_core import TabNetLensError
from tabnet_core.features.export.stages import keep_upload
from tabnet_core.runs import archive
from tabnet_core.runs.archive import pack_run, unpack_run
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.schedule import Queue
from tabnet_core.runs.status import Status
from tabnet_core.runs.store import Store
from tests.awkward import SAVED_RUN


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def repacked(changes, *, sealed=True):
    """The saved run with some files changed, written as docs/formats.md describes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in (members(SAVED_RUN.read_bytes()) | changes).items():
            if data is not None:
                packed.writestr(name, data)
        packed.comment = b"tabnet-lens run, sha256 " + SAVED_RUN.read_bytes()[-64:]
    start = content.getvalue()[:-64]
    return start + hashlib.sha256(start).hexdigest().encode() if sealed else content.getvalue()


def with_record(**changes):
    record = json.loads(members(SAVED_RUN.read_bytes())["run.json"])
    return {"run.json": json.dumps(record | changes)}


def refused(content, store, match):
    with pytest.raises(TabNetLensError, match=match):
        unpack_run(content, store)
    assert not [path for path in store.home.parent.rglob("*") if path.is_file()]


def test_a_run_comes_back_whole_under_a_new_id_and_owner(finished_run, store):
    back = unpack_run(pack_run(finished_run), store, owner="visitor")
    assert back.id != finished_run.id
    assert back.spec == replace(finished_run.spec, owner="visitor")
    assert [run.id for run in store.runs("visitor")] == [back.id]
    assert all(job.status.done for job in back.automatic_jobs())
    for job in finished_run.automatic_jobs():
        for path in job.folder.glob("[!.]*"):
            assert (back.folder / "stages" / job.key / path.name).read_bytes() == path.read_bytes()
    assert back.model_path("tabnet").read_bytes() == finished_run.model_path("tabnet").read_bytes()


def test_the_owner_and_new_rows_stay_behind(store):
    run = unpack_run(SAVED_RUN.read_bytes(), store, owner="private")
    run.job("predict", upload=keep_upload(run, b"private")).request()
    packed = members(pack_run(run))
    assert packed.keys() == members(SAVED_RUN.read_bytes()).keys()
    assert not [name for name, content in packed.items() if b"private" in content]


def test_importing_starts_no_work(saved_run, tmp_path):
    saved_run.job("repeats").write_status(Status("running", pid=1))
    saved_run.job("masks").write_status(Status("queued"))
    elsewhere = Store(tmp_path / "elsewhere")
    back = unpack_run(pack_run(saved_run), elsewhere)
    assert [back.job(name).status.state for name in ("repeats", "masks")] == 2 * ["interrupted"]
    back.mark_queued()
    assert not Queue(elsewhere).ready


def test_a_file_cut_short_or_changed_in_any_byte_is_refused(store):
    whole, rng = SAVED_RUN.read_bytes(), random.Random(0)
    ends = [*range(0, 120, 3), *range(len(whole) - 200, len(whole), 3)]
    for place in ends + rng.sample(range(len(whole)), 60):
        refused(whole[:place], store, "cut short or altered")
        changed = whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :]
        refused(changed, store, "cut short or altered|no part of a run|larger than")
    refused(whole + b"\0", store, "altered")
    refused(repacked({"stages/tabnet/summary.json": "{}"}, sealed=False), store, "altered")


@pytest.mark.parametrize(
    "name",
    [
        "../outside.json",
        "stages/../../../outside.json",
        "stages/tabnet/../../../outside.json",
        "models\\..\\..\\outside",
        "C:outside",
        "{tmp}/outside.json",
        "stages/tabnet/.stop",
        "stages/tabnet/result.pkl",
    ],
)
def test_a_path_that_is_no_part_of_a_run_is_refused(name, store, tmp_path):
    refused(repacked({name.format(tmp=tmp_path): "{}"}), store, "no part of a run")


def test_a_link_arrives_as_a_plain_file(store):
    link = zipfile.ZipInfo("models/link")
    link.external_attr = 0o120777 << 16
    path = unpack_run(repacked({link: "../../.."}), store).model_path("link")
    assert not path.is_symlink()
    assert path.read_text() == "../../.."


@pytest.mark.parametrize(
    "changes",
    [{"table.parquet": None}, {"table.parquet": b"x"}, {"run.json": "[]"}, {"run.json": None}],
)
def test_a_file_without_a_sound_table_and_record_is_refused(changes, store):
    refused(repacked(changes), store, "not a TabNet Lens run file")


def test_a_newer_format_is_refused_by_name(store):
    newer = with_record(format_version=99) | {"something/new": "x"}
    refused(repacked(newer, sealed=False), store, "version 99, from a newer TabNet Lens")


def test_a_file_that_unpacks_to_too_much_is_refused(store, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 5_000_000)
    refused(repacked({"models/zeros": bytes(5_000_000)}), store, "limit of 5 MB")


def test_a_pickle_in_place_of_a_model_is_never_run(store, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    trap = pickle.dumps(Trap())
    run = unpack_run(repacked({"models/tabnet": trap, "models/xgboost": trap}), store)
    for name in ("tabnet", "xgboost"):
        with pytest.raises(TabNetLensError):
            load_run_model(run, name)
    assert not (tmp_path / "ran").exists()
