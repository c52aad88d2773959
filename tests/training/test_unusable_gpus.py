"""The logic around cards that cannot be used. Their errors are played, as torch words them."""

import warnings

import pytest
import torch

from tabnet_core import TabNetLensError, TabNetLensWarning
from tabnet_core.errors import is_out_of_memory
from tabnet_core.training import devices


@pytest.fixture
def old_card(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(devices, "_fault_of", devices._fault_of.__wrapped__)


def test_a_card_without_kernels_is_passed_over_or_refused(old_card):
    with pytest.warns(TabNetLensWarning, match=r"no kernel image.*uses the CPU"):
        assert devices.choose_device("auto").type == "cpu"
    with pytest.raises(TabNetLensError, match=r"no kernel image.*device='cpu'"):
        devices.choose_device("cuda")


def test_every_fit_tells_of_an_old_driver_though_torch_does_so_once(monkeypatch):
    once = [
        "CUDA initialization: The NVIDIA driver on your system is too old (found version 11040). "
        "Please update your GPU driver."
    ]
    monkeypatch.setattr(
        torch.cuda, "is_available", lambda: once and warnings.warn(once.pop(), stacklevel=1)
    )
    monkeypatch.setattr(devices, "_start_up_faults", [])
    for _ in range(2):
        with pytest.warns(TabNetLensWarning, match=r"too old \(found version 11040\)\. Training"):
            assert devices.choose_device("auto").type == "cpu"


def test_windows_is_told_when_its_torch_cannot_see_the_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(devices.shutil, "which", lambda program: program)
    monkeypatch.setattr(devices.sys, "platform", "win32")
    with pytest.warns(TabNetLensWarning, match="built for the CPU alone"):
        assert devices.choose_device("auto").type == "cpu"


def test_torchs_own_error_for_a_full_memory_is_known():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(raised.value)
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))
