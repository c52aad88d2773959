"""What the masks say, in plain text."""

import numpy as np
from scipy.special import stdtrit

from tabnet_core.features.masks.agreement import chance_overlap, mean_overlap
from tabnet_core.features.masks.view import CLASS, OUTCOME, PREDICTION, MaskView
from tabnet_core.measures.cells import quantity_text
from tabnet_core.measures.threshold import Threshold
from tabnet_core.words import counted, in_words, listed, with_shares

# A rule is quoted when at least this share of its rows is in the cluster, and the other way round.
_GOOD_RULE = 0.65
_DISTINCT_SILHOUETTE = 0.5
_NOTABLE_SHARE = 0.02
_COMPARABLE = 1 / 3
_FEWEST_COMPARED = 5


def masks_headline(view: MaskView) -> str:
    who = "TabNet" if view.chosen_member is None else f"member {view.member + 1}"
    answer = f"{who} attends most to {with_shares(view.names, view.attention)}."
    if view.conditions:
        return f"Where {view.selection}, {answer}"
    return answer[0].upper() + answer[1:]


def masks_basis(view: MaskView) -> str:
    sampled, total = len(view.sample.y), view.facts.labelled_rows
    rows = f"all {total:,} rows"
    if sampled < total:
        rows = f"a random {sampled:,} of the {total:,} rows"
    if view.conditions:
        matching = "one that matches" if len(view) == 1 else f"{len(view):,} that match"
        rows = f"the {matching} among {rows}"
    kept = np.median((view.masks > 0).sum(axis=2))
    decided = ""
    if view.threshold and {c.name for c in view.conditions} & {OUTCOME, PREDICTION}:
        decided = threshold_note(view.threshold, view.facts.classes[view.threshold.sought])
    columns = counted(len(view.names), "open column" if view.facts.closed else "column")
    return (
        f"Mean share of attention over {rows}. A step typically keeps {kept:.0f} of {columns} "
        f"for a row. {member_note(view)} {decided}"
    )


def threshold_note(threshold: Threshold, label: str) -> str:
    """`label` is that of the class sought."""
    name = in_words([label])
    return f"By this run's threshold, {name} is predicted for {threshold.rule(name)}."


def member_note(view: MaskView) -> str:
    member = f"member {view.member + 1} of {view.members}"
    if view.members == 1:
        return "The model has one member."
    if view.chosen_member is not None:
        return f"The steps and the aggregate are those of {member} alone."
    return (
        f"The aggregate averages the ensemble; the steps are those of {member}, the most typical."
    )


def drawn_note(view: MaskView) -> str:
    """How much of the selection the heatmaps show."""
    rows, columns = view.rows_drawn, view.columns
    shown = "The one row is drawn" if len(view) == 1 else f"All {len(view):,} rows are drawn"
    if rows < len(view):
        evenly = ", up to half of them from the segment" if view.segment else ""
        shown = f"A random {rows:,} of these rows are drawn{evenly}"
    if len(columns) == len(view.names):
        return f"{shown}."
    return (
        f"{shown}, and the {len(columns)} most attended of {len(view.names):,} columns, which "
        f"hold {view.attention[columns].sum():.0%} of the attention."
    )


def steps_answer(view: MaskView) -> str:
    shares, step = view.step_shares, int(view.step_shares.argmax())
    attends = f"attends most to {with_shares(view.names, view.masks[step].mean(axis=0))}."
    if len(shares) == 1:
        return f"The only step {attends}"
    leaders = [str(i + 1) for i in np.flatnonzero(shares > shares[step] - _NOTABLE_SHARE)]
    if len(leaders) == len(shares):
        return f"The steps share the decision evenly. Step {step + 1} {attends}"
    if len(leaders) > 1:
        return f"Steps {listed(leaders)} count about equally, and most. Step {step + 1} {attends}"
    return (
        f"Step {step + 1} has the largest share of the decision ({shares[step]:.0%}), and {attends}"
    )


def clusters_answer(view: MaskView) -> str:
    count, separation = len(view.clusters.rules), view.clusters.separation
    if count == 1:
        return "The rows form no clusters: they attend to much the same columns."
    kind = "loose clusters, which blend into one another"
    if separation >= _DISTINCT_SILHOUETTE:
        kind = "distinct clusters"
    return f"The rows fall into {count} {kind} (silhouette {separation:.2f})."


def describe_cluster(view: MaskView, label: int) -> list[str]:
    """What a cluster attends to, which rows it holds, and how they are predicted."""
    inside = view.clusters.labels[view.rows] == label
    cluster, rule = view.take(inside), view.clusters.rules[label]
    attends = f"Attends most to {with_shares(view.names, cluster.attention)}"
    if not inside.all():
        gaps = cluster.attention - view.take(~inside).attention
        more = [
            f"{in_words([view.names[i]])} (+{100 * gaps[i]:.0f} points)" for i in _leading(gaps)
        ]
        attends += f", and more than other rows to {listed(more)}" if more else ""
    which = "No simple rule on the columns' values picks out its rows."
    if min(rule.precision, rule.recall) >= _GOOD_RULE:
        which = (
            f"Rows where {rule.text}: {rule.recall:.0%} of the cluster are such rows, "
            f"and {rule.precision:.0%} of such rows are in it."
        )
    return [f"{attends}.", which, _results_of(cluster)]


def _leading(gaps: np.ndarray, most: int = 4) -> list[int]:
    """The largest gaps, less any that would be slight beside the first."""
    least = max(_NOTABLE_SHARE, gaps.max() * _COMPARABLE)
    return [int(i) for i in np.argsort(-gaps, kind="stable")[:most] if gaps[i] >= least]


def _results_of(view: MaskView) -> str:
    if not view.facts.classes:
        mean, error = view.outputs.mean(), view.errors.mean()
        return (
            f"The mean prediction is {quantity_text(mean, 4)}, "
            f"off by {quantity_text(error, 3)} on average."
        )
    classes = view.facet(CLASS).value_counts(normalize=True)
    right = (view.facet(OUTCOME) == "Right").mean()
    commonest = in_words([str(classes.index[0])])
    return f"{classes.iloc[0]:.0%} are {commonest}, and {right:.0%} are predicted right."


def groups_answer(names: list[str], groups: dict[str, np.ndarray]) -> str:
    """For the masks (rows, columns) of two groups, by the name that each has in the sentence."""
    (first, a), (second, b) = groups.items()
    if (fewest := min(len(a), len(b))) < _FEWEST_COMPARED:
        smaller = first if len(a) == fewest else second
        return f"With {counted(fewest, 'sampled row')} in {smaller}, there are too few to compare."
    gaps = a.mean(axis=0) - b.mean(axis=0)
    if np.abs(gaps).max() < _NOTABLE_SHARE:
        return f"TabNet attends alike in {first} and {second}: no share differs by 2 points."
    # Welch's interval, widened since the largest of many gaps is being picked.
    errors = np.sqrt(a.var(axis=0, ddof=1) / len(a) + b.var(axis=0, ddof=1) / len(b))
    gaps = np.where(np.abs(gaps) > stdtrit(fewest - 1, 1 - 0.025 / len(names)) * errors, gaps, 0)
    leads = [
        f"{way} to {in_words([names[i]])} ({a[:, i].mean():.0%} against {b[:, i].mean():.0%})"
        for way, sign in (("more", 1), ("less", -1))
        for i in _leading(sign * gaps, most=1)
    ]
    if not leads:
        return f"Attention differs between {first} and {second} by no more than chance would give."
    return f"In {first}, TabNet attends {listed(leads)} than in {second}."


def members_answer(view: MaskView) -> str:
    aggregates = view.member_aggregates
    if len(view.names) == 1:
        return "With one column, every member has the same masks."
    firsts = np.bincount(aggregates.mean(axis=1).argmax(axis=1))
    names = [view.names[column] for column in np.flatnonzero(firsts == firsts.max())]
    each = " each" if len(names) > 1 else ""
    leader = f"{firsts.max()} of {view.members}{each} put {in_words(names)} first"
    if firsts.max() == 1:
        leader = "No two put the same column first"
    return (
        f"Two members put {mean_overlap(aggregates):.0%} of a row's attention on the same columns, "
        f"against {chance_overlap(aggregates):.0%} by chance. {leader}."
    )
