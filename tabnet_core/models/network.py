"""A trained network with what turns a table's codes into its inputs, and how it is saved."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from tabnet_core.data.cells import Level
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import NetworkInputs
from tabnet_core.models.files import PathLike, damaged, read_model, write_model
from tabnet_core.models.registry import Model
from tabnet_core.nn.layers import block_rows
from tabnet_core.training.devices import choose_device
from tabnet_core.training.progress import Progress
from tabnet_core.training.supervised import average_members

# Blocks are padded to a multiple of this, so that every row takes the same vectorised path and
# scores the same alone as in any batch.
_ALIGNMENT = 64
_ROWS_PLACED_AT_ONCE = 32 * 1024


@dataclass(kw_only=True, eq=False, repr=False)
class FittedNetwork:
    """A subclass gives `build`, and adds its own fields to `describe` and `read`."""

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
            "device": self.device,
            "threads": self.threads,
            "fit_seconds": self.fit_seconds,
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        """The fields, from what `describe` gave."""
        return {
            "arguments": description["parameters"],
            "encoder": TableEncoder.from_json(description["encoder"]),
            "features": NetworkInputs.from_json(description["features"]),
            "history": pd.DataFrame(description["history"]),
            **{name: description[name] for name in ("device", "threads", "fit_seconds")},
        }


@dataclass(kw_only=True, eq=False, repr=False)
class Predictor(FittedNetwork, Model):
    """For a network that maps inputs to `(logits, extras)`."""

    family: ClassVar[str]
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
            "screened_out": self.screened_out,
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        mean, spread = description["target_scale"]
        return super().read(description) | {
            "classes": description["target"]["classes"],
            "target_mean": mean,
            "target_spread": spread,
            "screened_out": description["screened_out"],
        }
