"""Each move of each step, in plain text."""

from enum import StrEnum

from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.words import counted, in_words


class Move(StrEnum):
    SCORING = "Prior × scores"
    CUTTING = "Threshold"
    MASKING = "Mask"
    CONTRIBUTING = "Contribution"
    PASSING_ON = "Next prior"

    def has_reached(self, other: "Move") -> bool:
        return list(Move).index(self) >= list(Move).index(other)

    def told(self, row: Explained, step: int) -> str:
        tellers = _scoring, _cutting, _masking, _contributing, _passing_on
        return dict(zip(Move, tellers, strict=True))[self](row, step)


def figure(value: float, digits: int = 3) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def _leader(row: Explained, step: int) -> tuple[int, str]:
    column = int(row.steps.masks[step].argmax())
    return column, in_words([row.names[column]])


def _scoring(row: Explained, step: int) -> str:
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
        f"{figure(prior)} × {figure(score)} ≈ {figure(prior * score)}."
    )


def _cutting(row: Explained, step: int) -> str:
    steps = row.steps
    parts = "parts above it" if steps.mask_type == "sparsemax" else "squares of half of each excess"
    return (
        f"{steps.mask_type.capitalize()} sets a threshold just where the {parts} add up to 1: here "
        f"at {figure(steps.thresholds[step])}. It keeps {(steps.masks[step] > 0).sum():,} of "
        f"{counted(len(row.names), 'column')}; any other gets exactly zero."
    )


def _masking(row: Explained, step: int) -> str:
    steps, (column, name) = row.steps, _leader(row, step)
    threshold = steps.thresholds[step]
    taken = f"({figure(threshold)})" if threshold < 0 else figure(threshold)
    excess = f"{figure(steps.products[step, column])} − {taken}"
    formula = excess if steps.mask_type == "sparsemax" else f"(({excess}) / 2)²"
    return (
        f"What is left above the threshold makes the mask. For {name}, {formula} ≈ "
        f"{figure(steps.masks[step, column])}. Each column is multiplied by its mask, and the step "
        "works on that alone."
    )


def _contributing(row: Explained, step: int) -> str:
    before, after = row.steps.build_up[step : step + 2, row.output]
    does = "its part of the answer and adds it to the running total"
    if row.steps.multiply:
        does = f"a factor, {figure(after / before)}, and multiplies the running total by it"
    return (
        f"From the masked columns, step {step + 1} works out {does}, taking the "
        f"{row.spoken} from {row.amount(before)} to {row.amount(after)}. The step has "
        f"{row.steps.shares[step]:.0%} of this row's decision."
    )


def _passing_on(row: Explained, step: int) -> str:
    steps, (column, name) = row.steps, _leader(row, step)
    prior, following = steps.priors[step : step + 2, column]
    ending = (
        "This was the last step, so nothing uses it."
        if step + 1 == len(steps)
        else f"A column that was not used is multiplied by the whole γ = {steps.gamma:g}."
    )
    return (
        f"The next prior is prior × (γ − mask). For {name}, {figure(prior)} × ({steps.gamma:g} − "
        f"{figure(steps.masks[step, column])}) ≈ {figure(following)}. {ending}"
    )
