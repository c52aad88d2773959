"""TabNet's presets: every setting, from the table's shape and the arguments that the user gave."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import torch

from tabnet_core.data.features import Features
from tabnet_core.errors import TabNetLensError
from tabnet_core.estimators.arguments import check_choice, check_number, check_whole
from tabnet_core.nn.blocks import Architecture
from tabnet_core.nn.embeddings import CurveEmbedding, ScalarEmbedding
from tabnet_core.nn.tabnet import Steps, TabNetEncoder
from tabnet_core.training.schedule import Schedule

PRESETS = ("default", "thorough", "paper")

_LEAST_WHOLE = {
    "n_d": 1,
    "n_a": 1,
    "n_steps": 1,
    "n_shared": 0,
    "n_independent": 0,
    "n_members": 1,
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

    @classmethod
    def choose(cls, arguments: dict[str, Any], rows: int, features: int, outputs: int) -> Self:
        """`arguments` are the estimator's; None leaves one to the preset."""
        preset = check_choice("preset", arguments["preset"], PRESETS)
        given = checked_arguments(arguments)
        if preset == "paper":
            chosen = _paper(rows, given)
        else:
            chosen = _default(rows, features, outputs, given, thorough=preset == "thorough")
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
        return {name: everything[name] for name in [*names, "embedding_width", "roughness"]}

    def build_encoder(self, features: Features, generator: torch.Generator) -> TabNetEncoder:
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
        )
        return TabNetEncoder(curves, self, generator)

    def sparsity_loss(self, steps: Steps, update: int) -> torch.Tensor:
        return steps.entropy() * (
            self.lambda_sparse * min(1, (update + 1) / (self.sparsity_ramp + 1))
        )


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
    return given


def _default(
    rows: int, features: int, outputs: int, given: dict[str, Any], *, thorough: bool
) -> dict[str, Any]:
    """docs/model.md says what each of these buys."""
    batch_size = given.get("batch_size", min(512 if rows < 100_000 else 1024, max(rows // 8, 16)))
    batches = max(rows // batch_size, 1)
    width = (32 if outputs > 2 else 16) * (2 if thorough else 1)
    updates = 4000 if thorough else 400
    learning_rate = given.get("learning_rate", 0.02)
    return {
        "n_members": 8 if thorough else 4,
        "n_d": width,
        "n_a": width,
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
        "frequency": 3.0,
        "roughness": 3.0,
        "lambda_sparse": 3e-3,
        "sparsity_ramp": 150,
        "batch_size": batch_size,
        "max_epochs": max(math.ceil(updates / batches), 60 if thorough else 15),
        "patience": max(math.ceil(updates / 8 / batches), 2),
        "tolerance": 0.001 if thorough else 0.004,
        "learning_rate": learning_rate,
        "matrix_rate": 2 * learning_rate,
        "weight_decay": 0.05,
        "second_moment": 0.95,
        "warmup": 15,
        "averaging": 0.12,
    }


def _paper(rows: int, given: dict[str, Any]) -> dict[str, Any]:
    """The published network, with the paper's settings for Syn4 to Syn6."""
    batch_size = given.get("batch_size", min(3000, max(rows // 3, 16)))
    batches = max(rows // batch_size, 1)
    return {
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
        "max_epochs": math.ceil(4000 / batches),
        "patience": math.ceil(500 / batches),
        "learning_rate": 0.02,
        "decay_factor": 0.7,
        "decay_every": 200,
    }
