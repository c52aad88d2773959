"""SAN as a scikit-learn classifier and regressor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import torch

from tabnet_core.data.features import Features, varying_columns
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_number, check_whole
from tabnet_core.models.rows import Rows
from tabnet_core.models.san_defaults import DEFAULT_HEADS, DEFAULT_WIDTH
from tabnet_core.models.screening import WIDEST_UNSCREENED, screen_columns
from tabnet_core.models.supervised import Classifier, Regressor, SupervisedEstimator
from tabnet_core.nn.san import SAN, UnitEmbedding
from tabnet_core.training.progress import Callback
from tabnet_core.training.schedule import Schedule

_PLANNED_UPDATES = 1000


@dataclass(kw_only=True, repr=False, eq=False)
class _SAN(SupervisedEstimator):
    n_heads: int = DEFAULT_HEADS
    width: int = DEFAULT_WIDTH
    dropout: float = 0.1
    max_epochs: int | None = None
    patience: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.05
    device: str = "auto"
    random_state: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        *,
        callback: Callback | None = None,
    ) -> Self:
        """Train afresh and keep the best epoch. The arguments are those of TabNet's `fit`."""
        return self._fit(X, y, sample_weight, eval_set, callback=callback)

    def attention(self, X: Any) -> pd.DataFrame:
        """Each row's attention over the columns, which sums to 1."""
        codes = self._codes(X)
        attention = np.zeros(codes.shape)
        for rows, _, block in self._attention_blocks(codes):
            attention[rows, self.features_.columns] = block
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(attention, index, self._labels)

    def _learn(self, train: Rows, valid: Rows | None, seed: int, **options: Any) -> None:
        check_whole("n_heads", self.n_heads, least=1)
        check_whole("width", self.width, least=1)
        check_number("dropout", self.dropout, least=0, below=1)
        schedule = self._schedule(len(train))
        varying = varying_columns(train.codes)
        if not varying:
            raise TabNetLensError(
                f"In these {len(train):,} sample(s) every column is constant or blank. "
                "Add a column whose values differ."
            )
        # Each head has features² weights, which on a very wide table would only memorise.
        wide = len(varying) > WIDEST_UNSCREENED
        columns = screen_columns(train, varying, seed) if wide else varying
        self.screened_out_ = [self.encoder_.names[i] for i in sorted({*varying} - {*columns})]
        self.features_ = Features.fit(train.codes, self.encoder_, columns, knots=True)
        self._train_on(train, valid, schedule, seed, options.get("callback"))

    def _schedule(self, rows: int) -> Schedule:
        def chosen(name: str, default: int) -> int:
            value = getattr(self, name)
            return default if value is None else check_whole(name, value, least=1)

        batch_size = chosen("batch_size", min(512, max(rows // 8, 32)))
        epochs = math.ceil(min(_PLANNED_UPDATES, 100 + rows) / max(rows // batch_size, 1))
        return Schedule(
            max_epochs=chosen("max_epochs", max(epochs, 8)),
            batch_size=batch_size,
            patience=chosen("patience", max(epochs // 3, 2)),
            learning_rate=check_number("learning_rate", self.learning_rate, least=1e-9),
            tolerance=0.003,
            weight_decay=0.1,
            second_moment=0.98,
            warmup=10,
            averaging=0.1,
        )

    def _build_network(self, generator: torch.Generator) -> SAN:
        counts, scores = self.features_.slot_counts, self.features_.knot_scores
        embedding = UnitEmbedding(counts, scores, generator)
        return SAN(embedding, self.n_heads, self.width, self._outputs, self.dropout, generator)

    def _summarise(self, codes: np.ndarray, y: np.ndarray) -> None:
        seen, totals = self.features_.columns, np.zeros((3, codes.shape[1]))
        for rows, predicted, attention in self._attention_blocks(codes):
            totals[0, seen] += attention.sum(axis=0) / len(codes)
            totals[1, seen] += attention[predicted == y[rows]].sum(axis=0) / len(codes)
        totals[2, seen] = cast(SAN, self.network_).global_attention().detach().cpu().numpy()
        self._set_importances(totals)

    def _set_importances(self, importances: np.ndarray) -> None:
        self._importances = importances
        self.feature_importances_, correct, self.global_importances_ = importances
        if self._task == "classification":
            self.correct_importances_ = correct

    def _attention_blocks(
        self, codes: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Each block's rows, likeliest classes, and attention as (rows, seen columns)."""
        for rows, logits, attention in self.predictor_.passes(codes):
            count = rows.stop - rows.start
            shares = attention[:, :count].t().cpu().numpy().astype(float)
            predicted = logits[0, :, :count].argmax(dim=0).cpu().numpy()
            yield rows, predicted, shares / shares.sum(axis=1, keepdims=True)

    def _describe(self) -> dict[str, Any]:
        own = {"importances": self._importances.tolist(), "screened_out": self.screened_out_}
        return super()._describe() | own

    def _read(self, description: dict[str, Any]) -> None:
        super()._read(description)
        self._set_importances(np.array(description["importances"]))
        self.screened_out_ = description["screened_out"]


@dataclass(kw_only=True, repr=False, eq=False)
class SANClassifier(_SAN, Classifier):
    """A self-attention network for class labels: one attention layer, then one hidden layer.

    It reads tables as `TabNetClassifier` does. Each column enters as one learned value a cell.

    Args:
        n_heads: attention heads, whose softmaxes are averaged.
        width: units in the hidden layer.
        dropout: the share of those units that each training row goes without.
        max_epochs, patience, batch_size: None follows the number of rows.
        learning_rate: of the optimiser.
        class_weight: None, "balanced", or a dictionary of labels and weights.
        device: "auto" (CUDA when present), "cpu", "cuda", "cuda:N" or "mps".
        random_state: a seed. Global random state is never read or changed.

    Attributes:
        feature_importances_: the mean attention over the rows given to `fit`.
        correct_importances_: the same, with wrongly predicted rows counted as zero.
        global_importances_: the softmax of each head's diagonal, averaged.
        screened_out_: the columns that screening dropped from a very wide table.
        history_: a DataFrame of each epoch's losses and validation metric.
    """

    class_weight: Any = None


class SANRegressor(_SAN, Regressor):
    """`SANClassifier` for a numeric target, without `class_weight` and `correct_importances_`."""
