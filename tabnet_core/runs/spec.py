"""Everything that decides a run, apart from its table."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tabnet_core.data.encoding import with_words
from tabnet_core.data.problem import Problem, problem_of_table
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import Task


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
