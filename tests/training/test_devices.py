"""Device placement without a GPU. A meta tensor has no values, so any read-back raises."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from tabnet_core import (
    TabNetClassifier,
    TabNetLensError,
    TabNetLensWarning,
    TabNetPretrainer,
    TabNetRegressor,
)
from tabnet_core.models.tabnet.steps import teach
from tabnet_core.training.devices import choose_device, with_cpu_fallback
from tabnet_core.training.loop import run_epoch, train
from tabnet_core.training.optimizer import Optimizer

META = torch.device("meta")
RNG = np.random.default_rng(0)
X = pd.DataFrame({"size": RNG.normal(size=120), "kind": RNG.choice(list("abc"), 120)})
Y = (X["size"] > 0).astype(int)


class Watch(TorchFunctionMode):
    """Records the tensors that reach the device, and the operations that mix it with the host."""

    def __init__(self):
        super().__init__()
        self.moved, self.mixed = [], []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if len({tensor.device for tensor in tensors if tensor.ndim}) > 1:
            self.mixed.append(function)
        result = function(*args, **(kwargs or {}))
        if function is torch.Tensor.to and not args[0].is_meta and result.is_meta:
            self.moved.append(result)
        return result


def train_on_meta(monkeypatch, stand_in):
    for module in ("model", "pretrainer"):
        monkeypatch.setattr(f"tabnet_core.models.tabnet.{module}.choose_device", lambda name: META)
        monkeypatch.setattr(f"tabnet_core.models.tabnet.{module}.train", stand_in)


class EpochDone(Exception):
    pass


@pytest.mark.parametrize(
    "model",
    [
        TabNetClassifier(),
        TabNetRegressor(preset="paper", n_steps=2, mask_type="entmax"),
        TabNetPretrainer(),
    ],
    ids=repr,
)
def test_an_epoch_stays_on_the_device(model, monkeypatch):
    watch = Watch()

    def one_epoch(network, objective, schedule, generator, callback):
        held = [leaf for leaf in tree_leaves(vars(objective)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta and tensor.dtype != torch.float64 for tensor in held)
        optimizer = Optimizer(network, schedule)
        with watch:
            assert run_epoch(objective, optimizer, generator).is_meta
        raise EpochDone

    train_on_meta(monkeypatch, one_epoch)
    with pytest.raises(EpochDone):
        model.set_params(batch_size=32).fit(X, Y)
    assert watch.mixed == []
    assert [tensor.shape for tensor in watch.moved] == [(96,)]  # the order of the rows


def test_the_steps_are_taught_on_the_device(monkeypatch):
    watch = Watch()

    def one_epoch(network, objective, schedule, generator):
        optimizer = Optimizer(network, schedule)
        with watch:
            assert run_epoch(objective, optimizer, generator).is_meta
        raise EpochDone

    def teach_on_meta(network, ensemble, *others):
        # The ensemble must give real answers, so only the place of its rows is played.
        ensemble.inputs = ensemble.inputs.to(META)
        teach(network, ensemble, *others)

    monkeypatch.setattr("tabnet_core.models.tabnet.steps.train", one_epoch)
    monkeypatch.setattr("tabnet_core.models.tabnet.model.teach", teach_on_meta)
    with pytest.raises(EpochDone):
        TabNetClassifier(max_epochs=1, device="cpu").fit(RNG.normal(size=(120, 8)), Y)
    assert watch.mixed == []
    assert len(watch.moved) == 1  # the order of the rows


def test_running_out_of_device_memory_falls_back_to_the_same_result(monkeypatch):
    expected = TabNetClassifier(max_epochs=2, random_state=0, device="cpu").fit(X, Y)

    def full_device(network, *others):
        if next(network.parameters()).is_meta:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return train(network, *others)

    train_on_meta(monkeypatch, full_device)
    with pytest.warns(TabNetLensWarning, match="ran out of memory.*CPU"):
        model = TabNetClassifier(max_epochs=2, random_state=0).fit(X, Y)
    assert model.device_ == "cpu"
    np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


def test_other_device_errors_are_not_hidden():
    def broken(device):
        raise RuntimeError("illegal instruction")

    with pytest.raises(RuntimeError, match="illegal"):
        with_cpu_fallback(broken, META)


@pytest.mark.parametrize(("present", "expected"), [(True, "cuda"), (False, "cpu")])
def test_auto_is_cuda_when_present_and_never_mps(present, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: present)
    monkeypatch.setattr("tabnet_core.training.devices._fault_of", lambda name: "")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device("auto").type == expected
    assert choose_device("mps").type == "mps"


@pytest.mark.parametrize(("name", "message"), [("gpu", "unknown"), ("cuda:99", "no such device")])
def test_a_wrong_device_is_named(name, message):
    with pytest.raises(TabNetLensError, match=f"{name}.*{message}"):
        choose_device(name)
