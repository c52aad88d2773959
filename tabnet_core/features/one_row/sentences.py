"""One row's prediction, its reasons and its cautions, in plain text."""

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.features.masks import TWIN_NOTE, threshold_note
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.measures.cells import cell_text, quantity_text
from tabnet_core.measures.intervals import COVERAGE
from tabnet_core.words import in_words, listed, with_shares

# A curve rises or falls if its ends lie this share of its whole range apart.
_ONE_WAY = 0.9


def row_headline(now: Explained, before: Explained) -> str:
    """`before` is the row as the table has it."""
    if (number := now.row.number) is None:
        return f"For the new row, TabNet predicts {_prediction(now)}."
    if now.row.edits:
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


def reasons(row: Explained) -> str:
    effects, unit = row.effects, " points" if row.facts.classes else ""
    pushes = [
        f"{verb} most by {_cell(row, int(column))} ({row.change(effects[column])}{unit})"
        for verb, sign, column in (
            ("raised", "+", effects.argmax()),
            ("lowered", "−", effects.argmin()),
        )
        if row.change(effects[column]).startswith(sign)
    ]
    attends = f"The masks attend most to {with_shares(row.names, row.aggregate)}."
    return f"The {row.spoken} is {listed(pushes)}. {attends}" if pushes else attends


def sweep_answer(row: Explained, swept: pd.Series) -> str:
    name, predictions = str(swept.name), swept.to_numpy()
    column, low, high = in_words([name]), predictions.argmin(), predictions.argmax()
    values = [in_words([row.row.with_unit(name, value, 4)]) for value in swept.index]
    amounts = [row.amount(each) for each in predictions]
    if amounts[low] == amounts[high]:
        return f"Whatever {column} is, the {row.spoken} stays at {amounts[low]}."
    net = predictions[-1] - predictions[0]
    if row.row.coders[name].kind != "category" and abs(net) >= _ONE_WAY * np.ptp(predictions):
        return (
            f"As {column} goes from {values[0]} to {values[-1]}, the {row.spoken} "
            f"{'rises' if net > 0 else 'falls'} from {amounts[0]} to {amounts[-1]}."
        )
    highest, lowest = (
        values[amounts.index(end)] + ", among others" * (amounts.count(end) > 1) + f" ({end})"
        for end in (amounts[high], amounts[low])
    )
    return (
        f"The {row.spoken} is highest where {column} is {highest}, and lowest where it is {lowest}."
    )


def edit_caution(now: Explained, name: str, cells: pd.Series) -> str | None:
    """`cells` are the table's, to check an edited value against."""
    coder, cell, column = now.row.coders[name], now.row.cells[name], in_words([name])
    if name in now.facts.closed:
        return f"Training closed {column}, so changing it changes nothing. {TWIN_NOTE}"
    if name not in now.names:
        return f"The network never sees {column}, so changing it changes nothing."
    code = now.row.code(name)
    if np.isnan(code) and not pd.isna(cell):
        return f"No training row has {in_words([str(cell)])} as {column}, so it counts as blank."
    if np.isnan(code) or coder.kind == "category" or name not in now.row.edits:
        return None
    codes = coder.encode(cells)
    limits = np.array([np.nanmin(codes), np.nanmax(codes)])
    if limits[0] <= code <= limits[1]:
        return None
    low, high = map(cell_text, coder.decode(limits))
    return f"In your table {column} runs from {low} to {high}; the model knows nothing beyond that."


def _cell(row: Explained, column: int) -> str:
    return f"{in_words([row.names[column]])} = {in_words([row.value(column)])}"


def member_note(row: Explained) -> str:
    if row.members == 1:
        return ""
    member = f"member {row.member + 1} of {row.members}"
    if row.alone:
        return f"Steps and aggregate are those of {member}; prediction and SHAP, the whole model's."
    return f"The steps are those of {member}; all else is the whole model's."
