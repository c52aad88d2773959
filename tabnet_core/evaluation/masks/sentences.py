"""What the masks say, in plain text."""

import numpy as np

from tabnet_core.evaluation.masks.view import MaskView
from tabnet_core.evaluation.ranking.sentences import in_words


def with_shares(names: list[str], shares: np.ndarray, most: int = 3) -> str:
    """`a (40%), b (25%) and c (9%)`, for the largest shares."""
    top = [index for index in np.argsort(-shares, kind="stable")[:most] if shares[index] > 0]
    return listed([f"{in_words([names[index]])} ({shares[index]:.0%})" for index in top])


def listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def masks_headline(view: MaskView) -> str:
    who = "TabNet" if view.chosen_member is None else f"member {view.member + 1}"
    answer = f"{who} attends most to {with_shares(view.names, view.attention)}."
    return (
        f"Where {view.selection}, {answer}" if view.conditions else answer[0].upper() + answer[1:]
    )


def masks_basis(view: MaskView) -> str:
    sampled, total = len(view.sample.y), view.facts.labelled_rows
    rows = f"all {total:,} rows"
    if sampled < total:
        rows = f"a random {sampled:,} of the {total:,} rows"
    if view.conditions:
        rows = f"the {len(view):,} that match among {rows}"
    kept = np.median((view.masks > 0).sum(axis=2))
    return (
        f"Mean share of attention over {rows}. A step typically keeps {kept:.0f} of "
        f"{len(view.names):,} columns for a row. {member_note(view)}"
    )


def member_note(view: MaskView) -> str:
    member = f"member {view.member + 1} of {view.members}"
    if view.members == 1:
        return "The model has one member."
    if view.chosen_member is not None:
        return f"The steps and the aggregate are those of {member} alone."
    return (
        f"The aggregate averages the ensemble; the steps are those of {member}, the most typical."
    )


def drawn_note(view: MaskView, rows: int, columns: np.ndarray) -> str:
    """How much of the selection a heatmap with these rows and columns shows."""
    shown = f"All {len(view):,} rows" if rows >= len(view) else f"A random {rows:,} of these rows"
    if len(columns) == len(view.names):
        return f"{shown} are drawn."
    return (
        f"{shown} are drawn, and the {len(columns)} most attended of {len(view.names):,} "
        f"columns, which hold {view.attention[columns].sum():.0%} of the attention."
    )
