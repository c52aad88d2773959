"""One row with its edits, all that the model computes for it, and what other values would give."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.cells import Level, level_key, plain_level
from tabnet_core.data.columns import Column
from tabnet_core.data.intervals import COVERAGE
from tabnet_core.data.target import Target, Threshold
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import collect_masks, opened_columns, output_name
from tabnet_core.features.one_row.counterfactuals import (
    MOST_COLUMNS,
    MOST_ROWS,
    class_goal,
    find_changes,
    value_goal,
)
from tabnet_core.models.cautions import find_cautions
from tabnet_core.models.shapley import tabnet_shap
from tabnet_core.words import fixed_text, number_text, percent

# By column: a number, a level, a text, a date in ISO form, or None for a blank. All fit in JSON.
Edits = Mapping[str, Level | None]

_ORDINARY_ROWS = 5_000
_MOST_LEVELS, _POINTS = 20, 60
_SUGGESTIONS = 3
_USUAL_AIM = 0.2  # the share of all predictions that lie between a row's and its first aim


@dataclass(frozen=True, eq=False)
class ExplainedRow:
    subject: Subject
    number: int | None  # its position in the table; None for one that the user types in
    cells: dict[str, Any]  # every column of the table
    codes: np.ndarray  # (1, inputs)
    edits: Edits
    original: "ExplainedRow | None" = None  # without the edits
    label: int | None = None  # the class to explain, in place of the one predicted

    @classmethod
    def of(cls, subject: Subject, number: int | None) -> Self:
        problem = subject.problem
        one = _ordinary(subject) if number is None else subject.table.iloc[[number]]
        # A training row's text is scored out of fold there, as it was in training.
        codes = problem.codes[problem.source_rows == number]
        codes = codes if len(codes) else problem.encoder.transform(one)
        return cls(subject, number, one.to_dict("records")[0], codes, {})

    def edited(self, edits: Edits) -> Self:
        if unknown := [name for name in edits if name not in self.subject.problem.names]:
            raise TabNetLensError(f"The model has no input named {unknown[0]!r} to edit.")
        if not edits:
            return self
        cells = {name: _checked(self.column(name), value) for name, value in edits.items()}
        row = replace(self, cells=self.cells | cells, edits=edits, original=self)
        return replace(row, codes=self.varied({name: [row.code(name)] for name in edits}))

    @property
    def unedited(self) -> "ExplainedRow":
        return self.original or self

    @property
    def reference(self) -> "ExplainedRow":
        """What edits are compared with. A new row is nothing but its edits."""
        return self if self.number is None else self.unedited

    def column(self, name: str) -> Column:
        """The problem's, since a stored model knows its rare levels only by their digests."""
        return self.subject.problem.encoder[name]

    def text(self, name: str, digits: int = 5) -> str:
        return self.column(name).text(self.cells[name], digits, unit=True)

    def amount(self, output: float) -> str:
        return percent(output, 1) if self.target.classes else number_text(output)

    def change(self, difference: float) -> str:
        """In points of probability, or the target's units."""
        if self.target.classes:
            return fixed_text(100 * difference, 1, signed=True)
        return number_text(difference, 3, signed=True)

    @property
    def quantity(self) -> str:
        return output_name(self.target, self.output)

    def code(self, name: str) -> float:
        """NaN for a blank, or a level that training never saw. Finer than `codes`."""
        return self.column(name).encode(pd.Series([self.cells[name]]))[0]

    def editable(self, name: str) -> str | float | datetime | None:
        """A cell as a widget holds it."""
        column, cell = self.column(name), self.cells[name]
        if column.kind == "text":
            return None if pd.isna(cell) else str(cell)
        if np.isnan(code := self.code(name)):
            return None
        if column.kind == "number":
            return float(code + column.offset)
        cell = column.decode(np.array([code]))[0]
        return cell.to_pydatetime() if column.kind == "date" else level_key(cell)

    def varied(self, changed: Mapping[str, Any]) -> np.ndarray:
        """Codes (rows, inputs) of copies of this row, with these codes (rows,) in some columns."""
        codes = np.repeat(self.codes, max(map(len, changed.values()), default=1), axis=0)
        for name, values in changed.items():
            codes[:, self.subject.problem.names.index(name)] = values
        return codes

    @cached_property
    def target(self) -> Target:
        return self.subject.target

    @property
    def model(self) -> Any:
        return self.subject.model()

    @cached_property
    def names(self) -> list[str]:
        """Of the columns that the network sees. Arrays by column follow them."""
        return [self.subject.problem.names[index] for index in self.model.features.columns]

    @cached_property
    def steps(self) -> Any:
        return self.model.masks(self.codes)

    @property
    def masks(self) -> np.ndarray:
        """(steps, columns)."""
        return self.steps.masks[:, 0, self.model.features.columns]

    @property
    def aggregate(self) -> np.ndarray:
        return self.steps.aggregate.to_numpy()[0, self.model.features.columns]

    def opened(self, step: int) -> list[int]:
        return opened_columns(self.masks[step])

    @property
    def by_weight(self) -> list[str]:
        """Every input, from the one that counts most for this row to those never seen."""
        weights = self.steps.step_weights[0] @ self.masks
        order = np.argsort(-(weights if self.model.is_stepwise else self.aggregate), kind="stable")
        return list(dict.fromkeys([*(self.names[i] for i in order), *self.subject.problem.names]))

    @property
    def outputs(self) -> np.ndarray:
        return self.steps.predictions[-1, 0]

    @property
    def predicted(self) -> int:
        """The output of the class predicted; 0 for regression."""
        return int(self.target.predicted(self.outputs[None])[0]) if self.target.classes else 0

    @property
    def output(self) -> int:
        """The one that is explained."""
        return self.predicted if self.label is None else self.label

    @property
    def levels(self) -> np.ndarray:
        """That output before any step, and after each. The last is the prediction."""
        return np.append(self.steps.start[self.output], self.steps.predictions[:, 0, self.output])

    @cached_property
    def caution(self) -> str:
        """Which cells are unlike any that the model learned from, or nothing."""
        cells, encoder = pd.DataFrame([self.cells]), self.subject.problem.encoder
        return find_cautions(self.model, cells, self.codes, encoder).texts[0]

    @cached_property
    def range(self) -> np.ndarray | None:
        """Low and high, where the model has ranges and they can be promised for this row."""
        trust = self.subject.trust
        is_promised = trust and trust.promises_ranges and trust.promises_range_for(self.outputs)[0]
        if not (self.model.has_ranges and is_promised) or self.caution:
            return None
        return self.model.interval(self.codes, COVERAGE)[0]

    @cached_property
    def shap(self) -> tuple[float, np.ndarray]:
        """Where the SHAP values of the output start, and each column's."""
        background = self.subject.run.job(collect_masks).result.background
        found = tabnet_shap(self.model, self.codes, background)
        return found.base[self.output], found.values[0, self.model.features.columns, self.output]

    def arithmetic(self, step: int) -> pd.DataFrame:
        """How a step makes its mask, with a line for each column and the chosen ones first."""
        model, seen, mask = self.model, self.model.features.columns, self.masks[step]
        prior = self.steps.priors[step, 0, seen]
        if not model.is_stepwise:
            trace = model.trace(self.codes, self.steps.member)
            scores = trace.scores[step, 0, seen]
            parts = {"Score": scores, "Product": prior * scores}
            parts |= {"Threshold": trace.thresholds[step, 0], "Mask": mask}
            parts["Next prior"] = prior * (model.settings.gamma - mask)
        elif step < len(self.masks) - model.ends_with_ensemble:
            scores = model.step_scores(self.codes)[step, 0, seen]
            parts = {"Score": np.where(prior > 0, scores, np.nan), "Mask": mask}
        else:
            parts = {"Mask": mask}
        table = pd.DataFrame({"Prior": prior, **parts}, pd.Index(self.names, name="Column"))
        order = [name for name in ("Mask", "Product", "Score") if name in parts]
        return table.sort_values(order, ascending=False, kind="stable")

    def sweep(self, name: str) -> pd.Series:
        """The output across one column, indexed by the values tried."""
        column, cells = self.column(name), self.subject.table[name].dropna()
        if column.is_ordered:
            codes = column.encode(cells)
            codes = codes[np.isfinite(codes)]
            # Percentiles follow the data where it is dense, and even steps cover its tails.
            points: list[Any] = [[self.code(name)]]
            if len(codes):
                points += [np.quantile(codes, np.linspace(0, 1, _POINTS), method="nearest")]
            if len(np.unique(codes)) > _POINTS:
                points += [np.linspace(codes.min(), codes.max(), _POINTS)]
            tried = np.unique(np.concatenate(points))
            values = column.decode(tried[np.isfinite(tried)] if len(codes) else tried)
        else:
            levels, own = cells.value_counts().index[:_MOST_LEVELS].tolist(), self.cells[name]
            is_listed = not pd.isna(own) and own in levels
            values = pd.Series(levels if is_listed else [*levels, own], dtype=object)
        outputs = self.model.outputs(self.varied({name: column.encode(values)}))
        return pd.Series(outputs[:, self.output], values, name=name)


def _ordinary(subject: Subject) -> pd.DataFrame:
    """Each input's median or commonest level, and blanks elsewhere: a start for a new row."""
    problem, cells = subject.problem, dict.fromkeys(subject.table.columns)
    some = problem.X.iloc[:: 1 + len(problem.X) // _ORDINARY_ROWS]
    for column in (column for column in problem.encoder.columns if column.kind != "text"):
        if len(codes := pd.Series(column.encode(some[column.name])).dropna()):
            usual = codes.quantile([0.5], "nearest") if column.is_ordered else codes.mode()
            cells[column.name] = column.decode(usual.to_numpy())[0]
    return pd.DataFrame([cells])


def as_edit(cell: Any) -> Level | None:
    if cell is None or cell == "":
        return None
    if isinstance(cell, pd.Timedelta):
        return cell.total_seconds()
    return cell.isoformat() if isinstance(cell, datetime) else plain_level(cell)


def _checked(column: Any, value: Level | None) -> Any:
    if value is None or column.kind == "text":
        return value
    try:
        if column.kind == "date":
            return pd.to_datetime(str(value), format="ISO8601")
        if column.is_ordered and np.isfinite(number := float(value)):
            return column.cells_at([number])[0]
        if not column.is_ordered and not np.isnan(code := column.encode(pd.Series([value]))):
            return column.decode(code)[0]
    except (TypeError, ValueError, OverflowError):
        pass
    wanted = f"a {column.kind}" if column.is_ordered else "one of its training values"
    raise TabNetLensError(f"{column.name!r} cannot be set to {value!r}. Give it {wanted}.")


@dataclass(frozen=True)
class Aim:
    """A class to be predicted, a probability of it to reach, or a value to reach or pass."""

    output: int = 0
    threshold: Threshold | None = None  # the run's
    probability: float | None = None
    value: float | None = None
    upward: bool = True

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        if self.value is not None:
            return value_goal(self.value, upward=self.upward)(outputs)
        own = Threshold(self.output, self.probability) if self.probability else self.threshold
        return class_goal([self.output], own)(outputs)

    def is_met(self, row: ExplainedRow) -> bool:
        return bool(self.margins(row.outputs[None])[0] > 0)


def usual_aim(now: float, predictions: np.ndarray) -> float:
    """A round value towards the middle, by rank, so that a long tail does not take it far off."""
    rank = (predictions < now).mean()
    aim = float(np.quantile(predictions, rank + np.copysign(_USUAL_AIM, 0.5 - rank)))
    gap = aim - now or float(predictions.std()) or abs(now) or 1.0
    return round(now + gap, -int(np.floor(np.log10(abs(gap) / 2))))


def suggest(row: ExplainedRow, aim: Aim, fixed: Collection[str]) -> list[tuple[Edits, np.ndarray]]:
    """A few small changes that reach the aim, each with the outputs that it gives."""
    free = (row.names[i] for i in np.argsort(-row.aggregate, kind="stable"))
    names = [name for name in free if name not in fixed and row.column(name).kind != "text"]
    table, columns = row.subject.table, {}
    rows = np.random.default_rng(0).permutation(len(table))[:MOST_ROWS]
    for name in names[:MOST_COLUMNS]:
        codes = np.r_[row.code(name), row.column(name).encode(table[name].iloc[rows])]
        columns[name] = codes if row.column(name).is_ordered else pd.Categorical(codes)

    def outputs(changed: pd.DataFrame) -> np.ndarray:
        return row.model.outputs(row.varied(dict(changed.astype(float).items())))

    def edits(codes: dict[str, float]) -> Edits:
        return {
            name: as_edit(row.column(name).decode(np.array([code]))[0])
            for name, code in codes.items()
            if code != row.code(name) and not np.isnan(code)
        }

    tried = pd.DataFrame(columns)
    found = find_changes(tried, lambda rows: aim.margins(outputs(rows)), _SUGGESTIONS)
    return list(zip(map(edits, found.to_dict("records")), outputs(found), strict=False))
