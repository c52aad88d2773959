"""Everything that the model computed for one row."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from tabnet_core.features.masks import MaskFacts, collect_masks, shares_of_steps
from tabnet_core.features.one_row.row import Edits, Row
from tabnet_core.measures.cells import quantity_text
from tabnet_core.measures.intervals import COVERAGE
from tabnet_core.measures.metrics import plain_number
from tabnet_core.measures.tabnet_shap import tabnet_shap
from tabnet_core.measures.threshold import Threshold, predicted_classes
from tabnet_core.runs.run import Run
from tabnet_core.words import in_words

_BARE_LABEL = re.compile(r"[-\d.]+|true|false|yes|no|[a-z]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Steps:
    """One member's arithmetic, over the columns that the network sees."""

    scores: np.ndarray  # (steps, columns)
    priors: np.ndarray  # (steps + 1, columns): the last is what a further step would start from
    thresholds: np.ndarray  # (steps,)
    masks: np.ndarray  # (steps, columns)
    shares: np.ndarray  # (steps,), of the decision
    contributions: np.ndarray  # (steps, outputs): logits, or the target's units
    bias: np.ndarray  # (outputs,)
    gamma: float
    mask_type: str
    multiply: bool  # the steps add up to a logarithm, so each contribution stands for a factor

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def products(self) -> np.ndarray:
        return self.priors[:-1] * self.scores

    @property
    def totals(self) -> np.ndarray:
        """(steps + 1, outputs): the bias, then the running sum after each step."""
        return np.vstack([self.bias, self.contributions]).cumsum(axis=0)

    @property
    def build_up(self) -> np.ndarray:
        """`totals` as predictions. The last is the member's own."""
        return softmax(self.totals, axis=1) if len(self.bias) > 1 else self.totals


@dataclass(frozen=True, eq=False)
class Explained:
    row: Row
    facts: MaskFacts
    outputs: np.ndarray  # (outputs,), of the whole model, as are the SHAP values
    shap: np.ndarray  # (columns, outputs)
    base: np.ndarray  # (outputs,): the prediction that the SHAP values start from
    member: int
    members: int
    alone: bool  # whether `aggregate` is the member's own, or the ensemble's
    steps: Steps
    aggregate: np.ndarray  # (columns,)
    range: np.ndarray | None  # low and high, of a regression model that has ranges
    threshold: Threshold | None  # the run's
    predicted: int  # the output of the class predicted; 0 for regression
    output: int  # the one that is explained

    @property
    def effects(self) -> np.ndarray:
        return self.shap[:, self.output]

    @property
    def by_effect(self) -> list[str]:
        """Every input, from the one that moved this row most to those that are never seen."""
        order = np.argsort(-np.abs(self.shap).sum(axis=1), kind="stable")
        return list(dict.fromkeys([*(self.names[i] for i in order), *self.row.coders]))

    @property
    def names(self) -> list[str]:
        return self.facts.names

    def value(self, column: int) -> str:
        return self.row.text(self.names[column], 5)

    def with_unit(self, amount: str) -> str:
        """An amount of a numeric target."""
        return f"{amount} {self.row.unit(self.facts.target)}".rstrip()

    def amount(self, output: float) -> str:
        """A prediction as text."""
        if not self.facts.classes:
            return quantity_text(output, 4)
        percent = f"{output:.1%}"
        return {"100.0%": "over 99.9%", "0.0%": "under 0.1%"}.get(percent, percent)

    def change(self, difference: float) -> str:
        """A change of the prediction as text: points of probability, or the target's units."""
        if self.facts.classes:
            size = f"{abs(100 * difference):.1f}"
        else:
            size = plain_number(float(f"{abs(difference):.3g}"))
        return size if size in ("0", "0.0") else f"{'−' if difference < 0 else '+'}{size}"

    def label(self, output: int) -> str:
        """A class by name. One such as 1 or yes says nothing without the target's name."""
        name = self.facts.classes[output]
        return f"{self.facts.target} = {name}" if _BARE_LABEL.fullmatch(name) else name

    @property
    def subject(self) -> str:
        """What is explained, for a title."""
        if self.facts.classes:
            return f"chance of {self.label(self.output)}"
        return self.row.titled(self.facts.target)

    @property
    def spoken(self) -> str:
        """The same for a sentence, to follow "the"."""
        if self.facts.classes:
            return f"chance of {in_words([self.label(self.output)])}"
        return "prediction"


def explain_row(
    run: Run,
    model: Any,
    table: pd.DataFrame,
    number: int | None,
    edits: Edits | None = None,
    member: int | None = None,
) -> Explained:
    """As in `model.explain`, no `member` gives the ensemble's aggregate and typical steps."""
    stored, threshold = run.job(collect_masks).result, run.choice(Threshold)
    row = Row.of(table, number, model.encoder, run.spec.reading).edited(edits or {})
    seen, settings = model.features.columns, model.settings
    shown = stored.facts.member if member is None else member
    trace = model.trace(row.codes, shown)
    masks, priors = trace.masks[:, 0, seen], trace.priors[:, 0, seen]
    steps = Steps(
        scores=trace.scores[:, 0, seen],
        priors=np.vstack([priors, priors[-1] * (settings.gamma - masks[-1])]),
        thresholds=trace.thresholds[:, 0],
        masks=masks,
        shares=shares_of_steps(trace.step_weights[0]),
        contributions=trace.contributions[:, 0],
        bias=trace.bias,
        gamma=settings.gamma,
        mask_type=settings.mask_type,
        multiply=model.log_ceiling is not None,
    )
    aggregates = model.member_aggregates(row.codes)[:, 0, seen]
    shap = tabnet_shap(model, row.codes, stored.background)
    predicted = int(predicted_classes(shap.predictions, threshold)[0])
    return Explained(
        row=row,
        facts=stored.facts,
        outputs=shap.predictions[0],
        shap=shap.values[0, seen],
        base=shap.base,
        member=shown,
        members=len(aggregates),
        alone=member is not None,
        steps=steps,
        aggregate=aggregates.mean(axis=0) if member is None else aggregates[member],
        range=model.interval(row.codes, COVERAGE)[0] if model.has_ranges else None,
        threshold=threshold,
        predicted=predicted,
        output=predicted,
    )
