"""Fit a TabNet on a problem, and predict with it."""

import itertools
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import torch

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.network import Predictor
from tabnet_core.models.tabnet import explanation
from tabnet_core.models.tabnet.closing import open_inputs
from tabnet_core.models.tabnet.plan import Plan
from tabnet_core.models.tabnet.pretrainer import FittedPretrainer
from tabnet_core.models.tabnet.ranges import FEWEST_ROWS, Ranges
from tabnet_core.models.tabnet.settings import Settings
from tabnet_core.nn.layers import block_rows
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.devices import (
    choose_device,
    compiled_form,
    load_kernels,
    with_cpu_fallback,
)
from tabnet_core.training.held_out import calibrate
from tabnet_core.training.loop import train
from tabnet_core.training.progress import Callback, Course
from tabnet_core.training.supervised import TabNetObjective

_SHARE_OF_A_TRIAL = 0.15  # of the work still to do


@dataclass(kw_only=True, eq=False, repr=False)
class FittedTabNet(Predictor):
    family = "TabNet"
    settings: Settings
    log_ceiling: float | None = None  # see `TabNet`
    closed: list[str] = field(default_factory=list)  # the columns that trial fits did without
    # The mean aggregate mask of the problem's given rows, and the member closest to that mean.
    feature_importances: np.ndarray = field(default_factory=lambda: np.zeros(0))
    member: int = 0
    ranges: Ranges | None = None
    is_calibrated: bool = False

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
        excluded = list(problem.excluded) or None
        arguments = {"preset": "default", "exclude": excluded, "random_state": seed} | arguments
        if arguments["preset"] != "paper":
            load_kernels()  # before the clock starts, since the first time compiles them
        started, course, trials = time.perf_counter(), Course(progress), itertools.count(1)
        plan = Plan.of(problem, arguments, pretrained, seed)
        model = cls(
            arguments=arguments,
            encoder=problem.encoder,
            features=plan.features,
            settings=plan.settings(plan.features),
            classes=problem.classes,
            target_mean=plan.mean,
            target_spread=plan.spread,
            log_ceiling=plan.log_ceiling,
            screened_out=[problem.names[i] for i in plan.usable if i not in plan.features.columns],
        )

        def learn(device: torch.device, kept: np.ndarray, trial: int = 0) -> TabNetObjective:
            model.features = plan.features.keeping(kept)
            model.settings = plan.settings(model.features, is_trial=trial > 0)
            generator = torch.Generator().manual_seed(seed)
            objective = model._start(plan, generator, device, seed)
            watch(model)
            report = course.next_fit(_SHARE_OF_A_TRIAL if trial else 1, trial)
            train(model.network, objective, model.settings, generator, report)
            return objective

        def fit_on(device: torch.device) -> None:
            kept = np.ones(len(plan.features.input_axes), dtype=bool)
            if plan.may_close:
                kept = open_inputs(plan.features, lambda some: learn(device, some, next(trials)))
            model._calibrate(learn(device, kept), plan, problem)

        with_cpu_fallback(fit_on, choose_device(arguments.get("device", "auto")))
        model.record(course.epochs)
        closed = set(plan.features.columns).difference(model.features.columns)
        model.closed = [problem.names[index] for index in sorted(closed)]
        model.feature_importances, model.member = model.summarise(problem.codes[problem.given_rows])
        model.fit_seconds = time.perf_counter() - started
        return model

    def _start(
        self, plan: Plan, generator: torch.Generator, device: torch.device, seed: int
    ) -> TabNetObjective:
        """Give the model a new network on `device`, and return its task."""
        self.network = network = self.build(generator)
        if plan.pretrained is not None:
            network.encoder.load_state_dict(plan.pretrained.network.encoder.state_dict())
        if self.arguments["preset"] != "paper":
            network.start_near(torch.from_numpy(plan.starting_logits()))
        network.to(device)
        return TabNetObjective(
            network,
            plan.training.examples(self.features),
            plan.validation.examples(self.features) if len(plan.validation) else None,
            plan.folds,
            self.settings.sparsity_weight,
            compiled_form(network),
            seed,
        )

    def _calibrate(self, objective: TabNetObjective, plan: Plan, problem: Problem) -> None:
        """Learn how far to trust the trained network, from rows that it did not train on."""
        # Screening has seen every fold, and by time only later rows show the errors to come.
        looks_ahead = problem.design.kind == "time" and len(plan.validation) >= FEWEST_ROWS
        if plan.folds is None or self.screened_out or looks_ahead:
            held, source = objective.held_out(), plan.validation
        else:
            held, source = objective.out_of_fold(), plan.training
        if held is None or len(held.rows) < FEWEST_ROWS:
            return
        if not self.classes:
            rows, predictions = source.positions[held.rows], self.in_target_units(held.outputs)
            self.ranges = Ranges.fit(
                problem.codes[rows],
                predictions[:, 0],
                problem.y[rows],
                columns=plan.features.columns,
                positive=self.log_ceiling is not None,
            )
        elif plan.folds is not None:
            self.is_calibrated = calibrate(self.network.head, held)

    def build(self, generator: torch.Generator) -> TabNet:
        encoder = self.settings.build_encoder(self.features, generator)
        return TabNet(encoder, self.n_outputs, generator, self.log_ceiling)

    @property
    def has_ranges(self) -> bool:
        return self.ranges is not None

    def interval(self, codes: np.ndarray, coverage: float = 0.9) -> np.ndarray:
        """(rows, 2): a low and a high value that hold about `coverage` of new rows."""
        if self.ranges is None:
            raise TabNetLensError(
                "This model has no ranges, which need held-out rows. Refit it, on 100 rows or more."
            )
        return self.ranges.around(codes, self.outputs(codes)[:, 0], coverage)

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
            "log_ceiling": self.log_ceiling,
            "closed": self.closed,
            "ranges": self.ranges and asdict(self.ranges),
            "is_calibrated": self.is_calibrated,
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        ranges = description["ranges"]
        return super().read(description) | {
            "settings": Settings(**description["settings"]),
            "feature_importances": np.array(description["importances"]),
            "ranges": ranges and Ranges.from_json(ranges),
            **{name: description[name] for name in ("member", "log_ceiling", "closed")},
            "is_calibrated": description["is_calibrated"],
        }
