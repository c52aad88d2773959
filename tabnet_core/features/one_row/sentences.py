"""One row's prediction, its reasons and its cautions, in plain text."""

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.features.masks import TWIN_NOTE, threshold_note
from tabnet_core.features.one_row.explanation import COVERAGE, Explained
from tabnet_core.measures.cells import cell_text, quantity_text
from tabnet_core.words import in_words, listed, with_shares

# A curve rises or falls if its ends lie this share of its whole range apart.
_ONE_WAY = 0.9


def row_headline(number: int | None, now: Explained, before: Explained) -> str:
    """`before` is the row as the table has it; `now` is the same object unless it was edited."""
    if number is None:
        return f"For the new row, TabNet predicts {_prediction(now)}."
    if now is not before:
        return (
            f"With your edits, TabNet predicts {_prediction(now)} for row {number}; "
            f"without them, {_prediction(before)}."
        )
    truth, classes = now.row.cells[now.facts.target], now.facts.classes
    if pd.isna(truth):
        verdict = "and the table gives no true value"
    elif not classes:
        verdict = f"and the true value is {quantity_text(float(truth))}"
        if now.range is not None and not now.range[0] <= float(truth) <= now.range[1]:
            verdict = f"but the true value, {quantity_text(float(truth))}, is outside that range"
    elif level_key(truth) == classes[now.predicted]:
        verdict = "which is right"
    else:
        verdict = f"but the true value is {in_words([cell_text(truth)])}"
    return f"For row {number}, TabNet predicts {_prediction(now)}, {verdict}."


def _prediction(row: Explained) -> str:
    amount = row.amount(row.outputs[row.predicted])
    if not row.facts.classes:
        if row.range is None:
            return row.with_unit(amount)
        low, high = map(row.amount, row.range)
        return f"{row.with_unit(amount)} ({COVERAGE:.0%} range: {low} to {high})"
    return f"{in_words([row.label(row.predicted)])} ({amount})"


def prediction_note(row: Explained) -> str:
    if row.threshold:
        return threshold_note(row.threshold, row.label(row.threshold.sought))
    if row.facts.classes or row.range is not None:
        return ""
    return "This model has no ranges: they need a new run, of 100 rows or more."


def reasons(row: Explained, output: int) -> str:
    effects, unit = row.shap[:, output], " points" if row.facts.classes else ""
    pushes = [
        f"{verb} most by {_cell(row, column)} ({row.change(effects[column])}{unit})"
        for verb, column, sign in (
            ("raised", effects.argmax(), 1),
            ("lowered", effects.argmin(), -1),
        )
        if sign * effects[column] > 0 and row.change(effects[column])[0] in "+−"
    ]
    attends = f"The masks attend most to {with_shares(row.names, row.aggregate)}."
    return f"The {row.spoken(output)} is {listed(pushes)}. {attends}" if pushes else attends


def sweep_answer(
    row: Explained, name: str, values: pd.Series, predictions: np.ndarray, output: int
) -> str:
    """`values` are levels, or else rising."""
    column, subject = in_words([name]), row.spoken(output)
    low, high = int(predictions.argmin()), int(predictions.argmax())

    def value(place: int) -> str:
        return in_words([row.row.with_unit(name, values.iloc[place], 4)])

    def amount(place: int) -> str:
        return row.amount(predictions[place])

    if amount(low) == amount(high):
        return f"Whatever {column} is, the {subject} stays at {amount(low)}."
    net, wandering = predictions[-1] - predictions[0], np.ptp(predictions)
    if row.row.coders[name].kind != "category" and abs(net) >= _ONE_WAY * wandering:
        return (
            f"As {column} goes from {value(0)} to {value(-1)}, the {subject} "
            f"{'rises' if net > 0 else 'falls'} from {amount(0)} to {amount(-1)}."
        )
    return (
        f"The {subject} is highest where {column} is {value(high)} ({amount(high)}), and lowest "
        f"where it is {value(low)} ({amount(low)})."
    )


def edit_caution(now: Explained, name: str, cells: pd.Series | None) -> str | None:
    """`cells` are the table's, to check an edited value against."""
    coder, cell, column = now.row.coders[name], now.row.cells[name], in_words([name])
    if name in now.facts.closed:
        return f"Training closed {column}, so changing it changes nothing. {TWIN_NOTE}"
    if name not in now.names:
        return f"The network never sees {column}, so changing it changes nothing."
    code = coder.encode(pd.Series([cell]))[0]
    if np.isnan(code) and not pd.isna(cell):
        return f"No training row has {in_words([str(cell)])} as {column}, so it counts as blank."
    if np.isnan(code) or coder.kind == "category" or cells is None:
        return None
    codes = coder.encode(cells)
    limits = np.array([np.nanmin(codes), np.nanmax(codes)])
    if limits[0] <= code <= limits[1]:
        return None
    low, high = map(cell_text, coder.decode(limits))
    return f"In your table {column} runs from {low} to {high}; the model knows nothing beyond that."


def _cell(row: Explained, column: int | np.integer) -> str:
    return f"{in_words([row.names[column]])} = {in_words([row.value(int(column))])}"


def member_note(row: Explained) -> str:
    if row.members == 1:
        return ""
    member = f"member {row.member + 1} of {row.members}"
    if row.alone:
        return f"Steps and aggregate are those of {member}; prediction and SHAP, the whole model's."
    return f"The steps are those of {member}; all else is the whole model's."
