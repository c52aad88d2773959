"""The decision steps of a fit: how many columns each opens, and how long the ensemble teaches."""

import math
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat, takewhile
from typing import Any, Self

import numpy as np
import torch

from tabnet_core.data.features import NetworkInputs
from tabnet_core.models.tabnet.settings import checked_arguments
from tabnet_core.nn.stepwise import StepwiseTabNet
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.distillation import DistillationObjective, prepare, teach_rows
from tabnet_core.training.loop import train
from tabnet_core.training.optimizer import Schedule
from tabnet_core.training.supervised import TabNetObjective

_STEPS = 5
_CANDIDATES = 32
_SHARE_OF_UPDATES = 0.4  # of the ensemble's, trials included
_FEWEST_UPDATES, _MOST_UPDATES = 60, 300
_EFFORT_WHEN_FINAL = 3
_EPOCHS = 6
_MOST_ROWS, _MOST_OUTPUTS = 20_000, 5_000_000  # the second is rows × classes


@dataclass(frozen=True)
class StepPlan:
    sizes: list[int]  # how many columns each sparse step opens
    candidates: list[int]  # the mask entries that those may open
    ends_with_ensemble: bool
    start: list[float]  # the mean prediction, in the target's units

    @classmethod
    def choose(cls, importance: np.ndarray, start: np.ndarray, arguments: dict[str, Any]) -> Self:
        """`importance` is the ensemble's attention to each mask entry."""
        given = checked_arguments(arguments)
        most = given.get("max_columns")
        sizes = step_sizes(len(importance), given.get("n_steps"), most)
        # In a wide table, most columns are never among a row's first.
        leading = np.argsort(-importance, kind="stable")[: max(_CANDIDATES, 2 * sum(sizes))]
        candidates = sorted(leading.tolist()) if sizes else []
        return cls(sizes, candidates, most is None or most >= len(importance), start.tolist())

    def updates(self, of_ensemble: int, arguments: dict[str, Any]) -> int:
        """In proportion to the ensemble's, so that the time is too."""
        fewest = 1 if arguments.get("max_epochs") else _FEWEST_UPDATES
        updates = min(max(round(_SHARE_OF_UPDATES * of_ensemble), fewest), _MOST_UPDATES)
        return updates if self.ends_with_ensemble else _EFFORT_WHEN_FINAL * updates

    def build(
        self, ensemble: TabNet, features: NetworkInputs, generator: torch.Generator
    ) -> StepwiseTabNet | None:
        """None where the ensemble is the only step."""
        if not self.sizes:
            return None
        return StepwiseTabNet(
            self.sizes,
            self.candidates,
            features.feature_of,
            [len(counts) + 1 for counts in features.slot_counts],
            ensemble.encoder.shape,
            ensemble.head.weight.shape[1],
            ensemble.log_ceiling,
            generator,
        )


def step_sizes(columns: int, n_steps: int | None, max_columns: int | None) -> list[int]:
    """How many columns each sparse step opens: 1, 2, 3, 3 and so on.

    They add up to `max_columns` where that leaves a column out. Otherwise the ensemble follows as
    the last step, and they leave it one column at least.
    """
    totals = accumulate(chain([0, 1, 2], repeat(3)))
    if max_columns is not None and max_columns < columns:
        ends = [*takewhile(lambda total: total < max_columns, totals), max_columns]
    elif n_steps is None:
        ends = [total for total, _ in zip(totals, range(_STEPS), strict=False) if total < columns]
    else:
        # Steps that were asked for are kept as long as each can have a column.
        steps = min(n_steps, columns)
        ends = [min(next(totals), columns - steps + step) for step in range(steps)]
    return [after - before for before, after in pairwise(ends)]


def teach(
    network: StepwiseTabNet, ensemble: TabNetObjective, updates: int, batch_size: int, seed: int
) -> None:
    """Train `network`, which starts on the CPU and ends on the ensemble's device.

    `batch_size` is the ensemble's.
    """
    batch_size = min(max(2 * batch_size, 64), 512)
    most = min(_MOST_ROWS, _MOST_OUTPUTS // ensemble.outputs)
    count = max(min(updates * batch_size // _EPOCHS, most), batch_size)
    examples, rng = ensemble.train, np.random.default_rng(seed)
    rows = teach_rows(
        ensemble.logits,
        ensemble.network,
        network.candidates,
        examples.inputs,
        examples.weights,
        count,
        rng,
    )
    embedding: Any = ensemble.network.encoder.embedding
    effects = prepare(network, embedding.table().detach().cpu(), rows)
    network.to(ensemble.inputs.device)
    schedule = Schedule(
        max_epochs=math.ceil(updates / (count // batch_size)),
        batch_size=batch_size,
        patience=updates,
        learning_rate=0.02,
        matrix_rate=0.04,
        weight_decay=0.05,
        second_moment=0.95,
        warmup=10,
        averaging=0.2,
    )
    objective = DistillationObjective(network, rows, effects)
    train(network, objective, schedule, torch.Generator().manual_seed(seed))
