"""SAN: the fitted model, and its scikit-learn classifier and regressor."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from tabnet_core.data.features import NetworkInputs
from tabnet_core.data.problem import Problem
from tabnet_core.models.arguments import check_number, check_whole
from tabnet_core.models.estimator import Classifier, Estimator, Regressor
from tabnet_core.models.network import Predictor
from tabnet_core.models.registry import DEFAULT_HEADS, DEFAULT_WIDTH
from tabnet_core.models.rows import learning_rows, usable_columns
from tabnet_core.models.screening import screen_columns
from tabnet_core.nn.san import SAN, UnitEmbedding
from tabnet_core.training.devices import choose_device, with_cpu_fallback
from tabnet_core.training.loop import train
from tabnet_core.training.optimizer import Schedule
from tabnet_core.training.progress import Callback
from tabnet_core.training.supervised import SupervisedObjective

_PLANNED_UPDATES = 1000
_MOST_COLUMNS = 300  # each head has their square in weights


@dataclass(kw_only=True, repr=False, eq=False)
class _SANArguments:
    n_heads: int = DEFAULT_HEADS
    width: int = DEFAULT_WIDTH
    dropout: float = 0.1
    max_epochs: int | None = None
    patience: int | None = None
    batch_size: int | None = None
    learning_rate: float = 0.05
    device: str = "auto"
    random_state: Any = None


@dataclass(kw_only=True, repr=False, eq=False)
class FittedSAN(Predictor):
    family = "SAN"
    # (3, columns): the mean attention, the same over rightly predicted rows, and the global one.
    importances: np.ndarray = field(default_factory=lambda: np.zeros((3, 0)))

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        watch: Callable[[Any], object] = lambda model: None,
        **arguments: Any,
    ) -> Self:
        """As `FittedTabNet.fit`. `arguments` are `SANRegressor`'s."""
        started = time.perf_counter()
        arguments = asdict(_SANArguments(random_state=seed)) | arguments
        training, validation, mean, spread = learning_rows(problem, problem.split)
        schedule, usable = _schedule(arguments, len(training)), usable_columns(training.codes)
        dropped, _ = screen_columns(problem, _MOST_COLUMNS, seed)
        columns = [index for index in usable if index not in dropped]
        model = cls(
            arguments=arguments,
            encoder=problem.encoder,
            features=NetworkInputs.fit(training.codes, problem.encoder, columns, knots=True),
            classes=problem.classes,
            target_mean=mean,
            target_spread=spread,
            screened_out=[problem.names[i] for i in sorted(dropped)],
        )
        examples = training.examples(model.features)
        checks = validation.examples(model.features) if len(validation) else None

        def train_on(device: torch.device) -> None:
            generator = torch.Generator().manual_seed(seed)
            model.network = network = model.build(generator).to(device)
            objective = SupervisedObjective(network, examples, checks, model.n_outputs)
            watch(model)
            model.record(train(network, objective, schedule, generator, progress))

        with_cpu_fallback(train_on, choose_device(arguments["device"]))
        model._summarise(problem.codes[problem.given_rows], problem.y[problem.given_rows])
        model.fit_seconds = time.perf_counter() - started
        return model

    def build(self, generator: torch.Generator) -> SAN:
        heads, width = (check_whole(n, self.arguments[n], least=1) for n in ("n_heads", "width"))
        dropout = check_number("dropout", self.arguments["dropout"], least=0, below=1)
        embedding = UnitEmbedding(self.features.slot_counts, self.features.knot_scores, generator)
        return SAN(embedding, heads, width, self.n_outputs, dropout, generator)

    def attention_of(self, codes: np.ndarray) -> np.ndarray:
        """(rows, columns); each row sums to 1."""
        attention = np.zeros(codes.shape)
        for rows, _, block in self._attention_blocks(codes):
            attention[rows, self.features.columns] = block
        return attention

    def _summarise(self, codes: np.ndarray, y: np.ndarray) -> None:
        seen, totals = self.features.columns, np.zeros((3, codes.shape[1]))
        for rows, predicted, attention in self._attention_blocks(codes):
            totals[0, seen] += attention.sum(axis=0) / len(codes)
            totals[1, seen] += attention[predicted == y[rows]].sum(axis=0) / len(codes)
        totals[2, seen] = self.network.global_attention().detach().cpu().numpy()
        self.importances = totals

    def _attention_blocks(
        self, codes: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Each block's rows, likeliest classes, and attention as (rows, seen columns)."""
        for rows, logits, attention in self.passes(codes):
            count = rows.stop - rows.start
            shares = attention[:, :count].t().cpu().numpy().astype(float)
            predicted = logits[0, :, :count].argmax(dim=0).cpu().numpy()
            yield rows, predicted, shares / shares.sum(axis=1, keepdims=True)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"importances": self.importances.tolist()}

    @classmethod
    def read(cls, description: dict[str, Any]) -> dict[str, Any]:
        return super().read(description) | {"importances": np.array(description["importances"])}


def _schedule(arguments: dict[str, Any], rows: int) -> Schedule:
    def chosen(name: str, default: int) -> int:
        value = arguments[name]
        return default if value is None else check_whole(name, value, least=1)

    batch_size = chosen("batch_size", min(512, max(rows // 8, 32)))
    epochs = math.ceil(min(_PLANNED_UPDATES, 100 + rows) / max(rows // batch_size, 1))
    return Schedule(
        max_epochs=chosen("max_epochs", max(epochs, 8)),
        batch_size=batch_size,
        patience=chosen("patience", max(epochs // 3, 2)),
        learning_rate=check_number("learning_rate", arguments["learning_rate"], least=1e-9),
        tolerance=0.003,
        weight_decay=0.1,
        second_moment=0.98,
        warmup=10,
        averaging=0.1,
    )


class _SAN(_SANArguments, Estimator):
    _kind = FittedSAN
    _shown = ("screened_out",)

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
        with self._fitting():
            problem, seed = self._problem(X, y, sample_weight, eval_set)
            self._hold(
                FittedSAN.fit(problem, seed, callback, watch=self._hold, **self.get_params())
            )
        return self

    def attention(self, X: Any) -> pd.DataFrame:
        """Each row's attention over the columns, which sums to 1."""
        codes = self._codes(X)
        return self._by_column(self.model_.attention_of(codes), X)

    def _hold(self, model: FittedSAN) -> None:
        super()._hold(model)
        self.feature_importances_, correct, self.global_importances_ = model.importances
        if model.classes:
            self.correct_importances_ = correct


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
