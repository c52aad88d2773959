"""The model file: safetensors weights, with a JSON description and a checksum in its header."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tabnet_core.data.cells import plain_level
from tabnet_core.errors import TabNetLensError
from tabnet_core.old_formats import FORMAT_VERSION, upgraded_model
from tabnet_core.writing import write_file

FORMAT = "tabnet-lens-model"

_DESCRIPTION = "description"
# safetensors refuses a header above 100 MB, which very many levels reach. Quotes double in it.
_LONGEST_IN_HEADER = 40_000_000

PathLike = str | os.PathLike[str]


def write_model(path: PathLike, description: dict[str, Any], weights: dict[str, Tensor]) -> None:
    """Write the whole file or, on failure, leave what was there."""
    from safetensors.torch import save

    tensors = {name: value.detach().cpu().clone().contiguous() for name, value in weights.items()}
    parameters = {name: _plain(value) for name, value in description["parameters"].items()}
    text = json.dumps(description | {"parameters": parameters})
    header = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "sha256": _checksum(text, tensors),
    }
    if len(text) > _LONGEST_IN_HEADER:
        tensors[_DESCRIPTION] = torch.frombuffer(bytearray(text, "ascii"), dtype=torch.uint8)
    else:
        header[_DESCRIPTION] = text
    write_file(path, save(tensors, header))


def read_model(path: PathLike) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The description and the weights, on the CPU. Nothing in the file is executed."""
    from safetensors import SafetensorError, safe_open

    if not Path(path).is_file():
        raise TabNetLensError(f"There is no model file at {path}. Check the path.")
    try:
        with safe_open(path, framework="pt") as file:
            header = file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
    except (SafetensorError, OSError) as error:
        raise damaged(path) from error
    version = header.get("format_version", "")
    if header.get("format") != FORMAT or not version.isdecimal():
        raise damaged(path)
    if int(version) > FORMAT_VERSION:
        raise TabNetLensError(
            f"{path} is in model format {version}, from a newer TabNet Lens; this one reads "
            f"format {FORMAT_VERSION}. Upgrade TabNet Lens to open it."
        )
    text = header.get(_DESCRIPTION, "")
    if _DESCRIPTION in tensors:
        text = tensors.pop(_DESCRIPTION).view(torch.uint8).numpy().tobytes().decode("latin-1")
    if header.get("sha256") != _checksum(text, tensors):
        raise damaged(path)
    try:
        description = upgraded_model(json.loads(text), int(version))
        description["parameters"] = {
            name: dict(value["pairs"]) if isinstance(value, dict) else value
            for name, value in description["parameters"].items()
        }
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise damaged(path) from error
    return description, tensors


def damaged(path: PathLike) -> TabNetLensError:
    return TabNetLensError(
        f"{path} is not a TabNet Lens model, or was cut short or altered after it was saved. "
        "Copy it again from the original, or save the model again."
    )


def _checksum(text: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, value in sorted(tensors.items()):
        digest.update(f"{name}{tuple(value.shape)}{value.dtype}".encode())
        digest.update(value.flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    """A constructor argument as JSON. Mappings become pairs, whose keys keep their types."""
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple | set | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return plain_level(value)
