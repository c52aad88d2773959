"""One row's way through the feature transformer of step 1, recorded during a forward pass."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

# The published network, narrow enough for every value to be printed.
SETTINGS = {
    "preset": "paper",
    "n_d": 4,
    "n_a": 4,
    "n_steps": 3,
    "n_shared": 2,
    "n_independent": 2,
    "max_epochs": 40,
    "patience": 40,
}


@dataclass(frozen=True)
class LayerPass:
    """The layers are the shared ones and then the step's own."""

    features: np.ndarray  # (columns,), embedded and normalised
    scores: np.ndarray  # (columns,), from the attentive transformer; the first prior is all 1
    mask: np.ndarray  # (columns,)
    masked: np.ndarray  # (columns,), what the first layer reads
    values: np.ndarray  # (layers, width): the first half of each layer's linear map and norm
    gates: np.ndarray  # (layers, width): the sigmoid of the second half
    states: np.ndarray  # (layers, width): what each layer hands on
    decisions: np.ndarray  # (steps, n_d): ReLU(d) of every step


def record_layers(model: Any, row: np.ndarray) -> LayerPass:
    """Listen to a fitted one-member TabNet as it predicts one row of codes."""
    encoder = model.network.encoder
    transformer = encoder.transformers[0]
    heard: dict[Any, list[tuple[Any, Any]]] = {}  # by module: each call's input and output

    def listen(module: Any, inputs: tuple[Any, ...], output: Any) -> None:
        heard.setdefault(module, []).append((inputs[0], output))

    with ExitStack() as hooks:
        for module in encoder.modules():
            hooks.enter_context(module.register_forward_hook(listen))
        trace = model.trace(row[None], 0)

    # A shared layer has already been called once, by the transformer that comes before step 1.
    calls = [heard[layer][1] for layer in encoder.shared] + [heard[o][0] for o in transformer.own]
    masked, *states = [given for given, _ in calls] + [heard[transformer][0][1]]
    halves = [heard[norm][0][1].chunk(2, dim=1) for norm in transformer.norms]
    return LayerPass(
        features=_first_row([heard[encoder.input_norm][0][1]])[0],
        scores=trace.scores[0, 0],
        mask=trace.masks[0, 0],
        masked=_first_row([masked])[0],
        values=_first_row([value for value, _ in halves]),
        gates=_first_row([gate.sigmoid() for _, gate in halves]),
        states=_first_row(states),
        decisions=_first_row(heard[encoder][0][1].decisions),
    )


def _first_row(activations: list[Any]) -> np.ndarray:
    """Each (members, channels, rows) → (activations, channels)."""
    return np.array([each[0, :, 0].cpu().numpy() for each in activations])
