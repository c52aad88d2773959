"""Every setting of one TabNet: a preset's, overridden by the arguments that the user gave."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import torch

from tabnet_core.data.features import NetworkInputs
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_choice, check_number, check_whole
from tabnet_core.models.tabnet.presets import PRESETS, preset_settings
from tabnet_core.nn.blocks import Architecture
from tabnet_core.nn.embeddings import CurveEmbedding, ScalarEmbedding
from tabnet_core.nn.tabnet import TabNetEncoder
from tabnet_core.training.optimizer import Schedule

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
