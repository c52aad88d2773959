from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tabnet_core import TabNetLensError
from tabnet_core.runs.results import load_result, result_files, save_result


@dataclass(frozen=True)
class Part:
    score: float
    limits: tuple[int, int]
    level: str | float | None = None


@dataclass
class Whole:
    parts: dict[str, list[Part]]
    arrays: dict[str, np.ndarray]
    frame: pd.DataFrame | None = None
    added_later: list[str] = field(default_factory=list)


WHOLE = Whole(
    {"$entry": [Part(np.float32(0.5), (np.int64(1), 2), "1"), Part(np.inf, (0, 0), 1.5)]},
    {"strided": np.arange(12, dtype=np.int8).reshape(3, 4).T, "empty": np.zeros((0, 2))},
    pd.DataFrame({"名": ["a", None], "day": pd.to_datetime(["2024-01-01", None])}, index=[3, 1]),
)


def loaded(folder):
    return load_result(result_files(folder), Whole)


def test_a_result_comes_back_with_its_types(tmp_path):
    save_result(tmp_path, WHOLE)
    found = loaded(tmp_path)
    assert found.parts == WHOLE.parts
    np.testing.assert_equal(found.arrays, WHOLE.arrays)
    assert found.arrays["strided"].dtype == np.int8
    pd.testing.assert_frame_equal(found.frame, WHOLE.frame)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    save_result(tmp_path, WHOLE)
    (path,) = result_files(tmp_path)
    content, refused = path.read_bytes(), 0
    for at in range(0, len(content), 7):
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x11]) + content[at + 1 :])
        try:
            found = loaded(tmp_path)
        except TabNetLensError:
            refused += 1
        else:
            assert found.parts == WHOLE.parts
            np.testing.assert_equal(found.arrays, WHOLE.arrays)
            assert found.frame.equals(WHOLE.frame)
    assert refused > len(content) / 14
