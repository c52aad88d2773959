"""A trained network with what turns a table's codes into its inputs, and its file.

The file holds safetensors weights, with a JSON description and a checksum in its header.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from tabnet_core.data.cells import Level, plain_level
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import NetworkInputs
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.registry import Model
from tabnet_core.nn.layers import block_rows
from tabnet_core.old_formats import FORMAT_VERSION, upgraded_model
from tabnet_core.training.devices import choose_device
from tabnet_core.training.progress import Progress
from tabnet_core.training.supervised import average_members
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


# Blocks are padded to a multiple of this, so that every row takes the same vectorised path and
# scores the same alone as in any batch.
_ALIGNMENT = 64
_ROWS_PLACED_AT_ONCE = 32 * 1024


@dataclass(kw_only=True, eq=False, repr=False)
class FittedNetwork:
    """A subclass gives `build`, and adds its own fields to `plain`, or to `describe` and `read`."""

    plain: ClassVar[tuple[str, ...]] = ("device", "threads", "fit_seconds")  # saved as they are

    arguments: dict[str, Any]  # of the public estimator that would fit the same
    encoder: TableEncoder
    features: NetworkInputs
    network: Any = None
    history: pd.DataFrame = field(default_factory=pd.DataFrame)  # a `Progress` an epoch
    device: str = "cpu"  # where it was trained
    threads: int = 1
    fit_seconds: float = 0.0

    @property
    def estimator_name(self) -> str:
        raise NotImplementedError

    def build(self, generator: torch.Generator) -> nn.Module:
        """An untrained network of this model's shape."""
        raise NotImplementedError

    def record(self, epochs: list[Progress]) -> None:
        self.history = pd.DataFrame(map(asdict, epochs))
        self.device, self.threads = epochs[-1].device, torch.get_num_threads()

    def input_blocks(self, codes: np.ndarray) -> Iterator[tuple[slice, Tensor]]:
        """Each block's rows, and its inputs followed by rows of padding."""
        device, size = next(self.network.parameters()).device, block_rows(self.network)
        for outer in range(0, max(len(codes), 1), _ROWS_PLACED_AT_ONCE):
            inputs = self.features.transform(codes[outer : outer + _ROWS_PLACED_AT_ONCE])
            for inner, block in enumerate(torch.from_numpy(inputs).to(device).split(size)):
                rows = slice(outer + inner * size, outer + inner * size + len(block))
                padding = -len(block) % _ALIGNMENT if len(block) else _ALIGNMENT
                yield rows, nn.functional.pad(block, (0, 0, 0, padding))

    def save(self, path: PathLike, **about: Any) -> None:
        """Write a file that `load_model` opens as an estimator. `about` overrides `describe`."""
        write_model(path, self.describe() | about, self.network.state_dict())

    @classmethod
    def load(cls, path: PathLike, device: str = "auto") -> Self:
        return cls.restore(path, *read_model(path), device)

    @classmethod
    def restore(
        cls, path: PathLike, description: dict[str, Any], weights: dict[str, Tensor], device: str
    ) -> Self:
        try:
            model = cls(**cls.read(description))
            model.network = model.build(torch.Generator()).eval()
            model.network.load_state_dict(weights)
        except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
            raise damaged(path) from error
        model.network.to(choose_device(device))
        return model

    def describe(self) -> dict[str, Any]:
        """Everything but the weights, as JSON."""
        return {
            "class": self.estimator_name,
            "parameters": self.arguments,
            "labels": self.encoder.names,
            "matches_by_name": True,
            "encoder": self.encoder.to_json(),
            "features": self.features.to_json(),
            "history": self.history.to_dict("list"),
            **{name: getattr(self, name) for name in self.plain},
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        """The fields, from what `describe` gave."""
        return {
            "arguments": description["parameters"],
            "encoder": TableEncoder.from_json(description["encoder"]),
            "features": NetworkInputs.from_json(description["features"]),
            "history": pd.DataFrame(description["history"]),
            **{name: description[name] for name in cls.plain},
        }


@dataclass(kw_only=True, eq=False, repr=False)
class Predictor(FittedNetwork, Model):
    """For a network that maps inputs to `(logits, extras)`."""

    family: ClassVar[str]
    plain = (*FittedNetwork.plain, "screened_out")
    classes: list[Level]  # empty for regression
    target_mean: float = 0.0
    target_spread: float = 1.0
    screened_out: list[str] = field(default_factory=list)

    @property
    def estimator_name(self) -> str:
        return self.family + ("Classifier" if self.classes else "Regressor")

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or 1

    @property
    def size_bytes(self) -> int:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder) / "model")
            return (Path(folder) / "model").stat().st_size

    def curve(self) -> pd.DataFrame:
        """Without the trial fits, which were discarded."""
        curve = self.history.query("trial == 0")[["seconds", "valid_loss"]]
        if self.classes:
            return curve
        return curve.assign(valid_loss=np.sqrt(curve["valid_loss"]) * self.target_spread)

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        blocks = [
            average_members(logits)[: rows.stop - rows.start].cpu().numpy()
            for rows, logits, _ in self.passes(codes)
        ]
        return self.in_target_units(np.concatenate(blocks))

    def in_target_units(self, outputs: np.ndarray) -> np.ndarray:
        outputs = outputs.astype(float)
        if outputs.shape[1] == 1:
            return outputs * self.target_spread + self.target_mean
        return outputs / outputs.sum(axis=1, keepdims=True)

    def passes(self, codes: np.ndarray) -> Iterator[tuple[slice, Tensor, Any]]:
        """Each block's rows, logits and extras. The tensors still hold the padding, at the end."""
        for rows, inputs in self.input_blocks(codes):
            with torch.inference_mode():
                logits, extras = self.network(inputs)
            yield rows, logits, extras

    def describe(self) -> dict[str, Any]:
        task = "classification" if self.classes else "regression"
        return super().describe() | {
            "target": {"task": task, "classes": self.classes},
            "target_scale": (self.target_mean, self.target_spread),
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        mean, spread = description["target_scale"]
        return super().read(description) | {
            "classes": description["target"]["classes"],
            "target_mean": mean,
            "target_spread": spread,
        }
