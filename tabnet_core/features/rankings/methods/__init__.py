"""What a ranking method is, and the list of them: every `Method` that a module here defines.

Pages import these modules for their texts, so heavy libraries load inside the `rank` functions.
"""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

import numpy as np

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.models.registry import Models

CONSENSUS, RANDOM = "consensus", "random"  # orders that are no method's


@dataclass(frozen=True, eq=False)
class Ranking:
    """One method's answer for one problem."""

    scores: np.ndarray  # one for each of the user's columns; higher is more important
    rows: int  # how many rows the scores were computed from
    note: str = ""  # anything else that the reader must know, in a sentence
    details: dict[str, np.ndarray] = field(default_factory=dict)  # arrays for the method's charts
    untested: list[str] = field(default_factory=list)  # columns that were screened out before


@dataclass(frozen=True)
class Method:
    """The texts are shown to users as they stand."""

    key: str
    label: str
    short_label: str  # over a narrow panel or column
    position: int  # methods are run and shown in this order
    family: str  # methods that rest on the same evidence count once in the consensus
    unit: str
    measures: str
    blind_to: str
    rank: Callable[[Models], Ranking]
    reference: str = ""
    model: str | None = None  # the name under which `Models` holds the model behind it
    rows: str = "training"  # or "validation"
    without_weights: str = ""  # what in it cannot use the rows' weights
    classification_only: bool = False
    sees_interactions: bool = True
    favours_many_levels: bool = False
    scales_by_range: bool = False
    is_leading: bool = False  # one of the six that the page sets side by side
    erratic: bool = False  # it disagrees with the others so often that this is no news

    def applies_to(self, problem: Problem) -> bool:
        return bool(problem.classes) or not self.classification_only


class RepeatModels(Models):
    """The models of one repeat among several."""


def effort(models: Models) -> float:
    """The share of its usual sample that a method should take. Repeats add up to a larger one."""
    return 0.2 if isinstance(models, RepeatModels) else 1.0


def representative_rows(problem: Problem, rows: np.ndarray, most: float, seed: int) -> np.ndarray:
    """A sample to average over. Under weights, each row is drawn in proportion to its own."""
    if (weights := problem.design.take(rows).weights) is None:
        return sample_rows(rows, most, seed)
    count = min(int(most), len(rows))
    marks = (np.arange(count) + np.random.default_rng(seed).random()) / count
    return rows[np.searchsorted(weights.cumsum(), marks * weights.sum())]


@cache
def all_methods() -> dict[str, Method]:
    """By key, in the order in which they are run and shown."""
    found = [
        value
        for module in pkgutil.iter_modules(__path__)
        if not module.name.startswith("_")
        for value in vars(import_module(f"{__name__}.{module.name}")).values()
        if isinstance(value, Method)
    ]
    return {method.key: method for method in sorted(found, key=lambda method: method.position)}


def find_methods(keys: Iterable[str] | str | None) -> list[Method]:
    """The methods with these keys, in the order given; all of them for None."""
    known = all_methods()
    if keys is None:
        return list(known.values())
    wanted = list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    unknown = [key for key in wanted if key not in known]
    if unknown or not wanted:
        problem = f"There is no method {quote_some(unknown)}" if unknown else "`methods` is empty"
        raise TabNetLensError(f"{problem}. Choose from {quote_some(list(known), len(known))}.")
    return [known[key] for key in wanted]


def methods_on(model: str) -> list[Method]:
    return [method for method in all_methods().values() if method.model == model]


def label_of(key: str, *, short: bool = False) -> str:
    """Of a method, or of another order. The user's own ranking goes by its name."""
    if method := all_methods().get(key):
        return method.short_label if short else method.label
    return {CONSENSUS: "Consensus", RANDOM: "Random order"}.get(key, key)


def name_of(key: str) -> str:
    """The label inside a sentence."""
    label = label_of(key)
    return label.lower() if label != key and label[1:].islower() else label
