"""From a table's codes to a network's inputs: still one number a cell.

Embeddings are tables of slots. Each column owns a run of them, and its slot 0 means "blank".
A number's slots are its knots. A model file holds those, so each is shared or round.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.columns import Column
from tabnet_core.data.encoding import TableEncoder
from tabnet_core.data.parts import Part

_KNOT_ROWS = 50_000
_MANY_LEVELS = 64
_MOST_DEVIATIONS = 100.0
_MOST_SCORE = 6.0
_FEWEST_ROWS_BESIDE_EFFECTS = 30


@dataclass(frozen=True)
class LevelAxis:
    """A category, as its slot. Unseen levels, and the rarest of very many, count as blank."""

    slots: list[int]  # by code
    counts: list[int]  # training rows in slot 1, 2, …

    @classmethod
    def fit(cls, codes: np.ndarray, column: Column, most_levels: int, fewest: int = 1) -> Self:
        counts = np.bincount(codes.astype(int), minlength=len(column.levels))
        kept = np.sort(np.argsort(-counts, kind="stable")[:most_levels])
        kept = kept[counts[kept] >= max(fewest, 2 if len(counts) > _MANY_LEVELS else 1)]
        slots = np.zeros(len(counts), dtype=int)
        slots[kept] = np.arange(1, len(kept) + 1)
        return cls(slots.tolist(), counts[kept].tolist())

    def place(self, codes: np.ndarray) -> np.ndarray:
        codes = np.where((codes >= 0) & (codes < len(self.slots)), codes, -1)
        return np.array([*self.slots, 0])[codes.astype(int)]

    def moved(self, old: Column, new: Column) -> Self:
        return replace(self, slots=self.place(old.encode(pd.Series(new.levels))).tolist())


@dataclass(frozen=True)
class KnotAxis:
    """A number, as its position among the knots: 2.25 is a quarter of the way from slot 2 to 3."""

    knots: list[float]
    scores: list[float]  # each knot on a normal scale
    counts: list[int]  # training rows nearest to each knot

    @classmethod
    def fit(cls, values: np.ndarray, signal: np.ndarray | None) -> Self:
        knots = choose_knots(values, signal)
        nearest = np.interp(values, knots, np.arange(len(knots))).round().astype(int)
        counts = np.bincount(nearest, minlength=len(knots))
        return cls(knots.tolist(), normal_scores(values, knots).tolist(), counts.tolist())

    def place(self, values: np.ndarray) -> np.ndarray:
        positions = np.interp(values, self.knots, np.arange(1, len(self.knots) + 1))
        return np.where(np.isnan(values), 0, positions)

    def straightened(self) -> Self:
        """With scores in proportion to the knots themselves, as a linear model would see them."""
        knots = np.array(self.knots) - np.average(self.knots, weights=self.counts)
        spread = np.average(knots**2, weights=self.counts) ** 0.5 or np.ptp(knots) or 1
        return replace(self, scores=(knots / spread).clip(-_MOST_SCORE, _MOST_SCORE).tolist())

    def extended(self, knots: list[float]) -> Self:
        """With these knots, which no row is near, in place of any from the first one outwards."""
        side = np.sign(knots[0] - self.knots[len(self.knots) // 2]) or 1
        own = zip(self.knots, self.counts, strict=True)
        counts = {knot: count for knot, count in own if side * knot < side * knots[0]}
        counts = dict(sorted((counts | dict.fromkeys(knots, 0)).items()))
        return replace(self, knots=[*counts], counts=[*counts.values()]).straightened()

    def moved(self, old: Column, new: Column) -> Self:
        return replace(self, knots=[knot + (old.offset - new.offset) for knot in self.knots])


@dataclass(frozen=True)
class StandardAxis:
    """A number, in standard deviations from its mean. A blank stays NaN."""

    mean: float
    spread: float
    low: float
    high: float
    whole: bool

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        low, high = round_quantile(values, 0), round_quantile(values, 1)
        # The floor keeps the one set cell of a nearly constant flag from becoming a huge input.
        spread = max(float(values.std()), float(f"{np.ptp(values) / _MOST_DEVIATIONS:.1g}")) or 1.0
        return cls(float(values.mean()), spread, low, high, bool((values % 1 == 0).all()))

    def place(self, values: np.ndarray) -> np.ndarray:
        deviations = (values.astype(float) - self.mean) / self.spread
        return deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def value_at(self, deviations: np.ndarray) -> np.ndarray:
        """The inverse of `place`, kept to values that the column could hold."""
        values = (deviations.astype(float) * self.spread + self.mean).clip(self.low, self.high)
        return values.round() if self.whole else values

    def moved(self, old: Column, new: Column) -> Self:
        shift = old.offset - new.offset
        return replace(self, mean=self.mean + shift, low=self.low + shift, high=self.high + shift)


Axis = LevelAxis | KnotAxis | StandardAxis
_AXES: dict[str, type[Axis]] = {"level": LevelAxis, "knot": KnotAxis, "standard": StandardAxis}


@dataclass(frozen=True, eq=False)
class LevelEffects:
    """A further input from a category: each level's shrunk effect on the target, or else 0."""

    column: int
    values: list[float]  # by code
    held_out: np.ndarray | None = None  # of each training row, from the other folds; never saved

    def of(self, codes: np.ndarray) -> np.ndarray:
        cells = codes[:, self.column]
        cells = np.where((cells >= 0) & (cells < len(self.values)), cells, -1)
        return np.array([*self.values, 0])[cells.astype(int)]


@dataclass(frozen=True)
class NetworkInputs:
    """The columns that a network sees, and the axis on which each input is placed.

    The inputs are the columns, followed by their parts: a date's calendar, or a level's effect.
    """

    columns: list[int]  # positions in the table's codes
    axes: list[Axis]
    parts: list[Part | LevelEffects] = field(default_factory=list)
    part_axes: list[Axis] = field(default_factory=list)
    parts_only: list[int] = field(default_factory=list)  # columns whose own input is closed

    @classmethod
    def fit(
        cls,
        codes: np.ndarray,
        encoder: TableEncoder,
        columns: list[int],
        *,
        knots: bool,
        signal: np.ndarray | None = None,
        most_levels: int = 5000,
        parts: Sequence[Part | LevelEffects] = (),
    ) -> Self:
        """Numbers get a `KnotAxis` if `knots`, else a `StandardAxis`. See `choose_knots`."""
        axes: list[Axis] = []
        with_effects = [part.column for part in parts if isinstance(part, LevelEffects)]
        for position, cells in enumerate(_cells(codes, columns, parts, is_training=True)):
            rows = np.flatnonzero(~np.isnan(cells))
            values = cells[rows].astype(float)
            column = encoder.columns[columns[position]] if position < len(columns) else None
            if column is not None and column.kind == "category":
                fewest = _FEWEST_ROWS_BESIDE_EFFECTS if columns[position] in with_effects else 1
                axes.append(LevelAxis.fit(values, column, most_levels, fewest))
            elif knots:
                sample = _even_sample(len(rows))
                target = None if signal is None else signal[rows[sample]]
                axes.append(KnotAxis.fit(values[sample], target))
            else:
                axes.append(StandardAxis.fit(values))
        return cls(columns, axes[: len(columns)], list(parts), axes[len(columns) :])

    @property
    def input_axes(self) -> list[Axis]:
        return [*self.axes, *self.part_axes]

    def transform(self, codes: np.ndarray, *, is_training: bool = False) -> np.ndarray:
        """Float32 (rows, inputs). `is_training`: these are the very rows that `fit` had."""
        axes = self.input_axes
        inputs = np.empty((len(codes), len(axes)), dtype=np.float32)
        for position, cells in enumerate(_cells(codes, self.columns, self.parts, is_training)):
            inputs[:, position] = axes[position].place(cells)
        inputs[:, [self.columns.index(column) for column in self.parts_only]] = 0
        return inputs

    def inputs_for(self, kept: np.ndarray) -> np.ndarray:
        """`kept`, with the columns whose parts it marks, since they hold the mask entry."""
        return kept | np.isin(np.arange(len(kept)), np.array(self.feature_of)[kept])

    def keeping(self, kept: np.ndarray) -> Self:
        """Only the inputs marked in `kept`."""
        count, needed = len(self.columns), self.inputs_for(kept)
        return type(self)(
            list(compress(self.columns, needed)),
            list(compress(self.axes, needed[:count])),
            list(compress(self.parts, kept[count:])),
            list(compress(self.part_axes, kept[count:])),
            list(compress(self.columns, needed & ~kept)),
        )

    def straightened(self) -> Self:
        axes = [axis.straightened() if isinstance(axis, KnotAxis) else axis for axis in self.axes]
        return replace(self, axes=axes)

    @property
    def feature_of(self) -> list[int]:
        """Each input's mask entry: the place of its column in `columns`."""
        owners = [self.columns.index(part.column) for part in self.parts]
        return [*range(len(self.columns)), *owners]

    @property
    def slot_counts(self) -> list[list[int]]:
        """Training rows in each input's slots; a `StandardAxis` has no slots."""
        return [[] if isinstance(axis, StandardAxis) else axis.counts for axis in self.input_axes]

    @property
    def knot_scores(self) -> list[list[float] | None]:
        return [axis.scores if isinstance(axis, KnotAxis) else None for axis in self.input_axes]

    @property
    def level_counts(self) -> list[int | None]:
        """How many levels each category has a slot for; None for a number."""
        return [len(axis.counts) if isinstance(axis, LevelAxis) else None for axis in self.axes]

    def moved(self, old: TableEncoder, new: TableEncoder) -> Self:
        """The same inputs from the codes of another encoder, which has these columns too."""
        position_of = {name: index for index, name in enumerate(new.names)}
        columns = [position_of[old.names[index]] for index in self.columns]
        axes = [
            axis.moved(old.columns[before], new.columns[after])
            for axis, before, after in zip(self.axes, self.columns, columns, strict=True)
        ]
        return type(self)(columns, axes)

    def to_json(self) -> dict[str, Any]:
        name_of = {kind: name for name, kind in _AXES.items()}
        axes = [[name_of[type(axis)], asdict(axis)] for axis in self.input_axes]
        parts = [p if isinstance(p, Part) else (p.column, p.values) for p in self.parts]
        return {
            "columns": self.columns,
            "axes": axes,
            "calendar": parts,
            "trendless": self.parts_only,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        axes = [_AXES[name](**fields) for name, fields in saved["axes"]]
        parts = [
            LevelEffects(*part) if len(part) == 2 else Part(*part)
            for part in saved.get("calendar", [])
        ]
        count = len(saved["columns"])
        return cls(saved["columns"], axes[:count], parts, axes[count:], saved.get("trendless", []))


def _cells(
    codes: np.ndarray, columns: list[int], parts: Sequence[Part | LevelEffects], is_training: bool
) -> Iterator[np.ndarray]:
    """Each input's values."""
    yield from (codes[:, index] for index in columns)
    for part in parts:
        held_out = part.held_out if is_training and isinstance(part, LevelEffects) else None
        yield part.of(codes) if held_out is None else held_out


def varying_columns(codes: np.ndarray) -> list[int]:
    """The columns that are not constant. One value plus blanks varies."""
    blank = np.isnan(codes)
    differs = np.fmax.reduce(codes) > np.fmin.reduce(codes)
    return np.flatnonzero(differs | (blank.any(axis=0) & ~blank.all(axis=0))).tolist()


def _even_sample(rows: int) -> np.ndarray:
    if rows <= _KNOT_ROWS:
        return np.arange(rows)
    return np.random.default_rng(0).choice(rows, _KNOT_ROWS, replace=False)


_QUANTILES = 24
_TREE_LEAVES = 24
_SMALLEST_LEAF = 16
# A cut must explain this many rows' worth of variance; chance alone reaches about this much.
_SMALLEST_GAIN = 6.0


def choose_knots(values: np.ndarray, signal: np.ndarray | None) -> np.ndarray:
    """Quantiles of `values`, plus both sides of each point where the target jumps.

    `signal` is the target as (rows, outputs) with a total variance of 1, or None without a target.
    """
    ordered, distinct = np.sort(values), np.unique(values)
    if len(distinct) <= _QUANTILES + _TREE_LEAVES:
        return _round_knots(distinct, ordered)
    quantiles = _QUANTILES if signal is not None else _QUANTILES + _TREE_LEAVES
    knots = np.quantile(values, np.linspace(0, 1, quantiles + 1), method="nearest")
    # Where most cells share one value, as with mostly zeros, the others still need knots.
    sparse = np.quantile(distinct, np.linspace(0, 1, quantiles // 2 + 1), method="nearest")
    if len(np.unique(knots)) <= quantiles // 2:
        knots = np.concatenate([knots, sparse])
    knots = _round_knots(np.unique(knots), ordered)
    if signal is None:
        return knots
    jumps = _jumps(np.searchsorted(distinct, values), signal)
    sides = np.stack([distinct[jumps], distinct[jumps + 1]])
    step = _power_of_ten((sides[1] - sides[0]) / 4)
    between = (np.round(sides.mean(axis=0) / step) + np.array([[-1], [1]])) * step
    return np.union1d(knots, np.where(_is_shared(sides, ordered), sides, between))


def round_quantile(values: np.ndarray, share: float) -> float:
    """Near that quantile, but never among the last few rows. It is rounded inwards."""
    ordered = np.sort(values).astype(float)
    value = np.clip(np.quantile(ordered, share, method="nearest"), *_inner_ends(ordered))
    if _is_shared(value, ordered):
        return float(value)
    inwards = np.quantile(ordered, share + (0.2 if share < 0.5 else -0.2)) - value
    step = _power_of_ten(abs(inwards) / 4 or abs(value) / 10)
    return float((np.ceil if inwards > 0 else np.floor)(value / step) * step)


def normal_scores(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Each knot's quantile on a normal scale, standardised over `values`."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    least = max(1e-3, 0.5 / len(values))
    scores = scipy.special.ndtri((ranks / (2 * len(values))).clip(least, 1 - least))
    of_rows = np.interp(ordered, knots, scores)
    # The floor keeps a very rare value from becoming a huge input.
    return (scores - of_rows.mean()) / max(of_rows.std(), 0.3)


def _round_knots(cells: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """From rising cells that span `ordered`. Those that few rows share are thinned and rounded."""
    ranks, (low, high) = np.searchsorted(ordered, cells), _inner_ends(ordered)
    is_spaced = (np.diff(ranks // FEWEST_ROWS, prepend=-1) > 0) & (cells >= low) & (cells <= high)
    ends = []
    for end, inner in ((cells[0], low), (cells[-1], high)):
        # How far out a lone cell lies must not show.
        reach = abs(inner - np.median(ordered)) or _power_of_ten(abs(end - inner))
        ends.append(np.clip(end, inner - reach, inner + reach))
    knots = np.union1d(ends, cells[is_spaced | _is_shared(cells, ordered)])
    gaps = np.minimum(np.diff(knots, prepend=-np.inf), np.diff(knots, append=np.inf))
    step = _power_of_ten(gaps / 2 if len(knots) > 1 else np.abs(knots))
    rounded = np.round(knots / step)
    rounded[[0, -1]] = np.ceil(knots[0] / step[0]) - 1, np.floor(knots[-1] / step[-1]) + 1
    return np.unique(np.where(_is_shared(knots, ordered), knots, rounded * step))


def _inner_ends(ordered: np.ndarray) -> tuple[float, float]:
    skipped = min(FEWEST_ROWS - 1, (len(ordered) - 1) // 2)
    return ordered[skipped], ordered[-1 - skipped]


def _is_shared(cells: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, cells, "right") - np.searchsorted(ordered, cells) >= FEWEST_ROWS


def _power_of_ten(sizes: np.ndarray | float) -> np.ndarray:
    """The largest that does not exceed each size; 1 for a size of 0."""
    return 10.0 ** np.floor(np.log10(np.where(sizes, sizes, 1)))


def _jumps(ranks: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The ranks just below the cuts of a one-column regression tree, grown best first.

    scikit-learn's tree cuts alike, but importing it would delay the first masks by a second.
    """
    before = np.append(0, np.bincount(ranks).cumsum())  # the rows below each rank
    sums = np.pad(signal[np.argsort(ranks)].cumsum(axis=0, dtype=float), ((1, 0), (0, 0)))[before]

    def best_cut(low: int, high: int) -> tuple[float, int, int, int]:
        rows, left = before[high] - before[low], before[low:high] - before[low]
        gaps = sums[low:high] - sums[low] - np.outer(left / rows, sums[high] - sums[low])
        gains = np.square(gaps).sum(axis=1) * rows / np.maximum(left * (rows - left), 1)
        gains[np.minimum(left, rows - left) < _SMALLEST_LEAF] = 0
        return gains.max(), low, low + int(gains.argmax()), high

    leaves = [best_cut(0, len(before) - 1)]
    while len(leaves) < _TREE_LEAVES and max(leaves)[0] >= _SMALLEST_GAIN:
        leaves.sort()
        _, low, cut, high = leaves.pop()
        leaves += [best_cut(low, cut), best_cut(cut, high)]
    return np.array([low - 1 for _, low, _, _ in leaves if low], dtype=int)
