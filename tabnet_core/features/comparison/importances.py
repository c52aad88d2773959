"""What two models, or two runs, rely on. Their shares are the two columns of a frame."""

import pandas as pd

from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.view import View
from tabnet_core.features.rankings import read_findings
from tabnet_core.words import in_words

MOST_SHOWN = 15


def importances(view: View) -> pd.DataFrame:
    """Columns × the ranking methods that have finished."""
    findings = read_findings(view.run, view.problem)
    return pd.DataFrame() if findings is None else findings.scores


def shares_of(scores: pd.DataFrame) -> pd.DataFrame:
    """Importances as shares of their total, with the most important columns first."""
    shares = (scores / scores.sum().where(scores.sum() > 0)).fillna(0)
    return shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index]


def rival_shares(view: View) -> pd.DataFrame:
    titles = {"tabnet": "TabNet (masks)", "shap_xgboost": "XGBoost (SHAP)"}
    scores = importances(view)
    if not set(titles) <= set(scores):
        raise TabNetLensError("One of the two importances is missing. Rankings says why.")
    return shares_of(scores[list(titles)].rename(columns=titles))


def shares_sentence(shares: pd.DataFrame) -> str:
    ours, theirs = shares.iloc[:, 0], shares.iloc[:, 1]
    leaders = [
        in_words(list(own.index[own == own.max()])) if own.any() else "no column"
        for own in (ours, theirs)
    ]
    first = "TabNet relies most on {}, and XGBoost on {}.".format(*leaders)
    if leaders[0] == leaders[1]:
        first = f"Both rely most on {leaders[0]}."
    widest = (ours - theirs).abs().idxmax()
    if f"{ours[widest]:.0%}" == f"{theirs[widest]:.0%}":
        return first
    return (
        f"{first} They differ most on {widest}: {ours[widest]:.0%} of TabNet's importance and "
        f"{theirs[widest]:.0%} of XGBoost's."
    )


def rank_moves_sentence(shares: pd.DataFrame) -> str:
    ranks = shares.rank(ascending=False, method="min").astype(int)
    now, before = ranks.iloc[:, 0], ranks.iloc[:, 1]
    # Among the columns that neither run cares for, ranks move freely and mean nothing.
    moves = (now - before).abs().head(MOST_SHOWN)
    if not moves.any():
        return "The leading columns have the same ranks in both runs."
    mover, agreement = moves.idxmax(), now.corr(before)
    overall = "" if pd.isna(agreement) else f"The two rankings correlate {agreement:.2f}. "
    return (
        f"{overall}Of the leading columns, {mover} moved most: rank {now[mover]} in this run, "
        f"{before[mover]} in the other."
    )
