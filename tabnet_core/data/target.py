"""The target: its task, its classes, and how a prediction of it is read and judged.

`y` holds class codes or values. `outputs` is (rows, classes) of probabilities, or (rows, 1).
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, cast, get_args

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.cells import Level, cell_text, level_key
from tabnet_core.data.columns import NUMBER_OBJECTS, Category
from tabnet_core.data.metrics import METRICS, Metric, row_losses
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.words import counted, in_words, percent, points_text, rounded_text

Task = Literal["classification", "regression"]

_MOST_INTEGER_CLASSES = 10
_MOST_CLASSES = 1000
_FEWEST_OF_DEFAULT_CLASS = 50  # rows, so that some are held out
_LEAST_WILD_GAP, _HUGE_GAP, _WILD_P_VALUE = 4, 50, 2e-4  # the gaps are ratios
_DOMINANT_SHARE = 2 / 3  # with a larger class, accuracy hardly sees the others


@dataclass(frozen=True)
class Budget:
    rows: int  # that can be acted on
    out_of: int

    @property
    def share(self) -> float:
        return min(self.rows / self.out_of, 1.0)


@dataclass(frozen=True)
class Costs:
    """Of the two errors, in any one unit."""

    false_alarm: float  # acting on a row that is not of the class sought
    miss: float  # leaving one that is


@dataclass(frozen=True)
class Threshold:
    """The probability from which a row is acted on, from a budget or from costs."""

    sought: int  # a class code
    value: float  # above 1 when no row is worth acting on
    budget: Budget | None = None
    costs: Costs | None = None

    def selects(self, outputs: np.ndarray) -> np.ndarray:
        """Which rows of (rows, classes) probabilities to act on."""
        return outputs[:, self.sought] >= self.value

    def acts(self, outputs: np.ndarray) -> np.ndarray:
        """The same for a whole list, of which a budget takes exactly its likeliest rows."""
        if self.budget is None:
            return self.selects(outputs)
        return np.argsort(-outputs[:, self.sought], kind="stable").argsort() < self.budget.rows

    def rule(self, label: str) -> str:
        """`rows whose probability of yes is 23% or more`, given the sought class's label."""
        if not 0 < self.value <= 1:
            return "no row" if self.value else "every row"
        percent = np.format_float_positional(100 * self.value, 10, trim="-")
        name = f"class {label}" if label[:1].isdigit() else label
        return f"rows whose probability of {name} is {percent}% or more"


@dataclass(frozen=True)
class Target:
    """Settled once for a table, so that every feature means the same class, score and error."""

    name: str
    metric: Metric  # the one that decides
    classes: list[Level] = field(default_factory=list)  # sorted; empty for regression
    default_class: int = 0  # the column of `outputs` that is meant when none is named
    threshold: Threshold | None = None
    exposure: str = ""  # if the target is a count, the column that makes a rate of it
    unit: str = ""  # what reading left off its numbers, such as "€"
    spread: float = np.inf  # the standard deviation of a number

    @staticmethod
    def of(classes: Iterable[Any], y: np.ndarray | None = None, name: str = "") -> "Target":
        """For a model with these classes, or none. The codes `y` tell which classes are rare."""
        if not (classes := list(classes)):
            return Target(name, METRICS["r2"])
        counts = np.bincount([] if y is None else y[y >= 0].astype(int), minlength=len(classes))
        is_lopsided = counts.max() > _DOMINANT_SHARE * counts.sum()
        metric = METRICS["auc" if len(classes) == 2 or is_lopsided else "accuracy"]
        return Target(name, metric, classes, _rarest(counts))

    @staticmethod
    def fit(cells: pd.Series, task: Task, unit: str = "") -> "Target":
        """From cells that all hold a target."""
        name = "" if cells.name is None else str(cells.name)
        title = f"The target {name!r}" if name else "The target"
        if cells.empty:
            raise TabNetLensError(f"{title} is blank in every row. Choose another column.")
        if cells.nunique() == 1:
            what = "one class" if task == "classification" else "one value"
            raise TabNetLensError(
                f"{title} has only {what}, {str(cells.iloc[0])!r}, in "
                f"{counted(len(cells), 'sample')}, so there is nothing to learn. "
                "Choose a column whose values differ."
            )
        if task == "regression":
            if _holds_durations(cells):
                message = f"{title} holds durations. Predictions and errors are in seconds."
                warnings.warn(message, TabNetLensWarning, stacklevel=4)
            return Target(name, METRICS["r2"], unit=unit, spread=float(_numbers(cells).std()))
        classes = Category(name).fit(cells).levels
        if len(classes) > _MOST_CLASSES:
            raise TabNetLensError(
                f"{title} has {len(classes):,} classes; the limit is {_MOST_CLASSES:,}. "
                "Use regression if it is a quantity, or merge the rare classes."
            )
        return Target.of(classes, Target.of(classes).encode(cells), name)

    def with_threshold(self, threshold: Threshold | None) -> Self:
        return replace(self, threshold=threshold)

    def per(self, exposure: str) -> Self:
        """As a rate, which is judged as a Poisson regression is."""
        return replace(self, exposure=exposure, metric=METRICS["d2"])

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def scale(self) -> int:
        """From an output to what a chart shows: percent, or the value itself."""
        return 100 if self.classes else 1

    @property
    def sought(self) -> int:
        """The class that is acted on: the threshold's, or else the default one."""
        return self.default_class if self.threshold is None else self.threshold.sought

    @property
    def labels(self) -> list[str]:
        """The classes as sentences and charts write them."""
        return [level_key(level) for level in self.classes]

    @property
    def width(self) -> int:
        """The number of outputs."""
        return len(self.classes) or 1

    @property
    def metrics(self) -> list[Metric]:
        own = (m for m in METRICS.values() if m.for_regression != bool(self.classes))
        return [metric for metric in own if metric.key != "d2" or self.exposure]

    def metric_for(self, y: np.ndarray) -> Metric:
        """The deciding metric, or one that stays defined when these rows are all alike."""
        if len(np.unique(y)) > 1:
            return self.metric
        return METRICS["accuracy" if self.classes else "rmse"]

    def find_metric(self, key: str | None) -> Metric:
        """The metric that a user names, or else the deciding one."""
        keys = [metric.key for metric in self.metrics]
        if key is not None and key not in keys:
            raise TabNetLensError(
                f"metric={key!r} is not a {self.task} metric. "
                f"Use one of {quote_some(keys, len(keys))}."
            )
        return self.metric if key is None else METRICS[key]

    def losses(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Each row's log loss or squared error."""
        return row_losses(y, outputs)

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Int64 class codes, with -1 for a label that is no class, or float64 values."""
        if not self.classes:
            return _numbers(cells)
        codes = Category(self.name, levels=self.classes).encode(cells)
        return np.nan_to_num(codes, nan=-1).astype(np.int64)

    def predicted(self, outputs: np.ndarray) -> np.ndarray:
        """Each row's class code, under the threshold if there is one, or its value."""
        if self.threshold is None:
            return outputs.argmax(axis=1) if self.classes else outputs[:, 0]
        # A threshold alone decides for or against its own class.
        decided = outputs.copy()
        decided[:, self.threshold.sought] = np.where(self.threshold.selects(outputs), 2, -1)
        return decided.argmax(axis=1)

    def errors(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Whether each row's predicted class is wrong, as booleans, or how far its value is off."""
        if self.classes:
            return self.predicted(outputs) != y
        misses = np.abs(outputs[:, 0] - y)
        # An exact model still leaves rounding, which grows with the value.
        return np.where(misses > 1e-6 * y.std(), misses, 0) if len(y) else misses

    def actual(self, y: np.ndarray, code: int | None = None) -> np.ndarray:
        """What one output estimates: whether each row is of the class, or its value."""
        return y == (self.default_class if code is None else code) if self.classes else y

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """What a split or a sample keeps in proportion: the classes, or nothing."""
        return y if self.classes else None

    def quantity(self, code: int | None = None) -> str:
        """What one output is: `probability of yes`, or `price`."""
        if not self.classes:
            return (self.name or "target") + f" per unit of {self.exposure}" * bool(self.exposure)
        label = self.labels[self.default_class if code is None else code]
        return f"probability of class {label}" if label[:1].isdigit() else f"probability of {label}"

    def outcome(self, code: int | None = None) -> str:
        """For a sentence, with long names shortened: `churn = Yes`, `income >50K`, or `price`."""
        name = in_words([self.name or "target"])
        if self.classes:
            label = in_words([self.labels[self.sought if code is None else code]])
            return f"{name} {label}" if label.startswith(tuple("<>≤≥")) else f"{name} = {label}"
        return name + f" per unit of {in_words([self.exposure])}" * bool(self.exposure)

    def format(self, estimate: float, unit: bool = True) -> str:
        """An output, an error or a mean of them: `23%`, or `502,000 €`."""
        if self.classes or not np.isfinite(estimate):
            return percent(estimate)
        # A year, or a reading far from zero, needs more digits than a price does.
        digits = 3 + int(np.log10(max(abs(estimate) / (3 * self.spread or np.inf), 1)))
        return f"{rounded_text(estimate, digits)} {self.unit * unit}".strip()

    def change_text(self, change: float, *, signed: bool = False) -> str:
        """A difference between two outputs, `18 points` or `2500 €`. Unless signed, its size."""
        change = change if signed else abs(change)
        if self.classes:
            return points_text(np.clip(change, -1, 1), signed=signed)
        return f"{rounded_text(change, signed=signed)} {self.unit}".strip()


def decision_margins(target: Target, outputs: np.ndarray) -> np.ndarray:
    """How far each row is from another predicted class, in log odds. The least sure are near 0."""
    logs = np.log(outputs.astype(float).clip(1e-12))
    rule = target.threshold
    rivals = np.sort(logs if rule is None else np.delete(logs, rule.sought, axis=1), axis=1)
    lead = rivals[:, -1] - rivals[:, -2] if rivals.shape[1] > 1 else np.full(len(logs), np.inf)
    if rule is None:
        return lead
    shares = np.append(outputs[:, rule.sought], rule.value).astype(float).clip(1e-12, 1 - 1e-12)
    odds = np.log(shares / (1 - shares))
    beyond = odds[:-1] - odds[-1]
    return np.where(beyond >= 0, beyond, np.minimum(-beyond, lead))


def _rarest(counts: np.ndarray) -> int:
    """The rarest class; of many, the rarest with enough rows to judge. A tie goes to the last."""
    if len(counts) > 2:
        counts = np.where(counts < min(_FEWEST_OF_DEFAULT_CLASS, counts.max()), np.inf, counts)
    return int(np.flatnonzero(counts == counts.min())[-1])


def as_target(y: Any, X: pd.DataFrame | int) -> pd.Series:
    """Return `y` as a Series of one value for each of the rows `X`, which match by position."""
    rows = X if isinstance(X, int) else len(X)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, pd.Series) and isinstance(X, pd.DataFrame):
        _warn_of_another_order(X.index, y.index)
    if not isinstance(y, pd.Series):
        values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if values.ndim == 0 or values.size != len(values):
            raise TabNetLensError(
                f"The target y should be a 1d array, got shape {values.shape}. "
                "Pass one target column."
            )
        y = pd.Series(values.ravel()).infer_objects()
    if types.is_complex_dtype(y):
        raise TabNetLensError("Complex data not supported: predict one real-valued part.")
    if y.dtype == object and not y.map(types.is_hashable).all():
        raise TabNetLensError("The target holds lists or dictionaries. Pass one value a row.")
    if len(y) != rows:
        raise TabNetLensError(
            f"X has {rows:,} rows but the target has {len(y):,}. Pass one target value a row."
        )
    return y.reset_index(drop=True)


def _warn_of_another_order(rows: pd.Index, labels: pd.Index) -> None:
    is_alike = len(rows) == len(labels) and rows.nlevels == labels.nlevels and rows.is_unique
    if is_alike and not rows.equals(labels) and rows.isin(labels).all():
        warnings.warn(
            "X and y have the same index in another order, but rows are matched by position. "
            "If X was sorted or shuffled after y was taken from it, pass y.loc[X.index].",
            TabNetLensWarning,
            stacklevel=5,
        )


def is_labelled(y: pd.Series) -> np.ndarray:
    """Which rows have a target: not blank, and not infinite."""
    if _holds_amounts(y):
        return np.isfinite(_amounts(y))
    return y.notna().to_numpy()


def wild_rows(y: np.ndarray, X: pd.DataFrame) -> np.ndarray:
    """A mask of the few values that lie further out than the target's own tail could put them.

    In a Pareto tail, k times the log of the gap below the k-th largest value is exponential, with
    the mean that Hill's estimator takes from the values below it. So a heavy tail allows wide gaps.
    Rows that stand out in an input of `X` too, as a mansion does, are not wild.
    """
    wild = np.zeros(len(y), dtype=bool)
    distances = np.abs(y - np.median(y))
    order = np.argsort(-distances, kind="stable")[: np.count_nonzero(distances)]
    logs, tail = np.log(distances[order]), int(np.clip(len(order) // 10, 10, 100))
    for count in range(min(max(3, len(y) // 20), len(order) - 2 * tail), 0, -1):
        gap = logs[count - 1] - logs[count]
        if gap < np.log(_LEAST_WILD_GAP if count <= max(3, len(y) / 100) else _HUGE_GAP):
            continue
        weight = max(np.mean(logs[count : count + tail]) - logs[count + tail], 0.15)
        if (1 + count * gap / weight / tail) ** -tail < _WILD_P_VALUE:
            wild[order[:count]] = True
            break
    is_explained = wild.any() and any(_stands_out(cells, wild) for _, cells in X.items())
    return wild & (not is_explained)


def _stands_out(cells: pd.Series, rows: np.ndarray) -> bool:
    own, others = cells[rows], cells[~rows]
    if own.isna().any():
        return False
    if len(own) > 2 and own.nunique() == 1 and others.isin(own).sum() <= len(own):
        return True
    if cells.dtype.kind not in "iuf":
        return False
    low, high = map(float, (others.dropna().quantile(0), others.dropna().quantile(1)))
    margin = (high - low) / 2 / len(own) ** 2
    return bool(own.min() > high + margin or own.max() < low - margin)


def wild_sentence(cells: pd.Series) -> str:
    """Of wild cells, by their position in the table."""
    shown = quote_some([cell_text(cell, 15) for cell in cells.unique()], 3)
    title = "The target" if cells.name is None else f"The target {str(cells.name)!r}"
    more = f" and {len(cells) - 1:,} more" * (len(cells) > 1)
    return (
        f"{title} is {shown} in row {cells.index[0] + 1:,}{more}, far beyond its other values. "
        f"That looks like a mistake, so {counted(len(cells), 'row is', 'rows are')} set aside."
    )


def infer_task(y: pd.Series) -> Task:
    """Classification for text, for two values, and for a few whole numbers that repeat."""
    if not _holds_amounts(y):
        return "classification"
    values = _amounts(y[is_labelled(y)])
    distinct = np.unique(values)
    few_whole = len(distinct) <= _MOST_INTEGER_CLASSES and bool((distinct % 1 == 0).all())
    repeated = len(values) >= 3 * len(distinct)
    return "classification" if len(distinct) <= 2 or (few_whole and repeated) else "regression"


def resolve_task(y: pd.Series, task: str) -> Task:
    if task != "classification" and _holds_many_dates(y):
        raise TabNetLensError(
            "The target holds dates, which are neither classes nor amounts. "
            "Subtract a starting date, and predict the number of days."
        )
    if task not in ("auto", *get_args(Task)):
        raise TabNetLensError(
            f"task={task!r} is unknown. Use 'auto', 'classification' or 'regression'."
        )
    return infer_task(y) if task == "auto" else cast(Task, task)


def _holds_durations(y: pd.Series) -> bool:
    return y.dtype.kind == "m" or (y.dtype == object and types.infer_dtype(y) == "timedelta")


def _holds_amounts(y: pd.Series) -> bool:
    if y.dtype == object and types.infer_dtype(y) in NUMBER_OBJECTS:
        return True
    return _holds_durations(y) or (types.is_numeric_dtype(y) and not types.is_bool_dtype(y))


def _holds_many_dates(y: pd.Series) -> bool:
    is_dated = y.dtype.kind == "M" or types.infer_dtype(y) in ("date", "datetime")
    return is_dated and y.nunique() > _MOST_INTEGER_CLASSES


def _numbers(cells: pd.Series) -> np.ndarray:
    if types.is_numeric_dtype(cells) or _holds_amounts(cells):
        return _amounts(cells)
    numbers = pd.to_numeric(cells.astype(object), errors="coerce")
    if numbers.isna().any():
        raise TabNetLensError(
            "Regression needs a target of numbers, but it holds "
            f"{quote_some(list(cells[numbers.isna()].unique()))}. "
            "Correct those cells, or use classification."
        )
    return numbers.to_numpy(dtype=float)


def _amounts(y: pd.Series) -> np.ndarray:
    if _holds_durations(y):
        y = y.astype("timedelta64[us]").dt.total_seconds()
    return y.to_numpy(dtype=float, na_value=np.nan)
