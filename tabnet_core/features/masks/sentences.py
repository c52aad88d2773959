"""What the masks say, in plain text."""

import numpy as np

from tabnet_core.features.masks.agreement import chance_overlap, mean_overlap
from tabnet_core.features.masks.faithfulness import LEAST, MOST, RANDOM, SHAP, Faithfulness
from tabnet_core.features.masks.view import CLASS, OUTCOME, MaskView
from tabnet_core.measures.cells import quantity_text
from tabnet_core.words import in_words, with_shares

# A rule is quoted when at least this share of its rows is in the cluster, and the other way round.
_GOOD_RULE = 0.65
_DISTINCT_SILHOUETTE = 0.5
_NOTABLE_SHARE = 0.02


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


def steps_answer(view: MaskView) -> str:
    step = int(view.step_shares.argmax())
    columns = with_shares(view.names, view.masks[step].mean(axis=0))
    return (
        f"Step {step + 1} has the largest share of the decision ({view.step_shares[step]:.0%}), "
        f"and attends most to {columns}."
    )


def clusters_answer(view: MaskView) -> str:
    count, separation = len(view.clusters.rules), view.clusters.separation
    if count == 1:
        return "The rows form no clusters: they attend to much the same columns."
    if separation >= _DISTINCT_SILHOUETTE:
        return f"The rows fall into {count} distinct clusters (silhouette {separation:.2f})."
    return (
        f"The rows fall into {count} loose clusters, which blend into one another "
        f"(silhouette {separation:.2f})."
    )


def describe_cluster(view: MaskView, label: int) -> list[str]:
    """What a cluster attends to, which rows it holds, and how they are predicted."""
    inside = view.clusters.labels[view.rows] == label
    cluster, rule = view.take(inside), view.clusters.rules[label]
    attends = f"Attends most to {with_shares(view.names, cluster.attention)}"
    if not inside.all():
        gaps = cluster.attention - view.take(~inside).attention
        more = [view.names[i] for i in np.argsort(-gaps)[:4] if gaps[i] >= _NOTABLE_SHARE]
        attends += f", and more than other rows to {in_words(more)}" if more else ""
    which = "No simple rule on the columns' values picks out its rows."
    if min(rule.precision, rule.recall) >= _GOOD_RULE:
        which = (
            f"Rows where {rule.text}: {rule.recall:.0%} of the cluster are such rows, "
            f"and {rule.precision:.0%} of such rows are in it."
        )
    return [f"{attends}.", which, _results_of(cluster)]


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


def groups_answer(names: list[str], first: np.ndarray, second: np.ndarray) -> str:
    """For the mean masks of groups A and B."""
    gaps = first - second
    if np.abs(gaps).max() < _NOTABLE_SHARE:
        return "The groups attend alike: no column's share differs by 2 points."
    up, down = int(gaps.argmax()), int(gaps.argmin())
    return (
        f"Group A attends more to {in_words([names[up]])} ({first[up]:.0%} against "
        f"{second[up]:.0%}), and group B more to {in_words([names[down]])} "
        f"({second[down]:.0%} against {first[down]:.0%})."
    )


def members_answer(view: MaskView) -> str:
    aggregates = view.member_aggregates
    firsts = np.bincount(aggregates.mean(axis=1).argmax(axis=1))
    leader = f"{firsts.max()} of {view.members} put {in_words([view.names[firsts.argmax()]])} first"
    if firsts.max() == 1:
        leader = "No two put the same column first"
    return (
        f"Two members put {mean_overlap(aggregates):.0%} of a row's attention on the same columns, "
        f"against {chance_overlap(aggregates):.0%} by chance. {leader}."
    )


def faithfulness_verdict(result: Faithfulness) -> str:
    """Short enough to sit beside the masks."""
    if not result.has_choice:
        return "With one column, the masks have no choice to check."
    if result.gain_over_random.side <= 0:
        return "The most attended columns do not clearly move the prediction more than random ones."
    times = result.move(MOST) / max(result.move(RANDOM), 1e-12)
    size = f"{times:.1f} times as far as" if 1.05 <= times < 100 else "further than"
    return f"The most attended columns move the prediction {size} random ones."


def faithfulness_answer(result: Faithfulness, is_classification: bool) -> str:
    scale, unit = (100, " points") if is_classification else (1, "")
    size = {c: quantity_text(scale * result.move(c), 3) for c in (MOST, SHAP, RANDOM, LEAST)}
    count = int(result.counts[result.judged])
    columns = "most attended column" if count == 1 else f"{count} most attended columns"
    return (
        f"Replacing a row's {columns} moves its prediction by {size[MOST]}{unit}, against "
        f"{size[RANDOM]} for a random choice, {size[LEAST]} for the least attended and "
        f"{size[SHAP]} for SHAP's choice."
    )
