"""Scores and costs as text, with what a reader must know about them."""

from collections.abc import Mapping

import pandas as pd

from tabnet_core.display.labels import duration
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, Scoreboard
from tabnet_core.features.comparison.verdict import cautions
from tabnet_core.features.comparison.view import View
from tabnet_core.measures.metrics import METRICS, positive_class


def score_table(board: Scoreboard) -> pd.DataFrame:
    summary = board.summary().rename(index=LABELS).rename_axis("Model")
    return pd.DataFrame({METRICS[k].label: summary[k].map(METRICS[k].format) for k in summary})


def cost_table(board: Scoreboard) -> pd.DataFrame:
    rows = {
        LABELS[name]: {
            "Training": short_time(cost.fit_seconds),
            "Predicting 1,000 rows": short_time(cost.predict_seconds),
            "Size": _size(cost.size_bytes),
            "Device": cost.device.upper(),
            "Threads": str(cost.threads),
        }
        for name in board.models
        if (cost := board.costs.get(name))
    }
    return pd.DataFrame(rows).T.rename_axis("Model")


def rivals_table(boards: Mapping[str, Scoreboard]) -> pd.DataFrame:
    """The two rivals' scores and training times on several boards, by each board's title."""
    tables = {t: score_table(b).join(cost_table(b)["Training"]) for t, b in boards.items()}
    rows = {
        f"{LABELS[name]}, {title}": table.loc[LABELS[name]].to_dict()
        for name in RIVALS
        for title, table in tables.items()
    }
    return pd.DataFrame(rows).T.fillna("").rename_axis("Model")


def verdict_notes(view: View) -> list[str]:
    notes = cautions(view.board, view.metric.key)
    if view.run.versions["tabnet-lens"] == "0.1.0":
        saw = " and saw the excluded columns" if view.run.spec.exclude else ""
        notes.append(
            f"Version 0.1.0 made this run. Its XGBoost tried only one encoding of categories{saw}, "
            "so train it as a new run for a fair comparison."
        )
    return notes


def score_note(view: View) -> str:
    classes, summary = view.problem.classes, view.board.summary()
    notes = [
        f"{METRICS[key].label} is undefined where {METRICS[key].undefined_when}."
        for key in summary.columns[summary.isna().any()]
    ]
    if len(classes) == 2:
        notes.append(f"PR-AUC and F1 are about the class {classes[positive_class(view.problem)]}.")
    elif classes:
        notes.append("AUC, PR-AUC and F1 are means over the classes, each against the rest.")
    return " ".join(notes)


def cost_note(view: View) -> str:
    notes = ["Times are by the clock, so other work on the computer lengthens them."]
    if note := view.shared.scoreboard.costs["xgboost"].note:
        where = "On the shared split, " if view.board.folds > 1 else ""
        notes.append(f"{where}{note} Its training time covers every fit.")
    if view.run.spec.pretrain:
        notes.append("TabNet's training time leaves out its pretraining.")
    return " ".join(notes)


def short_time(seconds: float) -> str:
    return "under 0.1 ms" if seconds < 1e-4 else duration(seconds)


def _size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{int(size < 10 * scale)}f} {unit}"
    return f"{size:.0f} bytes"
