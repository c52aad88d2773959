import pytest
import torch

from tabnet_core.errors import TabNetLensError
from tabnet_core.training.loop import train
from tabnet_core.training.optimizer import Schedule


class Scripted:
    """One weight that Adam raises by 1 an update, and validation losses given in advance."""

    rows, metric_name = 4, "R²"

    def __init__(self, losses):
        self.network, self.losses = torch.nn.ParameterList([torch.zeros(1)]), iter(losses)

    def loss(self, rows, update):
        return -self.network[0].sum(), 0.0

    def validate(self):
        loss = next(self.losses)
        return None if loss is None else (loss, 0.0)


def run(losses, callback=None, **changes):
    objective = Scripted(losses)
    schedule = Schedule(len(losses), batch_size=4, patience=2, learning_rate=1.0, **changes)
    history = train(objective.network, objective, schedule, torch.Generator(), callback)
    return history, round(objective.network[0].item())


def test_it_stops_after_the_patience_and_returns_to_the_best_epoch():
    history, kept_epoch = run([5, 3, 4, 3.5, 1, 1])
    assert (len(history), kept_epoch) == (4, 2)
    assert (history[-1].fraction, history[-1].seconds_left) == (1, 0)


def test_a_fall_within_the_tolerance_is_no_progress_but_is_kept():
    history, kept_epoch = run([100, 99.9, 99.8, 50, 40], tolerance=0.01)
    assert (len(history), kept_epoch) == (3, 3)


def test_without_validation_rows_it_keeps_the_last_epoch():
    history, kept_epoch = run([None] * 5)
    assert (len(history), kept_epoch) == (5, 5)


def test_the_callback_sees_every_epoch():
    seen = []
    history, _ = run([3, 2, 1], seen.append)
    assert seen == history
    assert [report.epoch for report in seen] == [1, 2, 3]


def test_a_loss_that_is_never_finite_is_reported():
    with pytest.raises(TabNetLensError, match=r"diverged.*learning_rate"):
        run([float("inf")] * 3)
