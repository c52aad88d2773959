"""Each move of each step, in plain text."""

from collections.abc import Callable

from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.words import counted, in_words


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
        f"{counted(len(row.names), 'column')}; any other gets exactly zero."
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
    does = "its part of the answer and adds it to the running total"
    if row.steps.multiply:
        does = f"a factor, {figure(after / before)}, and multiplies the running total by it"
    return (
        f"From the masked columns, step {step + 1} works out {does}, taking the "
        f"{row.spoken(output)} from {row.amount(before)} to {row.amount(after)}. The step has "
        f"{row.steps.shares[step]:.0%} of this row's decision."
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
