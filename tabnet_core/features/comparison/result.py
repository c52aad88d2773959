"""What `compare_models`, and a run in a notebook, give back."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Self

import pandas as pd

from tabnet_core.features.comparison.scoreboard import Scoreboard
from tabnet_core.features.comparison.verdict import cautions, verdict


@dataclass(frozen=True, eq=False)
class Comparison:
    """Printing it gives the verdict and the summary."""

    summary: pd.DataFrame  # models × metrics; NaN where a metric is undefined
    costs: pd.DataFrame  # fit_seconds, predict_seconds (1,000 rows), size_bytes, device, threads
    metric: str  # the column of `summary` that decides
    difference: float  # how much better TabNet scores than XGBoost; negative when it is worse
    interval: tuple[float, float]  # 95%, of the difference
    winner: str | None  # "tabnet", "xgboost", or None when the interval covers zero
    verdict: str
    cautions: list[str]

    @classmethod
    def of(cls, board: Scoreboard, metric: str | None = None) -> Self:
        metric = metric or board.default_metric
        gain = board.gain(metric)
        costs = {name: asdict(board.costs[name]) for name in board.models if name in board.costs}
        frame = pd.DataFrame.from_dict(costs, orient="index").rename_axis("model")
        return cls(
            summary=board.summary(),
            costs=frame.drop(columns=["note", "is_cut_short"]),
            metric=metric,
            difference=gain.estimate,
            interval=(gain.low, gain.high),
            winner=board.winner(metric),
            verdict=verdict(board, metric),
            cautions=cautions(board, metric),
        )

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.cautions, "", self.summary.round(4).to_string()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(caution)}</p>" for caution in self.cautions)
        table = self.summary.round(4).join(self.costs["fit_seconds"].round(2))
        return f"<p><b>{escape(self.verdict)}</b></p>{notes}{table.to_html(na_rep='')}"
