"""Self-supervised TabNet, which learns by rebuilding hidden cells, and what a model takes over."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from tabnet_core.data.columns import Column
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.features import LevelAxis, NetworkInputs, StandardAxis, round_quantile
from tabnet_core.data.problem import Problem, blank_out
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.models.arguments import check_number
from tabnet_core.models.inputs import excluded_names, validation_rows
from tabnet_core.models.network import FittedNetwork
from tabnet_core.models.rows import usable_columns
from tabnet_core.models.tabnet.settings import Settings
from tabnet_core.nn.tabnet import TabNetAutoencoder
from tabnet_core.training.devices import choose_device, with_cpu_fallback
from tabnet_core.training.loop import train
from tabnet_core.training.progress import Callback
from tabnet_core.training.reconstruction import (
    OutputLayout,
    PretrainingRows,
    ReconstructionObjective,
)

DEFAULT_RATIO = 0.2

_MOST_COLUMNS = 1000
_MOST_REBUILT_LEVELS = 100


@dataclass(kw_only=True, repr=False, eq=False)
class FittedPretrainer(FittedNetwork):
    estimator_name = "TabNetPretrainer"
    plain = (*FittedNetwork.plain, "typical")
    settings: Settings
    rebuilt: NetworkInputs  # the axes of what the decoder gives
    typical: list[float | None]  # a code for each column of the table

    @classmethod
    def fit(
        cls,
        table: pd.DataFrame,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        encoder: TableEncoder | None = None,
        watch: Callable[[Any], object] = lambda model: None,
        **arguments: Any,
    ) -> Self:
        """As `FittedTabNet.fit`, on rows without a target. `arguments` are `TabNetPretrainer`'s."""
        started = time.perf_counter()
        arguments = {"preset": "default", "random_state": seed} | arguments
        ratio = arguments.get("pretraining_ratio", DEFAULT_RATIO)
        ratio = check_number("pretraining_ratio", ratio, least=0.01, below=1)
        encoder = encoder or TableEncoder.fit(table)
        codes = encoder.transform(table)
        typical = [_typical(codes[:, i], column) for i, column in enumerate(encoder.columns)]
        excluded = excluded_names(arguments.get("exclude"), encoder.names)
        columns = usable_columns(blank_out(codes, encoder.names, excluded))
        if len(columns) > _MOST_COLUMNS:
            raise TabNetLensError(
                f"Pretraining takes up to {_MOST_COLUMNS:,} columns, and this table has "
                f"{len(columns):,}. Train without it, or leave some columns out."
            )
        held = validation_rows(np.zeros(len(codes)), seed)
        settings = Settings.choose(arguments, int((~held).sum()), len(columns), 0)
        model = cls(
            arguments=arguments,
            encoder=encoder,
            features=NetworkInputs.fit(
                codes, encoder, columns, knots=arguments["preset"] != "paper"
            ),
            settings=settings,
            rebuilt=NetworkInputs.fit(
                codes, encoder, columns, knots=False, most_levels=_MOST_REBUILT_LEVELS
            ),
            typical=typical,
        )
        cells = model._cells(codes[~held])
        checks = model._cells(codes[held]) if held.any() else None

        def train_on(device: torch.device) -> None:
            generator = torch.Generator().manual_seed(seed)
            model.network = network = model.build(generator).to(device)
            objective = ReconstructionObjective(
                network, cells, checks, model._layout, ratio, seed, settings.sparsity_weight
            )
            watch(model)
            model.record(train(network, objective, settings, generator, progress))

        with_cpu_fallback(train_on, choose_device(str(arguments.get("device", "auto"))))
        model.fit_seconds = time.perf_counter() - started
        return model

    def impute(self, table: pd.DataFrame, codes: np.ndarray | None = None) -> pd.DataFrame:
        """A copy of `table` with its blanks filled. Pass its `codes` if they are at hand."""
        codes = self.encoder.transform(table) if codes is None else codes
        filled = table.copy()
        blank_rows = np.flatnonzero(np.isnan(codes).any(axis=1))
        guesses = np.zeros(codes.shape)
        guesses[blank_rows] = self._reconstruct(codes[blank_rows])
        label_of = {str(label): label for label in filled.columns}
        for index, column in enumerate(self.encoder.columns):
            label = label_of[column.name]
            if filled[label].isna().any() and self.typical[index] is not None:
                filled[label] = _fill(filled[label], column, guesses[:, index])
        return filled

    @property
    def _layout(self) -> OutputLayout:
        return OutputLayout(self.rebuilt.level_counts)

    def build(self, generator: torch.Generator) -> TabNetAutoencoder:
        encoder = self.settings.build_encoder(self.features, generator)
        return TabNetAutoencoder(encoder, max(self._layout.outputs, 1), generator)

    def _cells(self, codes: np.ndarray) -> PretrainingRows:
        targets = self.rebuilt.transform(codes)
        for position, axis in enumerate(self.rebuilt.axes):
            if isinstance(axis, LevelAxis):
                slots = targets[:, position]
                targets[:, position] = np.where(slots > 0, slots - 1, np.nan)
        blank = np.isnan(codes[:, self.features.columns])
        return PretrainingRows(self.features.transform(codes), targets, blank)

    def _reconstruct(self, codes: np.ndarray) -> np.ndarray:
        """Codes for every cell, each row's from the cells that are not blank."""
        guesses = np.tile(np.array(self.typical, dtype=float), (len(codes), 1))
        device, layout = next(self.network.parameters()).device, self._layout
        for rows, inputs in self.input_blocks(codes):
            count = rows.stop - rows.start
            hidden = torch.tensor(np.isnan(codes[rows, self.features.columns])).to(device)
            with torch.inference_mode():
                outputs, _ = self.network(inputs[:count], hidden)
            numbers, categories = layout.split(outputs.cpu())
            for position, values in zip(layout.numbers, numbers.mean(0).numpy(), strict=True):
                axis = self.rebuilt.axes[position]
                assert isinstance(axis, StandardAxis)
                guesses[rows, self.rebuilt.columns[position]] = axis.value_at(values)
            for position, logits in zip(layout.categories, categories, strict=True):
                axis = self.rebuilt.axes[position]
                assert isinstance(axis, LevelAxis)
                best = logits.softmax(1).mean(0).argmax(0).numpy()
                guesses[rows, self.rebuilt.columns[position]] = np.flatnonzero(axis.slots)[best]
        return guesses

    def describe(self) -> dict[str, Any]:
        return super().describe() | {
            "settings": asdict(self.settings),
            "rebuilt": self.rebuilt.to_json(),
        }

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        return super().read(description) | {
            "settings": Settings(**description["settings"]),
            "rebuilt": NetworkInputs.from_json(description["rebuilt"]),
        }


def _typical(codes: np.ndarray, column: Column) -> float | None:
    """The code of the commonest level, or the median; None for a column of blanks."""
    present = codes[~np.isnan(codes)]
    if not len(present):
        return None
    if column.kind == "category":
        return float(np.bincount(present.astype(int)).argmax())
    return round_quantile(present, 0.5)


def _fill(cells: pd.Series, column: Column, codes: np.ndarray) -> pd.Series:
    """`cells` with its blanks taken from `codes`, in the same dtype."""
    blank = cells.isna().to_numpy()
    guesses = column.decode(codes)[blank]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(
            pd.Index(guesses.unique()).difference(cells.cat.categories)
        )
    elif isinstance(cells.dtype, pd.DatetimeTZDtype):
        zone = getattr(column, "zone", "") or cells.dt.tz
        guesses = guesses.dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    elif pd.api.types.is_timedelta64_dtype(cells):
        guesses = guesses.dt.round("s")
    elif pd.api.types.is_integer_dtype(cells) and pd.api.types.is_float_dtype(guesses):
        guesses = guesses.round()
    values = cells.to_numpy(dtype=object, copy=True)
    values[blank] = guesses.to_numpy(dtype=object)
    filled = pd.Series(values, index=cells.index, dtype=object)
    return filled.infer_objects() if blank.all() else filled.astype(cells.dtype)


def inherited_features(pretrained: FittedPretrainer, problem: Problem) -> NetworkInputs:
    """The pretrainer's inputs, read from the problem's codes."""
    seen = [pretrained.encoder.columns[index] for index in pretrained.features.columns]
    kinds = {column.name: column.kind for column in problem.encoder.columns}
    unlike = [column.name for column in seen if kinds.get(column.name) != column.kind]
    if unlike:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(unlike)}, which X lacks or holds as another "
            "type. Pretrain on the same columns that you train on."
        )
    forbidden = [column.name for column in seen if column.name in problem.excluded]
    if forbidden:
        raise TabNetLensError(
            f"The pretrainer learned from {quote_some(forbidden)}, which this model excludes. "
            "Give the pretrainer the same exclude."
        )
    return pretrained.features.moved(pretrained.encoder, problem.encoder)


def inherited_settings(pretrained: FittedPretrainer, arguments: dict[str, Any]) -> dict[str, Any]:
    """The pretrainer's network settings, which no argument may contradict."""
    inherited = pretrained.settings.network_settings()
    fixed = dict(inherited)
    if "paper" in (pretrained.arguments["preset"], arguments["preset"]):
        fixed["preset"] = pretrained.arguments["preset"]
    for name, value in fixed.items():
        if arguments.get(name) not in (None, value):
            raise TabNetLensError(
                f"{name}={arguments[name]!r}, but the pretrainer has {name}={value!r}. "
                "Give both the same value."
            )
    return inherited
