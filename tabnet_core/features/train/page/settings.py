"""The settings form. Training again never changes a run: it makes a new one."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from tabnet_core.display.page.elements import safe
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.train.views import DEVICES, device_name, tabnet_settings
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec

_PRESETS = {
    "default": ("Default", "Closes needless columns."),
    "fast": ("Fast", "One quick fit."),
    "thorough": ("Thorough", "More time, for accuracy."),
    "paper": ("Paper", "One network, as published."),
}


@dataclass(frozen=True)
class _Number:
    name: str
    label: str
    help: str
    least: float
    most: float
    step: float = 1

    def ask(self, chosen: Any, **options: Any) -> float | None:
        kind = type(self.step)
        value = None if chosen is None else kind(chosen)
        # A run from the command line or from tuning may lie outside the form's range.
        reach = [self.least, self.most] + ([] if value is None else [value])
        options["help"] = f"{self.help} In Python: `{self.name}`."
        options["format"] = "%g" if kind is float else None
        return st.number_input(self.label, min(reach), max(reach), value, self.step, **options)


_LIMIT = _Number(
    "max_columns",
    "Most columns a prediction may read",
    "Each prediction then rests on this many cells of its row, chosen step by step.",
    1,
    100,
)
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


def show_settings(run: Run, cost_of_limit: str) -> None:
    # The key holds the run, so that opening another one shows its settings.
    with st.form(f"settings-{run.id}"):
        spec = partial(_checked, _read_form(run, cost_of_limit))
        label = "Train as a new run"
        new_run_button(label, run, spec, key="train_again", in_form=True, type="primary")


def _checked(spec: RunSpec) -> RunSpec:
    if set(spec.exclude) >= set(spec.columns):
        raise TabNetLensError("Every column is excluded. Leave TabNet at least one.")
    if spec.tabnet.get("n_shared") == spec.tabnet.get("n_independent") == 0:
        raise TabNetLensError("Shared layers and Own layers are both 0. Set one to 1 or more.")
    if spec.tabnet.get("preset") == "paper" and _LIMIT.name in spec.tabnet:
        raise TabNetLensError(
            "The Paper preset reads every column. Empty the limit, or choose another."
        )
    if spec.device not in ("auto", "cpu"):
        from tabnet_core.training.devices import choose_device

        try:
            choose_device(spec.device)
        except TabNetLensError as error:
            name = device_name(spec.device)
            raise TabNetLensError(
                f"This machine has no {name} that PyTorch can use. Set Device to Automatic."
            ) from error
    return spec


def _read_form(run: Run, cost_of_limit: str) -> RunSpec:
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
    limit = _LIMIT.ask(spec.tabnet.get(_LIMIT.name), placeholder="No limit", width=240)
    st.caption(safe(cost_of_limit))
    with st.expander("Expert settings"):
        chosen = _read_expert_settings(run)
    given = chosen.tabnet | {"preset": preset, _LIMIT.name: limit}
    tabnet = {name: value for name, value in given.items() if value is not None}
    return replace(chosen, tabnet=tabnet, pretrain=pretrain, exclude=tuple(exclude))


def _read_expert_settings(run: Run) -> RunSpec:
    st.caption("An empty field takes the preset's choice. Grey values are this run's.")
    spec, used, chosen = run.spec, tabnet_settings(run), dict(run.spec.tabnet)
    cells = (cell for _ in count() for cell in st.columns(4))

    def field(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{run.id}", "placeholder": used.get(name, "From the preset")}

    for number in _NUMBERS:
        with next(cells):
            chosen[number.name] = number.ask(chosen.get(number.name), **field(number.name))
    kinds, devices = ["sparsemax", "entmax"], {spec.device: spec.device} | DEVICES
    first = kinds.index(chosen["mask_type"]) if chosen.get("mask_type") in kinds else None
    chosen["mask_type"] = next(cells).selectbox("Mask function", kinds, first, **field("mask_type"))
    return replace(
        spec,
        tabnet=chosen,
        device=next(cells).selectbox("Device", devices, format_func=devices.__getitem__),
        seed=next(cells).number_input(
            "Seed", 0, 2**32 - 1, spec.seed, help="Decides the split and the starting weights."
        ),
    )
