"""Everything that decides a run, apart from its table, and names that tell such specs apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import pandas as pd

from tabnet_core.data.encoding import with_words
from tabnet_core.data.problem import Problem, problem_of_table
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import Task
from tabnet_core.words import counted, in_words


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    name: str
    target: str
    task: Task
    # The inputs. The stored table may hold more: ids, the split's column, ignored columns.
    columns: tuple[str, ...]
    split: SplitRule = field(default_factory=SplitRule)
    # The positions of the rows whose target is wild, which no model or score sees.
    set_aside: tuple[int, ...] = ()
    weight: str | None = None  # the column of survey weights
    exposure: str | None = None  # the column that the target is a count over
    balance_classes: bool = False
    seed: int = 0
    # Keyword arguments of the estimator, such as preset or n_steps.
    tabnet: dict[str, Any] = field(default_factory=dict)
    device: str = "auto"
    pretrain: bool = False
    # Inputs that are kept from every model and ranker.
    exclude: tuple[str, ...] = ()
    # The file's name and how it was read: encoding, separator, column types and so on.
    reading: dict[str, Any] = field(default_factory=dict)
    # The SHA-256 of the file that the table was read from, if the run keeps it.
    original: str = ""
    warnings: tuple[str, ...] = ()  # the worst first
    # Inputs that may give the target away, and that nobody has vouched for.
    doubtful: tuple[str, ...] = ()
    # Whether a small table is cross-validated without being asked.
    auto_folds: bool = False
    # Of a run that was trained again with new rows: how many of its first rows the earlier had.
    earlier_rows: int = 0
    # The visitor who started it on a shared server; empty on one's own machine.
    owner: str = ""
    # False keeps a run out of every list, as for the models behind the lessons.
    listed: bool = True

    @property
    def needed(self) -> list[str]:
        """The columns of the table that the run cannot do without."""
        weights = [name for name in (self.weight, self.exposure) if name]
        return list(dict.fromkeys([*self.columns, self.target, *self.split.names, *weights]))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "RunSpec":
        """Raises KeyError, TypeError or ValueError when `stored` is not a spec."""
        if not all(isinstance(stored[key], str) for key in ("name", "target", "task", "owner")):
            raise TypeError("name, target, task and owner must be text")
        restored = {key: tuple(value) for key, value in stored.items() if isinstance(value, list)}
        settings = {key: dict(stored[key]) for key in ("tabnet", "reading")}
        return cls(**{**stored, **restored, **settings, "split": SplitRule(**stored["split"])})


def problem_of(table: pd.DataFrame, spec: RunSpec) -> Problem:
    """Raises when the table cannot be analysed this way, so callers can check before storing."""
    return problem_of_table(
        with_words(table, spec.reading),
        spec.columns,
        spec.target,
        split=spec.split,
        set_aside=spec.set_aside,
        weight=spec.weight,
        exposure=spec.exposure,
        task=spec.task,
        class_weight="balanced" if spec.balance_classes else None,
        reading=spec.reading,
        seed=spec.seed,
    )


_MARK = " · "
_MOST_DIFFERENCES = 2


def distinct_name(spec: RunSpec, others: Sequence[RunSpec]) -> str:
    """`visits · split by patient`: how it differs from the last of `others` with its name."""
    stem = spec.name.partition(_MARK)[0]
    namesakes = [other for other in others if other.name.partition(_MARK)[0] == stem]
    if not namesakes:
        return stem
    usual = _traits(namesakes[-1])
    differences = [trait for trait in _traits(spec) if trait not in usual][:_MOST_DIFFERENCES]
    taken = {other.name for other in namesakes}
    if differences and (name := stem + _MARK + ", ".join(differences)) not in taken:
        return name
    numbered = (stem + _MARK + ", ".join([*differences, f"run {number}"]) for number in count(2))
    return next(name for name in numbered if name not in taken)


def _traits(spec: RunSpec) -> list[str]:
    """The most telling first."""
    settings = {"preset": "default", **spec.tabnet}
    return [
        f"predicts {in_words([spec.target])}",
        f"split {spec.split.describe()}",
        spec.task,
        counted(len(spec.columns), "column"),
        f"{settings.pop('preset')} preset",
        "pretrained" if spec.pretrain else "not pretrained",
        "balanced" if spec.balance_classes else "not balanced",
        f"{len(spec.exclude) or 'none'} excluded",
        f"seed {spec.seed}",
        *(
            f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
            for name, value in settings.items()
        ),
    ]
