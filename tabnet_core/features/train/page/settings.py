"""The settings form. Training again never changes a run: it makes a new one."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from tabnet_core.display.page.starting import new_run_button
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.train.stages import train, training_summary
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec

_PRESETS = {
    "default": ("Default", "Closes needless columns."),
    "fast": ("Fast", "One quick fit."),
    "thorough": ("Thorough", "More time, for accuracy."),
    "paper": ("Paper", "One network, as published."),
}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "Apple GPU"}


@dataclass(frozen=True)
class _Number:
    name: str
    label: str
    help: str
    least: float
    most: float
    step: float = 1


_NUMBERS = (
    _Number("n_steps", "Decision steps", "Each step has its own mask.", 1, 10),
    _Number("n_d", "Decision width", "What each step passes to the output.", 1, 256),
    _Number("n_a", "Attention width", "What each step passes to the next mask.", 1, 256),
    _Number("n_members", "Ensemble members", "More give steadier masks, in more time.", 1, 32),
    _Number("gamma", "Gamma", "At 1, steps avoid reusing a column the most.", 1.0, 5.0, 0.1),
    _Number("lambda_sparse", "Sparsity weight", "Higher gives narrower masks.", 0.0, 1.0, 0.001),
    _Number("n_shared", "Shared layers", "GLU layers that all steps share.", 0, 5),
    _Number("n_independent", "Own layers", "GLU layers of each step alone.", 0, 5),
    _Number("max_epochs", "Most epochs", "Passes over the training rows.", 1, 10_000),
    _Number("patience", "Patience", "Epochs without a gain before it stops.", 1, 10_000),
    _Number("batch_size", "Batch size", "Rows in each update.", 2, 65_536),
    _Number("learning_rate", "Learning rate", "The size of the updates.", 1e-5, 1.0, 0.001),
)


def show_settings(run: Run) -> None:
    # The key holds the run, so that opening another one shows its settings.
    with st.form(f"settings-{run.id}"):
        spec = _read_form(run)
        new_run_button(
            "Train as a new run",
            run,
            lambda: _checked(spec),
            key="train_again",
            in_form=True,
            type="primary",
        )


def _checked(spec: RunSpec) -> RunSpec:
    if set(spec.exclude) >= set(spec.columns):
        raise TabNetLensError("Every column is excluded. Leave TabNet at least one.")
    if spec.tabnet.get("n_shared") == spec.tabnet.get("n_independent") == 0:
        raise TabNetLensError("Shared layers and Own layers are both 0. Set one to 1 or more.")
    if spec.device not in ("auto", "cpu"):
        from tabnet_core.training.devices import choose_device

        try:
            choose_device(spec.device)
        except TabNetLensError as error:
            name = DEVICES.get(spec.device, spec.device)
            raise TabNetLensError(
                f"This machine has no {name} that PyTorch can use. Set Device to Automatic."
            ) from error
    return spec


def _read_form(run: Run) -> RunSpec:
    spec = run.spec
    earlier = spec.tabnet.get("preset", "default")
    preset = st.radio(
        "Preset",
        _PRESETS,
        index=list(_PRESETS).index(earlier) if earlier in _PRESETS else 0,
        format_func=lambda name: _PRESETS[name][0],
        captions=[caption for _, caption in _PRESETS.values()],
        horizontal=True,
    )
    pretrain = st.toggle(
        "Pretrain first",
        spec.pretrain,
        help="TabNet first learns to fill in hidden cells, also from rows whose target is blank. "
        "It helps most when few rows have a target.",
    )
    exclude = st.multiselect(
        "Columns kept from every model",
        spec.columns,
        spec.exclude,
        placeholder="None",
        help="They have no influence on any model or ranking, but stay in the table as filters.",
    )
    with st.expander("Expert settings"):
        st.caption("An empty field takes the preset's choice. Grey values are this run's.")
        used = training_summary(run).settings if run.job(train).status.done else {}
        tabnet = {**spec.tabnet, "preset": preset, **_read_numbers(run, used)}
        mask, device, seed, _ = st.columns(4)
        kinds = ["sparsemax", "entmax"]
        tabnet["mask_type"] = mask.selectbox(
            "Mask function",
            kinds,
            kinds.index(tabnet["mask_type"]) if tabnet.get("mask_type") in kinds else None,
            key=f"mask_type-{run.id}",
            placeholder=used.get("mask_type", "From the preset"),
        )
        devices = {spec.device: spec.device} | DEVICES
        return replace(
            spec,
            tabnet={name: value for name, value in tabnet.items() if value is not None},
            pretrain=pretrain,
            exclude=tuple(exclude),
            device=device.selectbox("Device", devices, format_func=devices.__getitem__),
            seed=seed.number_input(
                "Seed", 0, 2**32 - 1, spec.seed, help="Decides the split and the starting weights."
            ),
        )


def _read_numbers(run: Run, used: dict[str, Any]) -> dict[str, Any]:
    chosen, values = run.spec.tabnet, {}
    for position, number in enumerate(_NUMBERS):
        if position % 4 == 0:
            columns = st.columns(4)
        kind = type(number.step)
        value = None if chosen.get(number.name) is None else kind(chosen[number.name])
        # A run from the command line or from tuning may lie outside the form's range.
        reach = [number.least, number.most] + ([] if value is None else [value])
        values[number.name] = columns[position % 4].number_input(
            number.label,
            min(reach),
            max(reach),
            value,
            number.step,
            key=f"{number.name}-{run.id}",
            format="%g" if kind is float else None,
            placeholder="From the preset"
            if used.get(number.name) is None
            else f"{used[number.name]:g}",
            help=f"{number.help} In Python: `{number.name}`.",
        )
    return values
