"""One row's prediction, and each move of each step, in plain text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.measures.cells import cell_text, quantity_text
from tabnet_core.words import in_words, listed, with_shares


def row_headline(number: int, now: Explained, before: Explained) -> str:
    """`before` is the row as the table has it; `now` is the same object unless it was edited."""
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
    elif level_key(truth) == classes[now.outputs.argmax()]:
        verdict = "which is right"
    else:
        verdict = f"but the true value is {in_words([cell_text(truth)])}"
    return f"For row {number}, TabNet predicts {_prediction(now)}, {verdict}."


def _prediction(row: Explained) -> str:
    best = int(row.outputs.argmax())
    if not row.facts.classes:
        return row.amount(row.outputs[best])
    return f"{in_words([row.label(best)])} ({row.amount(row.outputs[best])})"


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
    subject = _subject(row, output).replace("the", "The", 1)
    attends = f"The masks attend most to {with_shares(row.names, row.aggregate)}."
    return f"{subject} is {listed(pushes)}. {attends}" if pushes else attends


def _subject(row: Explained, output: int) -> str:
    return (
        f"the chance of {in_words([row.label(output)])}" if row.facts.classes else "the prediction"
    )


def sweep_answer(row: Explained, name: str, predictions: np.ndarray, output: int) -> str:
    low, high = row.amount(predictions.min()), row.amount(predictions.max())
    change = f"leaves it at {low}" if low == high else f"takes it from {low} to {high}"
    subject = _subject(row, output).replace("the", "The", 1)
    return f"{subject} is {row.amount(row.outputs[output])}; {in_words([name])} alone {change}."


def _cell(row: Explained, column: int | np.integer) -> str:
    return f"{in_words([row.names[column]])} = {in_words([row.value(int(column))])}"


def figure(value: float) -> str:
    return f"{value:.3f}".replace("-", "−")


def _leader(row: Explained, step: int) -> tuple[int, str]:
    column = int(row.steps.masks[step].argmax())
    return column, in_words([row.names[column]])


def _scoring(row: Explained, step: int, output: int) -> str:
    steps, (column, name) = row.steps, _leader(row, step)
    prior, score = steps.priors[step, column], steps.scores[step, column]
    source = (
        "from a first look at the whole row. Nothing has been used yet, so every prior is 1"
        if step == 0
        else f"from what step {step} passed on. The more a column has been used, the smaller the "
        "prior that multiplies its score"
    )
    return (
        f"Step {step + 1} scores every column, {source}. The highest product is that of {name}: "
        f"{figure(prior)} × {figure(score)} = {figure(prior * score)}."
    )


def _cutting(row: Explained, step: int, output: int) -> str:
    steps = row.steps
    parts = "parts above it" if steps.mask_type == "sparsemax" else "squares of half of each excess"
    return (
        f"{steps.mask_type.capitalize()} sets a threshold just where the {parts} add up to 1: here "
        f"at {figure(steps.thresholds[step])}. It keeps {(steps.masks[step] > 0).sum():,} of "
        f"{len(row.names):,} columns; any other gets exactly zero."
    )


def _masking(row: Explained, step: int, output: int) -> str:
    steps, (column, name) = row.steps, _leader(row, step)
    excess = f"{figure(steps.products[step, column])} − {_bracketed(steps.thresholds[step])}"
    formula = excess if steps.mask_type == "sparsemax" else f"(({excess}) / 2)²"
    return (
        f"What is left above the threshold makes the mask. For {name}, {formula} = "
        f"{figure(steps.masks[step, column])}. Each column is multiplied by its mask, and the step "
        "works on that alone."
    )


def _bracketed(value: float) -> str:
    return f"({figure(value)})" if value < 0 else figure(value)


def _contributing(row: Explained, step: int, output: int) -> str:
    before, after = row.steps.build_up[step : step + 2, output]
    return (
        f"From the masked columns, step {step + 1} works out its part of the answer and adds it "
        f"to the running total, taking {_subject(row, output)} from {row.amount(before)} to "
        f"{row.amount(after)}. The step has {row.steps.shares[step]:.0%} of this row's decision."
    )


def _passing_on(row: Explained, step: int, output: int) -> str:
    steps, (column, name) = row.steps, _leader(row, step)
    prior, following = steps.priors[step : step + 2, column]
    ending = (
        "This was the last step, so nothing uses it."
        if step + 1 == len(steps)
        else f"A column that was not used is multiplied by the whole γ = {steps.gamma:g}."
    )
    return (
        f"The next prior is prior × (γ − mask). For {name}, {figure(prior)} × ({steps.gamma:g} − "
        f"{figure(steps.masks[step, column])}) = {figure(following)}. {ending}"
    )


SCORING, CUTTING, MASKING = "Prior × scores", "Threshold", "Mask"
CONTRIBUTING, PASSING_ON = "Contribution", "Next prior"
# The moves of a step, in order, each with what tells it for (row, step, output).
MOVES: dict[str, Callable[[Explained, int, int], str]] = {
    SCORING: _scoring,
    CUTTING: _cutting,
    MASKING: _masking,
    CONTRIBUTING: _contributing,
    PASSING_ON: _passing_on,
}


def member_note(row: Explained) -> str:
    if row.members == 1:
        return ""
    member = f"member {row.member + 1} of {row.members}"
    if row.alone:
        return f"Steps and aggregate are those of {member}; prediction and SHAP, the whole model's."
    return f"The steps are those of {member}; all else is the whole model's."
