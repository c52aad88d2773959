"""XGBoost, which tries what a competent user would and keeps what validation favours.

It sees only arrays of our own codes: given a DataFrame it rejects some column names and unseen
levels, and silently misreads category labels outside ASCII.
"""

import base64
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.metrics import row_losses
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.derived import DerivedInputs, level_counts, many_levels
from tabnet_core.models.registry import Model
from tabnet_core.old_formats import upgraded_xgboost
from tabnet_core.parallel import thread_count
from tabnet_core.training.progress import Callback, Progress
from tabnet_core.words import listed

VARIANTS = {
    "native": "native categories",
    "codes": "integer codes",
    "means": "each level's mean target",
    "log": "a log link",
}


@dataclass(frozen=True)
class BoostingSettings:
    """Slow learning with early stopping: a much harder opponent than XGBoost's own defaults."""

    learning_rate: float = 0.05
    max_depth: int = 6
    min_child_weight: float = 1.0
    subsample: float = 0.8
    colsample_bytree: float = 1.0
    reg_lambda: float = 1.0
    max_bin: int = 256
    max_rounds: int = 2000
    patience: int = 50


@dataclass(frozen=True, eq=False)
class Booster:
    """Cut back to its best round."""

    trees: Any  # an xgboost.Booster
    # The trees fit (y − centre) / scale, since float32 and XGBoost's least gain spoil other scales.
    centre: float
    scale: float
    variant: str = "native"
    inputs: DerivedInputs = field(default_factory=DerivedInputs)
    is_rate: bool = False  # fitted by Poisson deviance, with a log link

    @classmethod
    def fit(
        cls,
        problem: Problem,
        rows: tuple[np.ndarray, np.ndarray],
        variant: str,
        settings: BoostingSettings,
        seed: int,
        each_round: Callable[[int, float], None],
    ) -> Self:
        """`rows` train and validate. `each_round` gets its number and the log loss or RMSE."""
        train, valid = rows
        centre, scale, is_rate = 0.0, 1.0, bool(problem.target.exposure)
        if is_rate:
            scale = float(np.average(problem.y[train], weights=problem.weights_of(train))) or 1.0
        elif not problem.classes:
            centre = 0.0 if variant == "log" else float(problem.y[train].mean())
            scale = float(problem.y[train].std()) or 1.0
        inputs, values = DerivedInputs.fit(problem, train, means=variant == "means", seed=seed)
        is_category = np.zeros(values.shape[1], dtype=bool)
        is_category[np.flatnonzero(level_counts(problem))] = variant == "native"

        def labelled(values: np.ndarray, rows: np.ndarray) -> Any:
            y = (problem.y[rows] - centre) / scale
            return tree_matrix(values, is_category, y, relative_weights(problem, rows))

        pair = labelled(values, train), labelled(inputs(problem.codes[valid]), valid)
        parameters = asdict(settings) | {"seed": seed}
        rounds, patience, losses = parameters.pop("max_rounds"), parameters.pop("patience"), []
        if is_rate:
            parameters |= {"objective": "count:poisson", "eval_metric": ["rmse", "poisson-nloglik"]}
        elif variant == "log":
            # Tweedie's loss has a log link and takes zeros, and its prediction is still a mean.
            parameters["objective"] = "reg:tweedie"
        for (trees,) in grow_trees(parameters, len(problem.classes), [pair], rounds):
            scores = [float(part.split()[0]) for part in trees.eval(pair[1]).split(":")[1:]]
            losses.append(scores[-1])
            each_round(len(losses), scores[0] * scale)
            if len(losses) - 1 - np.argmin(losses) >= patience:
                break
        return cls(trees[: int(np.argmin(losses)) + 1], centre, scale, variant, inputs, is_rate)

    @property
    def has_log_link(self) -> bool:
        return self.is_rate or self.variant == "log"

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """(rows, k): the target, the log-odds of the second of two classes, or softmax scores."""
        raw = self.trees.inplace_predict(self.inputs(codes), predict_type="margin")
        return self._in_units(raw.astype(float).reshape(len(codes), -1))

    def shap_values(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """TreeSHAP by the user's columns: values (rows, columns, k) and the base value (k,)."""
        inputs = self.inputs(codes)
        matrix = tree_matrix(inputs, [kind == "c" for kind in self.trees.feature_types or ()])
        raw = self.trees.predict(matrix, pred_contribs=True)
        parts = raw.astype(float).reshape(len(codes), -1, inputs.shape[1] + 1).transpose(0, 2, 1)
        values, base = self.inputs.folded(parts[:, :-1]), parts[0, -1]
        if self.has_log_link:
            # Each column keeps its share of the move in logs, now of the move in the target.
            values *= np.exp(base) * scipy.special.exprel(values.sum(axis=1, keepdims=True))
        return values * self.scale, self._in_units(base)

    def _in_units(self, raw: np.ndarray) -> np.ndarray:
        return (np.exp(raw) if self.has_log_link else raw) * self.scale + self.centre

    def to_json(self) -> dict[str, Any]:
        trees = base64.b64encode(self.trees.save_raw()).decode()
        return vars(self) | {"trees": trees, "inputs": self.inputs.to_json()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        trees = read_trees(base64.b64decode(saved["trees"]))
        restored: dict[str, Any] = {
            "trees": trees,
            "inputs": DerivedInputs.from_json(saved["inputs"]),
        }
        return cls(**saved | restored)


def outputs_of(margins: np.ndarray, n_outputs: int) -> np.ndarray:
    """Probabilities from the log-odds of two classes or the scores of more. A number stays."""
    if n_outputs == 1:
        return margins
    return scipy.special.softmax(
        np.hstack([0 * margins, margins]) if n_outputs == 2 else margins, axis=1
    )


def relative_weights(problem: Problem, rows: np.ndarray) -> np.ndarray | None:
    """With a mean of 1, since a booster's regularisation is in units of weight."""
    weights = problem.weights_of(rows)
    return weights / weights.mean() if weights is not None and weights.any() else None


def read_trees(content: bytes) -> Any:
    if not content:  # XGBoost would abort the process
        raise ValueError("no content")
    return import_xgboost().Booster({"nthread": xgboost_threads()}, model_file=bytearray(content))


def import_xgboost() -> Any:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        raise TabNetLensError(
            "XGBoost could not be loaded. Install it with `pip install xgboost`; "
            "on macOS it also needs `brew install libomp`."
        ) from error
    return xgboost


def xgboost_threads() -> int:
    """One on macOS, where XGBoost's OpenMP and torch's can crash a process that holds both."""
    return 1 if sys.platform == "darwin" else thread_count()


def tree_matrix(
    values: np.ndarray, is_category: Any, y: Any = None, weights: np.ndarray | None = None
) -> Any:
    # XGBoost copies any list of types in every round, which a wide table notices.
    kinds = ["c" if marked else "q" for marked in is_category] if any(is_category) else None
    threads = xgboost_threads()
    return import_xgboost().DMatrix(
        values, y, weight=weights, feature_types=kinds, enable_categorical=True, nthread=threads
    )


def grow_trees(
    parameters: dict[str, Any], classes: int, pairs: list[Any], looks: int, rounds_a_look: int = 1
) -> Iterator[list[Any]]:
    """A booster for each pair of training and checking matrices, given again after each look."""
    task: dict[str, Any] = {"objective": "reg:squarederror", "eval_metric": "rmse"}
    if classes:
        many = {"objective": "multi:softprob", "num_class": classes}
        task = many if classes > 2 else {"objective": "binary:logistic"}
    parameters = task | {"nthread": xgboost_threads()} | parameters
    boosters = [import_xgboost().Booster(parameters, list(pair)) for pair in pairs]
    for look in range(looks):
        for booster, (train, _) in zip(boosters, pairs, strict=True):
            for step in range(rounds_a_look):
                booster.update(train, look * rounds_a_look + step)
        yield boosters


_MOST_CLASSES_FOR_MEANS = 10
_LEAST_SKEW = 1.5
# In training rows times the trees of a round. Above it, the variants compete on a sample.
_MOST_WORK, _SAMPLE_WORK, _FEWEST_SAMPLE_ROWS = 100_000, 20_000, 2_000
# A round grows one tree a class, so that many classes must do with few rounds.
_MANY_CLASSES, _MOST_TREES = 50, 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedTrees(Model):
    boosters: list[Booster]  # their margins are averaged; the best comes first
    n_outputs: int  # classes, or 1 for regression
    history: pd.DataFrame  # of the best: round, seconds, valid_loss (log loss or RMSE)
    fit_seconds: float
    threads: int
    note: str = ""
    is_cut_short: bool = False

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        variant: str | None = None,
        **changes: Any,
    ) -> Self:
        """A `variant` is the only one tried. `changes` are fields of `BoostingSettings`."""
        start, n_outputs = time.perf_counter(), problem.target.width
        settings = replace(_settings_for(n_outputs), **changes)
        train, valid = problem.given_rows, problem.split.valid
        variants = [variant] if variant else variants_for(problem)
        trees = n_outputs if n_outputs > 2 else 1
        is_large = len(variants) > 1 and len(train) * trees > _MOST_WORK
        histories: list[list[tuple[int, float, float]]] = []

        def grow(variant: str, rows: tuple[np.ndarray, np.ndarray]) -> Booster:
            def each_round(number: int, loss: float) -> None:
                seconds = time.perf_counter() - start
                histories[-1].append((number, seconds, loss))
                if progress:
                    done = len(histories) - 1 + number / (number + 4 * settings.patience)
                    fraction = done / (len(variants) + is_large)
                    progress(Progress(sum(map(len, histories)), fraction, seconds, valid_loss=loss))

            histories.append([])
            return Booster.fit(problem, rows, variant, settings, seed, each_round)

        size = max(_SAMPLE_WORK // trees, _FEWEST_SAMPLE_ROWS)
        rng, rows = np.random.default_rng(seed), (train, valid)
        if is_large:
            rows = rng.permutation(train)[:size], rng.permutation(valid)[:size]
        tried = [grow(variant, rows) for variant in variants]
        kept = _tied_with_the_best(tried, problem, rows[1])
        history = histories[tried.index(kept[0])]
        if is_large:
            kept, history = [grow(kept[0].variant, (train, valid))], histories[-1]
        return cls(
            boosters=kept,
            n_outputs=n_outputs,
            history=pd.DataFrame(history, columns=["round", "seconds", "valid_loss"]),
            fit_seconds=time.perf_counter() - start,
            threads=xgboost_threads(),
            note=_note(variants, [booster.variant for booster in kept]),
            is_cut_short=n_outputs > _MANY_CLASSES and len(history) == settings.max_rounds,
        )

    @property
    def size_bytes(self) -> int:
        return sum(len(booster.trees.save_raw()) for booster in self.boosters)

    @property
    def n_trees(self) -> int:
        rounds = sum(booster.trees.num_boosted_rounds() for booster in self.boosters)
        return rounds * (self.n_outputs if self.n_outputs > 2 else 1)

    def curve(self) -> pd.DataFrame:
        return self.history[["seconds", "valid_loss"]]

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        margins = np.mean([booster.margins(codes) for booster in self.boosters], axis=0)
        return outputs_of(margins, self.n_outputs)

    def margins(self, codes: np.ndarray) -> np.ndarray:
        """(rows, outputs): the target, each of two classes' log-odds, or softmax scores."""
        return self._by_class(np.mean([b.margins(codes) for b in self.boosters], axis=0))

    def shap_values(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """TreeSHAP values (rows, columns, outputs) and their base, which add up to `margins`."""
        values, bases = zip(*(booster.shap_values(codes) for booster in self.boosters), strict=True)
        return self._by_class(np.mean(values, axis=0)), self._by_class(np.mean(bases, axis=0))

    def _by_class(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([-values, values], axis=-1) if self.n_outputs == 2 else values

    def save(self, path: Path) -> None:
        boosters = [booster.to_json() for booster in self.boosters]
        fields = vars(self) | {"boosters": boosters, "history": self.history.to_dict("list")}
        path.write_text(json.dumps(fields))

    @classmethod
    def load(cls, path: Path, device: str = "auto") -> Self:
        import_xgboost()
        content = path.read_bytes()
        try:
            fields = upgraded_xgboost(content, read_trees)
            boosters = [Booster.from_json(saved) for saved in fields["boosters"]]
            history = pd.DataFrame(fields["history"])
            fields |= {"boosters": boosters, "history": history}
            return cls(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise TabNetLensError("The saved XGBoost model is damaged. Train it again.") from error


def variants_for(problem: Problem) -> list[str]:
    """Those that are worth their time on this table."""
    classes, has_many_levels = len(problem.classes), bool(many_levels(problem))
    if classes > _MANY_CLASSES:
        return ["codes"]
    # Among many levels, native splits pick out the rows with an extreme target, and overfit.
    variants = [] if has_many_levels and not classes else ["native"]
    if max(level_counts(problem)) > 2:
        variants.append("codes")
    if has_many_levels and classes <= _MOST_CLASSES_FOR_MEANS:
        variants.append("means")
    if not (problem.classes or problem.target.exposure):
        y = problem.y[np.concatenate([problem.split.train, problem.split.valid])]
        if y.min() >= 0 and pd.Series(y / (y.max() or 1)).skew() > _LEAST_SKEW:
            variants.append("log")
    return variants


def _settings_for(n_outputs: int) -> BoostingSettings:
    if n_outputs <= _MANY_CLASSES:
        return BoostingSettings()
    rounds = _MOST_TREES // n_outputs
    rate = min(0.3, 20 / rounds)
    return BoostingSettings(learning_rate=rate, max_rounds=rounds, patience=max(5, rounds // 8))


def _tied_with_the_best(tried: list[Booster], problem: Problem, valid: np.ndarray) -> list[Booster]:
    """Those within two standard errors of it: on few rows, the very best is mostly the luckiest."""
    if len(tried) == 1:
        return tried
    y, weights, n_outputs = problem.y[valid], problem.weights_of(valid), problem.target.width
    outputs = [outputs_of(booster.margins(problem.codes[valid]), n_outputs) for booster in tried]
    by_row = np.array([row_losses(y, each) for each in outputs]) / tried[0].scale ** 2
    by_row *= 1 if weights is None else weights
    order = np.argsort(by_row.mean(axis=1), kind="stable")
    gaps = by_row - by_row[order[0]]
    is_behind = gaps.mean(axis=1) > 2 * gaps.std(axis=1) / np.sqrt(len(y))
    return [tried[index] for index in order if not is_behind[index]]


def _note(tried: list[str], kept: list[str]) -> str:
    if len(tried) == 1:
        return ""
    chosen = listed([VARIANTS[name] for name in tried if name in kept])
    if len(kept) == len(tried):
        verdict = "The validation rows could not tell them apart, so it averages them"
    else:
        verdict = f"The validation rows favoured {chosen}" + ", which it averages" * (len(kept) > 1)
    return f"XGBoost was fitted with {listed([VARIANTS[name] for name in tried])}. {verdict}."
