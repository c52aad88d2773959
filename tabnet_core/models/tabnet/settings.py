"""Every setting of one TabNet: a preset's, which follow the table's shape, then the user's own."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import torch

from tabnet_core.data.features import NetworkInputs
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_choice, check_number, check_whole
from tabnet_core.nn.blocks import Architecture
from tabnet_core.nn.embeddings import CurveEmbedding, ScalarEmbedding
from tabnet_core.nn.tabnet import TabNetEncoder
from tabnet_core.training.optimizer import Schedule

PRESETS = ("default", "fast", "thorough", "paper")
CROSS_FITTED = ("default", "thorough")
FOLDS = 5

Choices = dict[str, Any]


def preset_settings(preset: str, rows: int, features: int, outputs: int, given: Choices) -> Choices:
    """`outputs` is 0 in pretraining. Lengths and rates follow a `given` batch size and rate."""
    if preset == "paper":
        return _paper(rows, given)
    is_default = preset == "default" and outputs > 0
    # A small table's classes are learned in a few dozen updates, and memorised soon after. Bolder
    # updates do the first better, and a stronger decay puts off the second.
    rate, decay = (0.035, 0.4) if is_default and outputs > 1 and rows < 5000 else (0.02, 0.1)
    chosen = {"learning_rate": rate, "weight_decay": decay} | given
    settings = _network(rows, features, outputs) | _training(rows, chosen)
    batches = _batches(rows, settings["batch_size"])
    if is_default:
        # The network for three classes or more is wider, and a member costs three times as much.
        is_costly = rows >= (5000 if outputs > 2 else 16_000)
        settings |= {"n_members": FOLDS if is_costly else 20 if rows < 10_000 else 10}
        settings |= _length(batches, updates=600, epochs=25, idle_updates=50, idle_epochs=2)
        settings |= {"tolerance": 0.002, "variance_floor": 1.0}
    if preset == "thorough":
        settings |= {"n_members": 10, "n_d": 32, "n_a": 32}
        settings |= _length(batches, updates=6000, epochs=40, idle_updates=500, idle_epochs=5)
        settings |= {"tolerance": 0.001, "lambda_sparse": _sparsity(rows, least=0.002)}
    if outputs == 0:
        # Rebuilding every column takes a wide decision, and gains nothing from sparse masks.
        settings |= {"n_members": 8, "n_d": 48, "n_a": 16, "lambda_sparse": 0.0}
        settings |= {"frequency": 1.0, "roughness": 1.5}
    return settings


def _network(rows: int, features: int, outputs: int) -> Choices:
    n_d, n_a, members = (32, 16, 8) if outputs > 2 else (16, 4, 12)
    return {
        # Members disagree most on small tables, where they also cost least.
        "n_members": members if rows < 10_000 else 4,
        "n_d": n_d,
        "n_a": n_a,
        "n_steps": 3,
        "gamma": 1.5,
        "n_shared": 1,
        "n_independent": 1,
        "mask_type": "sparsemax",
        "virtual_batch_size": None,
        "momentum": 0.02,
        # An even mask has entries of 1 / features, so scores must be on that scale too.
        "score_scale": 3.3 / features,
        "attention_gain": 0.1,
        "input_scale": features**0.5,
        "embedding_width": 4 if features <= 32 else 3,
        "frequency": 4.0,
        "roughness": 4.5,
        "lambda_sparse": _sparsity(rows, least=0.004),
        "sparsity_ramp": 150,
    }


def _training(rows: int, given: Choices) -> Choices:
    batch_size = given.get("batch_size", min(512 if rows < 100_000 else 1024, max(rows // 8, 16)))
    learning_rate = given["learning_rate"]
    # A few hundred validation rows give a jumpy curve, which needs longer to judge.
    idle_updates = 50 if rows >= 1000 else 100
    return {
        **_length(_batches(rows, batch_size), 400, 15, idle_updates, idle_epochs=2),
        "batch_size": batch_size,
        "tolerance": 0.004,
        "learning_rate": learning_rate,
        "matrix_rate": 2.5 * learning_rate,
        "weight_decay": given["weight_decay"],
        "second_moment": 0.95,
        "warmup": 15,
        "averaging": 0.12,
    }


def _paper(rows: int, given: Choices) -> Choices:
    """The published network, with the paper's settings for Syn4 to Syn6."""
    batch_size = given.get("batch_size", min(3000, max(rows // 3, 16)))
    return {
        **_length(_batches(rows, batch_size), 4000, 1, idle_updates=500, idle_epochs=2),
        "n_members": 1,
        "n_d": 16,
        "n_a": 16,
        "n_steps": 5,
        "gamma": 1.5,
        "n_shared": 2,
        "n_independent": 2,
        "mask_type": "sparsemax",
        "virtual_batch_size": 100,
        "momentum": 0.3,
        "score_scale": 1.0,
        "attention_gain": 1.0,
        "input_scale": 1.0,
        "lambda_sparse": 0.005,
        "batch_size": batch_size,
        "learning_rate": 0.02,
        "decay_factor": 0.7,
        "decay_every": 200,
    }


def _sparsity(rows: int, least: float) -> float:
    """Like any prior it weighs less as rows grow, but a short run needs some to shed noise."""
    return min(max(60 / rows, least), 0.02)


def _batches(rows: int, batch_size: int) -> int:
    return max(rows // batch_size, 1)


def _length(
    batches: int, updates: int, epochs: int, idle_updates: int, idle_epochs: int
) -> Choices:
    """The most training, and the patience: each the longer of so many updates and epochs."""
    return {
        "max_epochs": max(math.ceil(updates / batches), epochs),
        "patience": max(math.ceil(idle_updates / batches), idle_epochs),
    }


_LEAST_WHOLE = {
    "n_d": 1,
    "n_a": 1,
    "n_steps": 1,
    "n_shared": 0,
    "n_independent": 0,
    "n_members": 1,
    "max_columns": 1,
    "virtual_batch_size": 2,
    "max_epochs": 1,
    "patience": 1,
    "batch_size": 2,
    "decay_every": 1,
}
_NUMBER_RANGE = {
    "gamma": (1.0, math.inf),
    "lambda_sparse": (0.0, math.inf),
    "learning_rate": (1e-9, math.inf),
    "momentum": (1e-9, 1.0),
    "decay_factor": (1e-9, 1.0 + 1e-9),
}


@dataclass(frozen=True)
class Settings(Schedule, Architecture):
    lambda_sparse: float = 0.0
    sparsity_ramp: int = 0  # updates over which the sparsity loss comes in
    embedding_width: int = 0  # of the curve embedding; 0 gives the paper's scalar one
    frequency: float = 0.0
    roughness: float = 0.0
    variance_floor: float = 0.05
    max_columns: int | None = None

    @classmethod
    def choose(cls, arguments: dict[str, Any], rows: int, features: int, outputs: int) -> Self:
        """`arguments` are the estimator's; None leaves one to the preset. No outputs: no target."""
        preset = check_choice("preset", arguments["preset"], PRESETS)
        given = checked_arguments(arguments)
        chosen = preset_settings(preset, rows, features, outputs, given)
        settings = cls(**chosen | given)
        if settings.n_shared + settings.n_independent == 0:
            raise TabNetLensError(
                "n_shared=0 and n_independent=0 leave no layer. Set one of them to 1 or more."
            )
        return settings

    def network_settings(self) -> dict[str, Any]:
        """Those that fix the encoder's weights and what they mean."""
        names = [field.name for field in fields(Architecture)]
        everything = asdict(self)
        names += ["embedding_width", "roughness", "variance_floor"]
        return {name: everything[name] for name in names}

    def build_encoder(self, features: NetworkInputs, generator: torch.Generator) -> TabNetEncoder:
        if not self.embedding_width:
            scalars = ScalarEmbedding(features.level_counts, self.n_members, generator)
            return TabNetEncoder(scalars, self, generator)
        curves = CurveEmbedding(
            features.slot_counts,
            features.knot_scores,
            self.n_members,
            self.embedding_width,
            generator,
            frequency=self.frequency,
            roughness=self.roughness,
            variance_floor=self.variance_floor,
        )
        return TabNetEncoder(curves, self, generator, features.feature_of)

    def sparsity_weight(self, update: int) -> float:
        return self.lambda_sparse * min(1, (update + 1) / (self.sparsity_ramp + 1))


def checked_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that override a preset's settings."""
    given: dict[str, Any] = {}
    for name, value in arguments.items():
        if value is None:
            continue
        if name in _LEAST_WHOLE:
            given[name] = check_whole(name, value, least=_LEAST_WHOLE[name])
        elif name in _NUMBER_RANGE:
            least, below = _NUMBER_RANGE[name]
            given[name] = check_number(name, value, least=least, below=below)
        elif name == "mask_type":
            given[name] = check_choice(name, value, ("sparsemax", "entmax"))
    if "max_columns" in given and arguments.get("preset") == "paper":
        raise TabNetLensError(
            "The paper's attention reads every cell, so preset='paper' cannot keep to max_columns. "
            "Use another preset, or leave max_columns out."
        )
    return given
