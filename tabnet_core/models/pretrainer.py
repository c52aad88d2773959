"""Self-supervised TabNet: it learns a table's structure by rebuilding hidden cells."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from tabnet_core.data.encoding import ColumnCoder, TableEncoder
from tabnet_core.data.features import Features, LevelAxis, StandardAxis
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_number, seed_from
from tabnet_core.models.predictor import input_blocks
from tabnet_core.models.rows import validation_rows
from tabnet_core.models.settings import Settings
from tabnet_core.models.tabnet_base import TabNetBase
from tabnet_core.nn.tabnet import TabNetAutoencoder
from tabnet_core.training.progress import Callback
from tabnet_core.training.reconstruction import Cells, OutputLayout, ReconstructionObjective

_MOST_COLUMNS = 1000
_MOST_REBUILT_LEVELS = 100


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetPretrainer(TabNetBase):
    """Learns from rows that need no target. Pass it to `fit(pretrained=...)`, or call `impute`.

    It takes `TabNetClassifier`'s arguments but `class_weight`, and:

    Args:
        pretraining_ratio: the share of cells hidden in each batch.
    """

    pretraining_ratio: float = 0.2

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Train afresh on `X`, stopping on some held-out rows. `y` is ignored."""
        frame, seed = self._begin_fit(X), seed_from(self.random_state)
        ratio = check_number("pretraining_ratio", self.pretraining_ratio, least=0.01, below=1)
        self.encoder_ = TableEncoder.fit(frame)
        codes = self.encoder_.transform(frame)
        columns = self._attended_columns(codes)
        if len(columns) > _MOST_COLUMNS:
            raise TabNetLensError(
                f"Pretraining takes up to {_MOST_COLUMNS:,} columns, and this table has "
                f"{len(columns):,}. Train without it, or leave some columns out."
            )
        self.features_ = Features.fit(codes, self.encoder_, columns, knots=self.preset != "paper")
        self._rebuilt = Features.fit(
            codes, self.encoder_, columns, knots=False, most_levels=_MOST_REBUILT_LEVELS
        )
        self._typical = [
            _typical(codes[:, index], column) for index, column in enumerate(self.encoder_.columns)
        ]
        held = validation_rows(np.zeros(len(codes)), seed)
        train, valid = self._cells(codes[~held]), self._cells(codes[held]) if held.any() else None
        layout = self._layout
        self.settings_ = Settings.choose(self.get_params(), len(train.inputs), len(columns), 0)
        penalty = self.settings_.sparsity_loss
        self._train(
            lambda network: ReconstructionObjective(
                network, train, valid, layout, ratio, seed, penalty
            ),
            self.settings_,
            seed,
            callback,
        )
        return self._end_fit()

    def impute(self, X: Any) -> pd.DataFrame:
        """A copy of `X` with its blanks filled, in its own units and levels.

        Other cells are untouched. A constant or excluded column is filled with its median or
        commonest level, and one that was blank throughout training stays blank.
        """
        codes = self._codes(X)
        filled = self._table(X).copy()
        blank_rows = np.flatnonzero(np.isnan(codes).any(axis=1))
        guesses = np.zeros(codes.shape)
        guesses[blank_rows] = self._reconstruct(codes[blank_rows])
        label_of = {str(label): label for label in filled.columns}
        for index, column in enumerate(self.encoder_.columns):
            label = label_of[column.name]
            if filled[label].isna().any() and self._typical[index] is not None:
                filled[label] = _fill(filled[label], column.decode(guesses[:, index]))
        return filled

    @property
    def _layout(self) -> OutputLayout:
        return OutputLayout(self._rebuilt.level_counts)

    def _build_network(self, generator: torch.Generator) -> TabNetAutoencoder:
        encoder = self.settings_.build_encoder(self.features_, generator)
        return TabNetAutoencoder(encoder, max(self._layout.outputs, 1), generator)

    def _cells(self, codes: np.ndarray) -> Cells:
        targets = self._rebuilt.transform(codes)
        for position, axis in enumerate(self._rebuilt.axes):
            if isinstance(axis, LevelAxis):
                slots = targets[:, position]
                targets[:, position] = np.where(slots > 0, slots - 1, np.nan)
        blank = np.isnan(codes[:, self.features_.columns])
        return Cells(self.features_.transform(codes), targets, blank)

    def _reconstruct(self, codes: np.ndarray) -> np.ndarray:
        """Codes for every cell, each row's from the cells that are not blank."""
        guesses = np.tile(np.array(self._typical, dtype=float), (len(codes), 1))
        device, layout = next(self.network_.parameters()).device, self._layout
        for rows, inputs in input_blocks(self.network_, self.features_, codes):
            count = rows.stop - rows.start
            hidden = torch.tensor(np.isnan(codes[rows, self.features_.columns])).to(device)
            with torch.inference_mode():
                outputs, _ = self.network_(inputs[:count], hidden)
            numbers, categories = layout.split(outputs.cpu())
            for position, values in zip(layout.numbers, numbers.mean(0).numpy(), strict=True):
                axis = self._rebuilt.axes[position]
                assert isinstance(axis, StandardAxis)
                guesses[rows, self._rebuilt.columns[position]] = axis.value_at(values)
            for position, logits in zip(layout.categories, categories, strict=True):
                axis = self._rebuilt.axes[position]
                assert isinstance(axis, LevelAxis)
                best = logits.softmax(1).mean(0).argmax(0).numpy()
                guesses[rows, self._rebuilt.columns[position]] = np.flatnonzero(axis.slots)[best]
        return guesses

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"rebuilt": self._rebuilt.to_json(), "typical": self._typical}

    def _read(self, description: dict[str, Any]) -> None:
        super()._read(description)
        self._rebuilt = Features.from_json(description["rebuilt"])
        self._typical = description["typical"]


def _typical(codes: np.ndarray, column: ColumnCoder) -> float | None:
    """The code of the commonest level, or the median; None for a column of blanks."""
    present = codes[~np.isnan(codes)]
    if not len(present):
        return None
    if column.kind == "category":
        return float(np.bincount(present.astype(int)).argmax())
    return float(np.quantile(present, 0.5, method="nearest"))


def _fill(cells: pd.Series, guesses: pd.Series) -> pd.Series:
    """`cells` with its blanks taken from `guesses`, in the same dtype."""
    blank = cells.isna().to_numpy()
    guesses = guesses[blank]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(
            pd.Index(guesses.unique()).difference(cells.cat.categories)
        )
    elif isinstance(cells.dtype, pd.DatetimeTZDtype):
        guesses = guesses.dt.tz_localize("UTC").dt.tz_convert(cells.dt.tz)
    elif pd.api.types.is_timedelta64_dtype(cells):
        guesses = pd.to_timedelta(guesses.round(), unit="s")
    elif pd.api.types.is_integer_dtype(cells) and pd.api.types.is_float_dtype(guesses):
        guesses = guesses.round()
    values = cells.to_numpy(dtype=object, copy=True)
    values[blank] = guesses.to_numpy(dtype=object)
    filled = pd.Series(values, index=cells.index, dtype=object)
    return filled.infer_objects() if blank.all() else filled.astype(cells.dtype)
