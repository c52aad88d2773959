"""Fit a TabNet on a problem, and predict with it."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch

from tabnet_core.data.features import Features
from tabnet_core.data.problem import Problem
from tabnet_core.models.network import Predictor
from tabnet_core.models.rows import Rows, learning_rows, usable_columns
from tabnet_core.models.screening import WIDEST_UNSCREENED, screen_columns
from tabnet_core.models.tabnet import explanation
from tabnet_core.models.tabnet.compiling import compiled_form
from tabnet_core.models.tabnet.pretrainer import FittedPretrainer
from tabnet_core.models.tabnet.settings import Settings
from tabnet_core.models.tabnet.transfer import inherited_features, inherited_settings
from tabnet_core.nn.layers import block_rows
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.devices import choose_device, with_cpu_fallback
from tabnet_core.training.loop import train
from tabnet_core.training.progress import Callback
from tabnet_core.training.supervised import SupervisedObjective


@dataclass(kw_only=True, eq=False, repr=False)
class FittedTabNet(Predictor):
    family = "TabNet"
    settings: Settings
    # The mean aggregate mask of the problem's given rows, and the member closest to that mean.
    feature_importances: np.ndarray = field(default_factory=lambda: np.zeros(0))
    member: int = 0

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        pretrained: FittedPretrainer | None = None,
        watch: Callable[[Any], object] = lambda model: None,
        **arguments: Any,
    ) -> Self:
        """`arguments` are `TabNetRegressor`'s.

        `watch` is handed the model before it trains, so that `progress` can look at its masks.
        """
        started = time.perf_counter()
        excluded = list(problem.excluded) or None
        arguments = {"preset": "default", "exclude": excluded, "random_state": seed} | arguments
        training, validation, mean, spread = learning_rows(problem)
        usable = usable_columns(training.codes)
        settings, features = _plan(problem, training, usable, arguments, pretrained, seed)
        model = cls(
            arguments=arguments,
            encoder=problem.encoder,
            features=features,
            settings=settings,
            classes=problem.classes,
            target_mean=mean,
            target_spread=spread,
            screened_out=[problem.names[i] for i in sorted({*usable} - {*features.columns})],
        )
        examples = training.examples(features)
        checks = validation.examples(features) if len(validation) else None

        def train_on(device: torch.device) -> None:
            generator = torch.Generator().manual_seed(seed)
            model.network = network = model.build(generator)
            if pretrained is not None:
                network.encoder.load_state_dict(pretrained.network.encoder.state_dict())
            objective = SupervisedObjective(
                network.to(device), examples, checks, model.n_outputs, settings.sparsity_loss
            )
            watch(model)
            model.record(train(network, objective, settings, generator, progress))

        with_cpu_fallback(train_on, choose_device(arguments.get("device", "auto")))
        model.feature_importances, model.member = model.summarise(problem.codes[problem.given_rows])
        model.fit_seconds = time.perf_counter() - started
        return model

    def build(self, generator: torch.Generator) -> TabNet:
        encoder = self.settings.build_encoder(self.features, generator)
        return TabNet(encoder, self.n_outputs, generator)

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        compiled = compiled_form(self.network)
        if compiled is None:
            return super().outputs(codes)
        size = 4 * block_rows(self.network)  # no activations are kept, so more rows fit
        blocks = [
            compiled.outputs(self.features.transform(codes[start : start + size]))
            for start in range(0, max(len(codes), 1), size)
        ]
        return self.in_target_units(np.concatenate(blocks))

    masks = explanation.masks
    trace = explanation.trace
    member_aggregates = explanation.member_aggregates
    summarise = explanation.summarise

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "settings": asdict(self.settings),
            "importances": self.feature_importances.tolist(),
            "member": self.member,
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        return super().read(description) | {
            "settings": Settings(**description["settings"]),
            "feature_importances": np.array(description["importances"]),
            "member": description["member"],
        }


def _plan(
    problem: Problem,
    training: Rows,
    columns: list[int],
    arguments: dict[str, Any],
    pretrained: FittedPretrainer | None,
    seed: int,
) -> tuple[Settings, Features]:
    """The network's settings, and the columns that it sees."""
    outputs = len(problem.classes) or 1
    if pretrained is not None:
        features = inherited_features(pretrained, problem)
        own = Settings.choose(arguments, len(training), len(features.columns), outputs)
        return replace(own, **inherited_settings(pretrained, arguments)), features
    if arguments["preset"] != "paper" and len(columns) > WIDEST_UNSCREENED:
        columns = screen_columns(training, columns, seed)
    settings = Settings.choose(arguments, len(training), len(columns), outputs)
    knots = settings.embedding_width > 0
    return settings, Features.fit(
        training.codes, problem.encoder, columns, knots=knots, signal=training.signal()
    )
