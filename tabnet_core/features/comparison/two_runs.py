"""Two runs side by side."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.comparison.scoreboard import Scoreboard, bootstrap
from tabnet_core.features.comparison.stages import compare, read_scoreboard
from tabnet_core.features.comparison.verdict import amount, inline
from tabnet_core.features.train import training_summary
from tabnet_core.measures.metrics import METRICS, plain_number
from tabnet_core.runs.run import Run


@dataclass(frozen=True, eq=False)
class Side:
    """One of two runs. Its comparison must have a scoreboard."""

    run: Run
    problem: Problem
    board: Scoreboard

    @classmethod
    def of(cls, run: Run, problem: Problem) -> Self:
        return cls(run, problem, read_scoreboard(run.job(compare)))

    def settings(self) -> dict[str, Any]:
        """What decided the run, with the preset's choices filled in."""
        spec, split = self.run.spec, self.run.spec.split
        return {
            "Table": f"{self.run.rows:,} rows, fingerprint {self.run.digest[:8]}",
            "Target": spec.target,
            "Task": spec.task,
            "Split": split.kind if split.column is None else f"by {split.kind}: {split.column}",
            "Seed": spec.seed,
            "Classes balanced": "yes" if spec.balance_classes else "no",
            "Pretrained": "yes" if spec.pretrain else "no",
            "Kept from every model": ", ".join(spec.exclude) or "none",
            "Device": self.board.costs["tabnet"].device,
            "preset": spec.tabnet.get("preset", "default"),
            **training_summary(self.run).settings,
        }

    def test_outputs(self) -> np.ndarray:
        return self.run.job(compare).result.outputs["tabnet"]


def differing_settings(this: Side, other: Side) -> pd.DataFrame:
    ours, theirs = this.settings(), other.settings()
    for own, one, two in ((ours, this, other), (theirs, other, this)):
        only = [name for name in one.problem.names if name not in two.problem.names]
        own["Columns that only this run uses"] = ", ".join(only) or "none"
    rows = {
        name: (_as_text(ours.get(name)), _as_text(theirs.get(name)))
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["This run", "The other"])
    return table.rename_axis("Setting")


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return plain_number(value)
    return "not used" if value is None else str(value)


def score_move_sentence(this: Side, other: Side, metric_key: str) -> str:
    """How TabNet's score moved; with a paired interval when both runs have the same test rows."""
    metric = METRICS[metric_key]
    if this.run.spec.target != other.run.spec.target or metric_key not in other.board.scores:
        return "The two runs predict different things, so their scores cannot be compared."
    ours, theirs = (
        metric.format(side.board.scores[metric_key]["tabnet"].estimate) for side in (this, other)
    )
    scores = f"TabNet's {inline(metric.label)} is {ours} in this run and {theirs} in the other"
    if "undefined" in (ours, theirs):
        return f"{scores}."
    if not _share_test_rows(this, other):
        return f"{scores}. They were scored on different rows, so a gap may be luck."
    outputs = {"this": this.test_outputs(), "other": other.test_outputs()}
    gain = bootstrap(this.problem, metric, outputs).gain("this", "other")
    if gain.side == 0:
        return f"{scores}: no clear change, a gain of {amount(gain)}."
    if gain.side > 0:
        return f"{scores}: this run is better by {amount(gain)}."
    return f"{scores}: this run is worse by {amount(gain.negated())}."


def _share_test_rows(this: Side, other: Side) -> bool:
    a, b = this.problem, other.problem
    return (
        this.run.digest == other.run.digest
        and a.classes == b.classes
        and np.array_equal(a.source_rows[a.split.test], b.source_rows[b.split.test])
    )
