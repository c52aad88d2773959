"""What a ranking method is, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.fitted import Models
from tabnet_core.words import counted


@dataclass(frozen=True, eq=False)
class Ranking:
    """One method's answer for one problem."""

    scores: np.ndarray  # one for each of the user's columns; higher is more important
    rows: int  # how many rows the scores were computed from
    note: str = ""  # anything else that the reader must know, in a sentence
    details: dict[str, np.ndarray] = field(default_factory=dict)  # arrays for the method's charts


@dataclass(frozen=True)
class Method:
    """A method as the registry lists it. The texts are shown to users as they stand."""

    key: str
    label: str
    short_label: str  # under its family's name in the table of ranks
    position: int  # methods are run and shown in this order
    family: str  # methods that rest on the same evidence count once in the consensus
    unit: str
    measures: str
    blind_to: str
    rank: Callable[[Models], Ranking]
    model: str | None = None  # the name under which `Models` holds the model behind it
    rows: str = "training"  # or "validation"
    classification_only: bool = False
    sees_interactions: bool = True
    favours_many_levels: bool = False
    scales_by_range: bool = False
    is_leading: bool = False  # one of the six that the page sets side by side
    erratic: bool = False  # it disagrees with the others so often that this is no news

    def applies_to(self, problem: Problem) -> bool:
        return problem.is_classification or not self.classification_only


class RepeatModels(Models):
    """The models of one repeat among several."""


def effort(models: Models) -> float:
    """The share of its usual sample that a method should take. Repeats add up to a larger one."""
    return 0.4 if isinstance(models, RepeatModels) else 1.0


def screening_note(network: Any) -> str:
    """Why some columns score exactly 0."""
    notes, total = [], len(network.encoder.names)
    if dropped := len(network.screened_out):
        notes.append(
            f"Trees first screened out {dropped:,} of the {total:,} columns. Those score 0, so "
            "this ranking is not independent of the tree methods."
        )
    if closed := len(getattr(network, "closed", ())):
        notes.append(
            f"TabNet closed {counted(closed, 'column')} that it could do without, perhaps thanks "
            "to a twin. A closed column scores 0 and comes last."
        )
    return " ".join(notes)
