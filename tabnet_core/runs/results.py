"""Storing any dataclass, and loading it by its annotations.

A result is one zip: `result.json`, which refers to an entry for each array and DataFrame. One
file can be replaced at a stroke, and a zip's checksums show damage.
"""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import cattrs
import numpy as np
import pandas as pd
from cattrs.preconf.json import make_converter
from safetensors import SafetensorError
from safetensors.numpy import load as load_arrays

from tabnet_core.runs import files
from tabnet_core.runs.stage import Result
from tabnet_core.writing import patiently

RESULT_FILE, STATUS_FILE = "result.zip", "status.json"

_FIELDS = "result.json"
_ENTRY = "$entry"
_FORMAT_1_READERS: dict[str, Callable[[bytes], Any]] = {
    ".json": json.loads,
    ".parquet": files.read_parquet,
    ".safetensors": lambda content: (arrays := load_arrays(content)).get("__array__", arrays),
}
_DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, AttributeError)
_LIBRARY_DAMAGE = (zipfile.BadZipFile, SafetensorError, cattrs.BaseValidationError)

_converter = make_converter()
_converter.register_structure_hook(np.ndarray, lambda stored, _: np.asarray(stored))
_converter.register_structure_hook(pd.DataFrame, lambda stored, _: pd.DataFrame(stored))


def save_result(folder: Path, result: object) -> None:
    with files.atomic(folder / RESULT_FILE) as path, zipfile.ZipFile(path, "w") as archive:

        def plain(value: Any) -> Any:
            if is_dataclass(value):
                return {field.name: getattr(value, field.name) for field in fields(value)}
            if isinstance(value, np.generic):
                return value.item()
            suffix, content = _as_bytes(value)
            name = f"{len(archive.filelist)}{suffix}"
            archive.writestr(name, content)
            return {_ENTRY: name}

        archive.writestr(_FIELDS, json.dumps(result, default=plain))


def _as_bytes(value: Any) -> tuple[str, bytes]:
    if isinstance(value, pd.DataFrame):
        return ".parquet", value.to_parquet()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A result cannot hold a {type(value).__name__}.")
    content = io.BytesIO()
    np.save(content, value, allow_pickle=False)
    return ".npy", content.getvalue()


def result_files(folder: Path) -> list[Path]:
    """The one file, or else those of format 1, which had one for each field."""
    if (folder / RESULT_FILE).is_file():
        return [folder / RESULT_FILE]
    found = (path for path in folder.glob("[!.]*") if path.suffix in _FORMAT_1_READERS)
    return sorted(path for path in found if path.name != STATUS_FILE)


def load_result(
    paths: list[Path], kind: type[Result], from_format_1: Callable[[dict[str, Any]], Any]
) -> Result:
    try:
        if paths[0].name == RESULT_FILE:
            return _converter.structure(_unzip(paths[0]), kind)
        stored = {
            path.stem: _FORMAT_1_READERS[path.suffix](patiently(path.read_bytes)) for path in paths
        }
        return _converter.structure(from_format_1(stored), kind)
    except _DAMAGE + _LIBRARY_DAMAGE as error:
        raise files.damaged(paths[0].parent) from error


def _unzip(path: Path) -> Any:
    with zipfile.ZipFile(io.BytesIO(patiently(path.read_bytes))) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}

    def revive(stored: dict[str, Any]) -> Any:
        if list(stored) != [_ENTRY] or str(stored[_ENTRY]) not in entries:
            return stored
        content = entries[stored[_ENTRY]]
        is_frame = stored[_ENTRY].endswith(".parquet")
        return files.read_parquet(content) if is_frame else np.load(io.BytesIO(content))

    return json.loads(entries[_FIELDS], object_hook=revive)
