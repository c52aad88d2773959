"""What would change the prediction for a row of a run: the search, on the model's own codes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.features.one_row.changes.choices import MOST_ROWS
from tabnet_core.features.one_row.changes.goals import class_goal, value_goal
from tabnet_core.features.one_row.changes.search import MOST_COLUMNS, find_changes
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.features.one_row.row import Edits, Row, as_edit
from tabnet_core.measures.cells import quantity_text
from tabnet_core.measures.threshold import Threshold
from tabnet_core.words import counted, in_words, listed

_COUNT = 3


@dataclass(frozen=True)
class Aim:
    """A class to be predicted under a threshold, or else a value to reach or pass."""

    output: int = 0
    threshold: Threshold | None = None
    value: float | None = None
    upward: bool = True

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        if self.value is None:
            return class_goal([self.output], self.threshold)(outputs)
        return value_goal(self.value, upward=self.upward)(outputs)

    def is_met(self, row: Explained) -> bool:
        return bool(self.margins(row.outputs[None])[0] > 0)

    def in_words(self, row: Explained) -> str:
        """To follow "predicts"."""
        if self.value is not None:
            way = "more" if self.upward else "less"
            return f"{row.with_unit(quantity_text(self.value))} or {way}"
        label = in_words([row.label(self.output)])
        if self.threshold and self.threshold.sought == self.output and self.threshold.value <= 1:
            return f"{label} with a chance of {100 * self.threshold.value:.4g}% or more"
        return label


@dataclass(frozen=True, eq=False)
class Suggestion:
    edits: Edits
    outputs: np.ndarray  # (outputs,), with the edits


def suggest(
    model: Any, now: Explained, table: pd.DataFrame, aim: Aim, fixed: Collection[str]
) -> list[Suggestion]:
    row = now.row
    by_attention = [now.names[i] for i in np.argsort(-now.aggregate, kind="stable")]
    names = [name for name in by_attention if name not in fixed][:MOST_COLUMNS]
    some, columns = table[names].sample(min(len(table), MOST_ROWS), random_state=0), {}
    for name in names:
        codes = np.r_[row.code(name), row.coders[name].encode(some[name])]
        columns[name] = pd.Categorical(codes) if row.coders[name].kind == "category" else codes

    def outputs(changed: pd.DataFrame) -> np.ndarray:
        return model.outputs(row.varied(dict(changed.astype(float).items())))

    found = find_changes(pd.DataFrame(columns), lambda rows: aim.margins(outputs(rows)), _COUNT)
    return [
        Suggestion(_edits(row, codes), output)
        for codes, output in zip(found.to_dict("records"), outputs(found), strict=False)
    ]


def _edits(row: Row, codes: dict[str, float]) -> Edits:
    return {
        name: as_edit(row.coders[name].decode(np.array([code]))[0])
        for name, code in codes.items()
        if code != row.code(name) and not np.isnan(code)
    }


def usual_value(now: float, predictions: np.ndarray) -> float:
    """A round value, half the predictions' spread away, on the side that has more of them."""
    spread = float(predictions.std()) or abs(now) or 1.0
    aim = now + np.copysign(spread / 2, np.median(predictions) - now)
    return round(float(aim), -int(np.floor(np.log10(spread / 4))))


def suggestions_answer(row: Explained, aim: Aim, found: list[Suggestion], fixed: int) -> str:
    if not found:
        held = f", with {counted(fixed, 'column')} kept fixed" if fixed else ""
        return (
            f"No change was found that makes TabNet predict {aim.in_words(row)}, among the "
            f"values in your table{held}."
        )
    names = list(found[0].edits)
    enough = f"{in_words(names)} alone" if len(names) == 1 else f"{in_words(names)} together"
    return f"Changing {enough} makes TabNet predict {aim.in_words(row)}."


def suggestion_text(row: Explained, suggestion: Suggestion) -> str:
    after = row.row.edited(suggestion.edits)
    cells = ((name, row.row.text(name), after.text(name)) for name in suggestion.edits)
    shortened = ([in_words([text]) for text in texts] for texts in cells)
    return listed([f"{name} from {old} to {new}" for name, old, new in shortened])
