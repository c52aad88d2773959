"""Two runs side by side, each on its shared split."""

import numpy as np
import pandas as pd

from tabnet_core.features.comparison.scoreboard import bootstrap
from tabnet_core.features.comparison.verdict import amount
from tabnet_core.features.comparison.view import View
from tabnet_core.features.train import chosen_settings, in_sentence, tabnet_settings
from tabnet_core.words import in_words


def differing_settings(this: View, other: View) -> pd.DataFrame:
    def settings(one: View, two: View) -> dict[str, str]:
        only = [name for name in one.problem.names if name not in two.problem.names]
        return {
            **chosen_settings(one.run),
            "Columns that only this run uses": in_words(only, most=3) or "none",
            "Device": one.shared.scoreboard.costs["tabnet"].device,
            **tabnet_settings(one.run),
        }

    both = {"This run": settings(this, other), "The other": settings(other, this)}
    table = pd.DataFrame(both).fillna("not used").rename_axis("Setting")
    return table[table["This run"] != table["The other"]]


def score_move_sentence(this: View, other: View) -> str:
    """How TabNet's score moved; with a paired interval when both runs have the same test rows."""
    metric, boards = this.metric, [side.shared.scoreboard for side in (this, other)]
    if this.run.spec.target != other.run.spec.target or metric.key not in boards[1].scores:
        return "The two runs predict different things, so their scores cannot be compared."
    ours, theirs = (metric.format(board.scores[metric.key]["tabnet"].estimate) for board in boards)
    scores = f"TabNet's {in_sentence(metric)} is {ours} in this run and {theirs} in the other"
    if "undefined" in (ours, theirs):
        return f"{scores}."
    if not _share_test_rows(this, other):
        return f"{scores}. They were scored on different rows, so a gap may be luck."
    outputs = {"this": this.outputs["tabnet"], "other": other.outputs["tabnet"]}
    gain = bootstrap(this.problem, metric, outputs).gain("this", "other")
    if gain.estimate == 0:
        return f"{scores}: no change."
    way, gap = ("better", gain) if gain.estimate > 0 else ("worse", gain.negated())
    doubt = "" if gain.side else ", which may be luck"
    return f"{scores}: this run is {way} by {amount(gap)}{doubt}."


def _share_test_rows(this: View, other: View) -> bool:
    a, b = this.problem, other.problem
    return (
        this.run.digest == other.run.digest
        and a.classes == b.classes
        and np.array_equal(a.source_rows[a.split.test], b.source_rows[b.split.test])
    )
