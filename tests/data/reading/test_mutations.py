"""Seeded property test: a mutated file gives a table or a refusal, never a traceback."""

import io
import random
import zipfile

import pytest

from tabnet_core import TabNetLensError
from tests.data.reading.helpers import read, zipped
from tests.data.reading.test_formats import FORMATS

MESSY = (
    'Report\n\nid,"size",time,day,price\n,kg,,,\n007,"5 kg",1:30:00,2017Q1,"$1,200.50"\n'
    "012,<7 kg,45:00,31/01/2024 6:15 PM,€3K\n150,9.5 kg*,2h 5m,2024-W05,: c\nTotal,,,,\n* us\n"
)
SEEDS = {"messy": lambda: MESSY, **FORMATS}
PIECES = [bytes([byte]) for byte in b"\0\n\r\t \"',;|\\{}[]:.-%0e\xe9\xff"] + [b"9" * 30, b"null"]


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at, size = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 1, 8, len(data)])
        copied = bytes(data[rng.randrange(len(data) + 1) :][: rng.randint(1, 40)])
        data[at : at + size] = rng.choice(
            [b"", rng.choice(PIECES), rng.randbytes(size % 9), copied]
        )
    return bytes(data)


def mutated_file(content, rng):
    """Inside a zip half of the time, or its checksums would stop every change."""
    if not content.startswith(b"PK") or rng.random() < 0.5:
        return mutated(content, rng)
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([name for name in parts if "sheet" in name or "content" in name] or [*parts])
    return zipped(parts | {name: mutated(parts[name], rng)})


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_gives_a_table_or_a_refusal(name, seeds=range(12)):
    content = SEEDS[name]()
    content = content.encode() if isinstance(content, str) else content
    for seed in seeds:
        try:
            table, _ = read(mutated_file(content, random.Random(seed)))
        except TabNetLensError:
            continue
        assert table.size and table.columns.is_unique, seed
