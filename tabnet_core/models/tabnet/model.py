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
from tabnet_core.models.tabnet.explanation import TrainedTabNet
from tabnet_core.models.tabnet.plan import Plan, best_plan
from tabnet_core.models.tabnet.pretrainer import FittedPretrainer
from tabnet_core.models.tabnet.ranges import FEWEST_ROWS, Ranges
from tabnet_core.models.tabnet.settings import Settings
from tabnet_core.models.tabnet.steps import StepPlan, teach
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.devices import (
    choose_device,
    compiled_form,
    load_kernels,
    with_cpu_fallback,
)
from tabnet_core.training.held_out import HeldOut, calibrate
from tabnet_core.training.loop import train
from tabnet_core.training.progress import Callback, Course
from tabnet_core.training.supervised import TabNetObjective

_SHARE_OF_A_TRIAL = 0.15  # of the work still to do
_MOST_ROWS_FOR_START = 5000


@dataclass(kw_only=True, eq=False, repr=False)
class FittedTabNet(TrainedTabNet):
    family = "TabNet"
    plain = (*TrainedTabNet.plain, "member", "log_ceiling", "closed")
    settings: Settings
    closed: list[str] = field(default_factory=list)  # the columns that trial fits did without
    ranges: Ranges | None = None

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        pretrained: FittedPretrainer | None = None,
        steps: bool = False,
        watch: Callable[[Any], object] = lambda model: None,
        **arguments: Any,
    ) -> Self:
        """`arguments` are `TabNetRegressor`'s.

        Only with `steps` or `max_columns` is it stepwise: a fit that is only scored need not pay.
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
            settings=plan.settings(),
            classes=problem.classes,
            target_mean=plan.mean,
            target_spread=plan.spread,
            log_ceiling=plan.log_ceiling,
            screened_out=[problem.names[i] for i in plan.usable if i not in plan.features.columns],
        )

        updates: list[int] = []  # of each fit

        def learn(device: torch.device, plan: Plan, trial: int = 0) -> TabNetObjective:
            model.features, model.steps = plan.inputs, None
            model.settings = plan.settings(trial=trial)
            generator = torch.Generator().manual_seed(seed)
            objective = model._start(plan, generator, device, seed)
            watch(model)
            report = course.next_fit(_SHARE_OF_A_TRIAL if trial else 1, trial)
            epochs = train(model.network, objective, model.settings, generator, report)
            updates.append(len(epochs) * max(objective.rows // model.settings.batch_size, 1))
            return objective

        def fit_on(device: torch.device) -> None:
            chosen = plan
            if plan.may_close:
                chosen = best_plan(plan, lambda tried: learn(device, tried, next(trials)))
            objective = learn(device, chosen)
            held, positions = model._held_out(objective, plan, problem)
            if held is not None and model.classes and plan.folds is not None:
                calibrate(model.network.head, held)
            given = problem.codes[problem.given_rows]
            model.feature_importances, model.member = model.summarise(given)
            if arguments["preset"] != "paper" and (steps or model.settings.max_columns):
                model._learn_steps(objective, plan, sum(updates), seed)
            if not model.ends_with_ensemble:
                model.feature_importances = model.aggregate(given).mean(axis=0)
            if held is not None and not model.classes:
                model._fit_ranges(held, problem.codes[positions], problem.y[positions], plan)

        with_cpu_fallback(fit_on, choose_device(arguments.get("device", "auto")))
        model.record(course.epochs)
        closed = set(plan.features.columns).difference(model.features.columns)
        model.closed = [problem.names[index] for index in sorted(closed)]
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
            *plan.examples(),
            plan.folds,
            self.settings.sparsity_weight,
            compiled_form(network),
            seed,
        )

    def _held_out(
        self, objective: TabNetObjective, plan: Plan, problem: Problem
    ) -> tuple[HeldOut | None, np.ndarray]:
        """Predictions for rows that did not train them, if there are enough, and those rows."""
        # Screening has seen every fold, and by time only later rows show the errors to come.
        looks_ahead = problem.design.kind == "time" and len(plan.validation) >= FEWEST_ROWS
        if plan.folds is None or self.screened_out or looks_ahead:
            held, source = objective.held_out(), plan.validation
        else:
            held, source = objective.out_of_fold(), plan.training
        if held is None or min(len(held.rows), len(source)) < FEWEST_ROWS:
            return None, source.positions[:0]
        return held, source.positions[held.rows]

    def _learn_steps(self, ensemble: TabNetObjective, plan: Plan, updates: int, seed: int) -> None:
        rows, importance = plan.training, self.feature_importances[self.features.columns]
        some = np.random.default_rng(seed).permutation(len(rows))[:_MOST_ROWS_FOR_START]
        start = np.average(self.outputs(rows.codes[some]), axis=0, weights=rows.weights[some])
        steps = StepPlan.choose(importance, start, self.arguments)
        network = steps.build(self.network, self.features, torch.Generator().manual_seed(seed))
        if network is not None:
            network.importance.copy_(torch.from_numpy(importance[steps.candidates]))
            updates = steps.updates(updates, self.arguments)
            teach(network, ensemble, updates, self.settings.batch_size, seed)
        self.steps, self.network.stepwise = steps, network

    def _fit_ranges(self, held: HeldOut, codes: np.ndarray, y: np.ndarray, plan: Plan) -> None:
        predictions, columns = self.in_target_units(held.outputs)[:, 0], plan.features.columns
        if not self.ends_with_ensemble:
            # The steps learned from members that had seen these rows, so their errors get back
            # what that gained. No column may widen a range, since it might be an unopened one.
            y = y + self.ensemble_outputs(codes)[:, 0] - predictions
            predictions, columns = self.outputs(codes)[:, 0], []
        positive = self.log_ceiling is not None
        self.ranges = Ranges.fit(codes, predictions, y, columns=columns, positive=positive)

    def build(self, generator: torch.Generator) -> TabNet:
        encoder = self.settings.build_encoder(self.features, generator)
        network = TabNet(encoder, self.n_outputs, generator, self.log_ceiling)
        if self.steps:
            network.stepwise = self.steps.build(network, self.features, generator)
        return network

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

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "settings": asdict(self.settings),
            "importances": self.feature_importances.tolist(),
            "steps": self.steps and asdict(self.steps),
            "ranges": self.ranges and asdict(self.ranges),
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        ranges, steps = description["ranges"], description.get("steps")
        return super().read(description) | {
            "settings": Settings(**description["settings"]),
            "feature_importances": np.array(description["importances"]),
            "steps": steps and StepPlan(**steps),
            "ranges": ranges and Ranges.from_json(ranges),
        }
