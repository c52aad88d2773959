"""The arguments that TabNet's classifier, regressor and pretrainer have in common."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tabnet_core.data.features import varying_columns
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.models.base import NetworkEstimator
from tabnet_core.models.settings import Settings


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetBase(NetworkEstimator):
    preset: str = "default"
    n_d: int | None = None
    n_a: int | None = None
    n_steps: int | None = None
    gamma: float | None = None
    lambda_sparse: float | None = None
    n_shared: int | None = None
    n_independent: int | None = None
    mask_type: str | None = None
    virtual_batch_size: int | None = None
    momentum: float | None = None
    n_members: int | None = None
    max_epochs: int | None = None
    patience: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    decay_factor: float | None = None
    decay_every: int | None = None
    exclude: Sequence[str | int] | None = None
    device: str = "auto"
    random_state: Any = None

    def _attended_columns(self, codes: np.ndarray) -> list[int]:
        """The positions of the columns that vary and are not excluded."""
        excluded, names = self._excluded_names(), self.encoder_.names
        columns = [index for index in varying_columns(codes) if names[index] not in excluded]
        if not columns:
            raise TabNetLensError(
                f"No column is left to learn from: in these {len(codes):,} sample(s), every one "
                "is constant, blank or excluded. Add a column whose values differ."
            )
        return columns

    def _excluded_names(self) -> set[str]:
        listed = [self.exclude] if isinstance(self.exclude, str | int) else self.exclude
        excluded = {str(name) for name in ([] if listed is None else listed)}
        unknown = sorted(excluded.difference(self.encoder_.names))
        if unknown:
            raise TabNetLensError(
                f"exclude names {quote_some(unknown)}, but the table has no such column. "
                f"Its columns are {quote_some(self.encoder_.names)}."
            )
        return excluded

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"settings": asdict(self.settings_)}

    def _read(self, description: dict[str, Any]) -> None:
        super()._read(description)
        self.settings_ = Settings(**description["settings"])
