"""The one training loop, for TabNet, its pretraining and SAN."""

import math
import time
from typing import Protocol

import torch
from torch import Tensor, nn

from tabnet_core.errors import TabNetLensError
from tabnet_core.training.optimizer import Optimizer, Schedule
from tabnet_core.training.progress import Callback, Progress


class Objective(Protocol):
    """A network's task, with its data already on the network's device."""

    rows: int
    metric_name: str

    def loss(self, rows: Tensor, update: int) -> tuple[Tensor, Tensor | float]:
        """The loss on these training rows, and a penalty to add to it."""

    def validate(self) -> tuple[float, float] | None:
        """The loss and the metric on the validation rows, if there are any."""


@torch.enable_grad()
def train(
    network: nn.Module,
    objective: Objective,
    schedule: Schedule,
    generator: torch.Generator,
    callback: Callback | None = None,
) -> list[Progress]:
    """Train until the validation loss stalls, and leave the network at its best epoch."""
    optimizer = Optimizer(network, schedule)
    device, started = optimizer.values.device, time.perf_counter()
    history: list[Progress] = []
    best_loss, best_state = math.inf, {}
    for epoch in range(1, schedule.max_epochs + 1):
        network.train()
        train_loss = float(run_epoch(objective, optimizer, generator))
        if not math.isfinite(train_loss):
            raise _diverged(epoch, schedule)
        network.eval()
        with optimizer.averaged(), torch.no_grad():
            valid_loss, valid_metric = objective.validate() or (math.nan, math.nan)
            # Without validation rows the loss is NaN, and the latest epoch is kept.
            if not valid_loss >= best_loss:
                best_loss = valid_loss
                best_state = {name: value.clone() for name, value in network.state_dict().items()}
            losses = [*(report.valid_loss for report in history), valid_loss]
            last = epoch == schedule.max_epochs or _has_stalled(losses, schedule)
            seconds = time.perf_counter() - started
            report = Progress(
                epoch=epoch,
                fraction=1.0 if last else epoch / schedule.max_epochs,
                seconds=seconds,
                seconds_left=0.0 if last else seconds / epoch * (schedule.max_epochs - epoch),
                train_loss=train_loss,
                valid_loss=valid_loss,
                valid_metric=valid_metric,
                metric_name=objective.metric_name,
                device=str(device),
            )
            history.append(report)
            if callback is not None:
                callback(report)
        if last:
            break
    if not best_state or not all(value.isfinite().all() for value in best_state.values()):
        raise _diverged(len(history), schedule)
    network.load_state_dict(best_state)
    return history


def run_epoch(objective: Objective, optimizer: Optimizer, generator: torch.Generator) -> Tensor:
    """One pass over the rows in a new order. Nothing here reads a value back from the device."""
    batch_size = min(optimizer.schedule.batch_size, objective.rows)
    batches = objective.rows // batch_size
    # The rows left over sit this epoch out, so every batch is full.
    order = torch.randperm(objective.rows, generator=generator)[: batches * batch_size]
    total = optimizer.values.new_zeros(())
    for rows in order.to(total.device).view(batches, batch_size):
        loss, penalty = objective.loss(rows, optimizer.updates)
        optimizer.step(loss + penalty)
        total += loss.detach()
    return total / batches


def _has_stalled(losses: list[float], schedule: Schedule) -> bool:
    if schedule.is_hasty and len(losses) - 1 - losses.index(min(losses)) >= schedule.patience / 2:
        return True
    earlier, recent = losses[: -schedule.patience], losses[-schedule.patience :]
    return bool(earlier) and min(recent) >= min(earlier) * (1 - schedule.tolerance)


def _diverged(epoch: int, schedule: Schedule) -> TabNetLensError:
    return TabNetLensError(
        f"Training diverged in epoch {epoch}: the loss is no longer a finite number. "
        f"Lower learning_rate, which is {schedule.learning_rate:g}."
    )
