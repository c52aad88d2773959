"""Storing any dataclass, and loading it by its annotations.

A result is one zip: `result.json`, which refers to an entry for each array and DataFrame. One
file can be replaced at a stroke, and a zip's checksums show damage.
"""

import io
import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import cattrs
import numpy as np
import pandas as pd
from cattrs.preconf.json import make_converter
from safetensors import SafetensorError

from tabnet_core import old_formats
from tabnet_core.runs import files
from tabnet_core.runs.stage import Result
from tabnet_core.writing import patiently

RESULT_FILE, STATUS_FILE = "result.zip", "status.json"

_FIELDS = "result.json"
_ENTRY = "$entry"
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
        archive.comment = b"%d" % old_formats.FORMAT_VERSION


def _as_bytes(value: Any) -> tuple[str, bytes]:
    if isinstance(value, pd.DataFrame):
        return ".parquet", value.to_parquet()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A result cannot hold a {type(value).__name__}.")
    content = io.BytesIO()
    np.save(content, value, allow_pickle=False)
    return ".npy", content.getvalue()


def result_files(folder: Path) -> list[Path]:
    path = folder / RESULT_FILE
    return [path] if path.is_file() else old_formats.loose_result_files(folder)


def load_result(paths: list[Path], kind: type[Result], name: str = "") -> Result:
    """`name` is that of its stage or choice."""
    try:
        if paths[0].name == RESULT_FILE:
            stored = old_formats.upgraded_result(name, *_unzip(paths[0]))
        else:
            stored = old_formats.read_loose_result(name, paths, files.read_parquet)
        return _converter.structure(stored, kind)
    except _DAMAGE + _LIBRARY_DAMAGE as error:
        raise files.damaged(paths[0].parent) from error


def _unzip(path: Path) -> tuple[Any, bytes]:
    """The fields, and the comment that names their format."""
    with zipfile.ZipFile(io.BytesIO(patiently(path.read_bytes))) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}

    def revive(stored: dict[str, Any]) -> Any:
        if list(stored) != [_ENTRY] or str(stored[_ENTRY]) not in entries:
            return stored
        content = entries[stored[_ENTRY]]
        is_frame = stored[_ENTRY].endswith(".parquet")
        return files.read_parquet(content) if is_frame else np.load(io.BytesIO(content))

    return json.loads(entries[_FIELDS], object_hook=revive), archive.comment
