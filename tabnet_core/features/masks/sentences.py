"""What the steps do, in plain text."""

import re
from collections import defaultdict

import numpy as np

from tabnet_core.data.metrics import Metric
from tabnet_core.data.target import Target
from tabnet_core.display.views import Subject
from tabnet_core.errors import quote_some
from tabnet_core.features.masks.compute import (
    PARTS,
    STEPS_DRAWN,
    Branch,
    Faithfulness,
    collect_masks,
    commonest_sets,
    opened_columns,
)
from tabnet_core.features.masks.selection import (
    OUTCOME,
    PREDICTION,
    MaskSelection,
    select_masks,
)
from tabnet_core.features.rankings import read_verdicts
from tabnet_core.features.train import training_summary
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.words import (
    counted,
    in_words,
    listed,
    percent,
    points_text,
    rounded_text,
    with_shares,
)

_BARE_LABEL = re.compile(r"[-\d.]+|true|false|yes|no|[a-z]", re.IGNORECASE)
_NOTABLE_SHARE = 0.02
_FEWEST_COMPARED = 5
_FEW_COLUMNS = 6


def masks_headline(selection: MaskSelection) -> str:
    if not selection.steps.is_stepwise:
        answer = f"attends most to {with_shares(selection.names, selection.mask().mean(axis=0))}"
    elif len(selection.masks) == 1:
        answer = f"has one step, which opens {_opened(selection, 0)[0]}"
    else:
        (first, _), (second, share) = (_opened(selection, step) for step in range(2))
        answer = f"opens {first} first, and then {second}"
        if share < 1:
            answer = (
                f"opens {first} first, and its value decides what comes next: most often {second} "
                f"({percent(share)} of rows)"
            )
    return f"Where {selection.filters}, " * bool(selection.filters) + f"TabNet {answer}."


def _opened(selection: MaskSelection, step: int) -> tuple[str, float]:
    """The columns that a step opens for most rows, and the share of the rows that those are."""
    common = commonest_sets(selection.masks[step] > 0) == 0
    columns = opened_columns(selection.masks[step, common].mean(axis=0))
    return in_words([selection.names[column] for column in columns]), float(common.mean())


def masks_basis(selection: MaskSelection) -> str:
    steps, target = selection.steps, selection.subject.target
    sampled, total = len(steps.y[: steps.random_rows]), len(selection.subject.problem.y)
    rows = (
        f"a random {sampled:,} of the {total:,} rows" if sampled < total else f"all {total:,} rows"
    )
    if selection.filters:
        matching = "one that matches" if len(selection) == 1 else f"{len(selection):,} that match"
        rows = f"the {matching} among {rows}"
    is_decided = {condition.name for condition in selection.conditions} & {OUTCOME, PREDICTION}
    decided = threshold_note(target) if is_decided else ""
    if steps.is_stepwise:
        return (
            "Each step opens a few of a row's cells, chosen from what it has seen so far, and "
            f"updates the prediction. Shares are of {rows}. {decided}"
        )
    kept = np.median((selection.masks > 0).sum(axis=2))
    members = training_summary(selection.subject.run).settings["n_members"]
    whose = f"The steps are those of member {(steps.member or 0) + 1} of {members}." * (members > 1)
    return (
        f"Mean share of attention over {rows}. A step typically keeps {kept:.0f} of "
        f"{counted(len(selection.names), 'column')} for a row. {whose} {decided}"
    )


def class_name(target: Target, output: int) -> str:
    """One such as 1 or yes says nothing without the target's name."""
    name = in_words([target.labels[output]])
    return f"{in_words([target.name])} = {name}" if _BARE_LABEL.fullmatch(name) else name


def output_name(target: Target, output: int) -> str:
    """To follow "the"."""
    if target.classes:
        return f"probability of {class_name(target, output)}"
    return f"predicted {target.quantity()}"


def threshold_note(target: Target) -> str:
    if target.threshold is None:
        return ""
    name = in_words([target.labels[target.sought]])
    return f"By this run's threshold, {name} is predicted for {target.threshold.rule(name)}."


def scores_so_far(selection: MaskSelection) -> list[str]:
    """`AUC 0.853` for each step, of the test rows. Empty text where a run has stored none."""
    metric = _metric(selection)
    scores = [f"{in_sentence(metric)} {metric.format(score)}" for score in selection.stored.scores]
    return scores or [""] * len(selection.masks)


def _metric(selection: MaskSelection) -> Metric:
    steps = selection.steps
    return selection.subject.target.metric_for(steps.y[steps.parts == PARTS.index("Test")])


def step_sentences(selection: MaskSelection) -> list[str]:
    tell = _opening if selection.steps.is_stepwise else _attending
    return [
        f"Step {step + 1} {tell(selection, step)}." + f" So far: {score}." * bool(score)
        for step, score in enumerate(scores_so_far(selection)[:-1])
    ] + [_last_step(selection)]


def _attending(selection: MaskSelection, step: int) -> str:
    shares = with_shares(selection.names, selection.masks[step].mean(axis=0))
    return f"attends most to {shares}, and has {selection.step_shares[step]:.0%} of the decision"


def _opening(selection: MaskSelection, step: int) -> str:
    columns, share = _opened(selection, step)
    if share == 1:
        return f"opens {columns} for {'all these rows' if selection.filters else 'every row'}"
    branches = [branch for branch in selection.stored.paths if branch.step == step == 1]
    if any(branch.rule for branch in branches) and not (selection.filters or selection.segment):
        first, ways = _opened(selection, 0)[0], defaultdict(list)
        for branch in branches:
            ways[frozenset(branch.columns)].append(branch)
        return f"chooses by {first}. " + ". ".join(
            _way(alike, selection.names, first) for alike in ways.values()
        )
    opened = (selection.masks[step] > 0).mean(axis=0)
    count, top = round(opened.sum()), np.argsort(-opened, kind="stable")[:3]
    often = [f"{in_words([selection.names[i]])} ({percent(opened[i])})" for i in top if opened[i]]
    often[0] = often[0].replace("%)", "% of rows)")
    return f"opens {counted(count, 'more column')}, most often {listed(often)}"


def _way(alike: list[Branch], names: list[str], first: str) -> str:
    """For branches that open the same columns."""
    wheres = []
    for branch in alike:
        where = f"where {branch.rule}".replace("where mostly", "mostly where", 1)
        where = where.replace(f"{first} is ", "that is ", 1) if branch.rule else "for other values"
        wheres.append(f"{where} (path {branch.key}, {percent(branch.share)} of rows)")
    told = f"{' or '.join(wheres)}, it opens {in_words([names[i] for i in alike[0].columns])}"
    return told[0].upper() + told[1:]


def _last_step(selection: MaskSelection) -> str:
    steps, step, score = selection.steps, len(selection.masks), scores_so_far(selection)[-1]
    ending = f" In the end: {score}." * bool(score)
    if not steps.ends_with_ensemble or steps.predictions is None or step == 1:
        tell = _opening if steps.is_stepwise else _attending
        return f"Step {step} {tell(selection, step - 1)}.{ending}"
    target, (before, after) = selection.subject.target, steps.predictions[-2:, selection.rows]
    # What one class loses, others gain: count it once.
    move = float(np.abs(after - before).sum(axis=1).mean()) / min(target.width, 2)
    moved = f"by {amount_text(target, move)} on average"
    if target.classes:
        changed = (target.predicted(before) != target.predicted(after)).mean()
        moved += f", and changes the class of {percent(changed) if changed else 'none'} of the rows"
    count = np.count_nonzero(selection.masks[-1, 0])
    rest = "the last column" if count == 1 else f"the other {count} columns"
    return (
        f"Step {step} is the ensemble, which opens {rest} and reads the whole row. "
        f"It still moves the prediction {moved}.{ending}"
    )


def amount_text(target: Target, change: float) -> str:
    return points_text(change, 1) if target.classes else rounded_text(change)


def limit_cost(subject: Subject, columns: int = _FEW_COLUMNS) -> str:
    """What `max_columns` costs in score, or would. Empty until the steps can tell."""
    if not subject.run.job(collect_masks).status.done:
        return ""
    selection = select_masks(subject)
    stored, metric, counts = selection.stored, _metric(selection), selection.steps.open_counts
    if stored.unlimited_score is not None:
        limited, whole = map(metric.format, (stored.scores[-1], stored.unlimited_score))
        return (
            f"This model reads at most {counted(counts[-1], 'cell')} of a row. Its "
            f"{in_sentence(metric)} on the test rows is {limited}, against {whole} with no limit."
        )
    step = int(np.searchsorted(counts[:-1], columns, side="right")) - 1
    if not selection.steps.is_stepwise or columns >= counts[-1] or step < 0:
        return ""
    return (
        f"Reading only {counted(counts[step], 'cell')} of a row gives {in_sentence(metric)} "
        f"{metric.format(stored.scores[step])} on the test rows, against "
        f"{metric.format(stored.scores[-1])} with all {counts[-1]}."
    )


def paths_answer(selection: MaskSelection) -> str:
    paths, steps = selection.stored.paths, selection.steps
    parents = {branch.key[:-1] for branch in paths[1:]}
    last = max((each for each in paths if each.key not in parents), key=lambda each: each.share)
    route = [branch for branch in paths if last.key.startswith(branch.key)]
    opened = (in_words([steps.names[column] for column in branch.columns]) for branch in route)
    told = "; then ".join(opened)
    alike = [not commonest_sets(mask > 0).any() for mask in selection.masks]
    if not all(alike[:STEPS_DRAWN]):
        which = f"path, {last.key}, takes {percent(last.share)} of rows" if last.key else ""
        return f"The commonest {which}: {told}." if which else f"After {told}, no path is common."
    so_far = "" if all(alike) else f" as far as step {alike.index(False)}"
    return f"All rows take one path{so_far}, whatever their values: {told}."


def drawn_note(selection: MaskSelection) -> str:
    """How much of the selection the heatmaps show."""
    rows, count = selection.rows_drawn, len(selection)
    shown = "The one row is drawn" if count == 1 else f"All {count:,} rows are drawn"
    if rows < count:
        evenly = ", up to half of them from the segment" if selection.segment else ""
        shown = f"A random {rows:,} of these rows are drawn{evenly}"
    if len(selection.columns) == len(selection.names):
        return f"{shown}."
    return f"{shown}, and the leading {len(selection.columns)} of {len(selection.names):,} columns."


def unused_note(subject: Subject, only: str | None = None) -> str:
    """The inputs that the network never sees, and why."""
    spec, steps = subject.run.spec, subject.run.job(collect_masks).result.steps
    reasons = {
        **dict.fromkeys(spec.columns, "constant in the training rows"),
        **dict.fromkeys(training_summary(subject.run).screened_out, "screened out before training"),
        **dict.fromkeys(steps.closed, "closed in training, since the model did as well without"),
        **dict.fromkeys(spec.exclude, "excluded in the settings"),
    }
    seen, by_reason = set(steps.names), defaultdict(list)
    for name in (unused := [n for n in ([only] if only else spec.columns) if n not in seen]):
        by_reason[reasons[name]].append(name)
    if not unused:
        return ""
    parts = (f"{quote_some(names)} ({reason})" for reason, names in by_reason.items())
    verdicts = read_verdicts(subject)
    twins = [
        f" {in_words([name])} is covered by {in_words(verdicts[name].covered_by)}."
        for name in unused
        if verdicts and name in steps.closed and verdicts[name].covered_by
    ]
    return f"TabNet does not use {'; '.join(parts)}.{''.join(twins[:3])}"


def groups_answer(groups: dict[str, MaskSelection], step: int | None = None) -> str:
    """For two groups, by the name that each has in the sentence."""
    (first, a), (second, b) = groups.items()
    if (fewest := min(len(a), len(b))) < _FEWEST_COMPARED:
        smaller = first if len(a) == fewest else second
        return f"With {counted(fewest, 'sampled row')} in {smaller}, there are too few to compare."
    means = np.array([group.mask(step).mean(axis=0) for group in (a, b)])
    gaps = means[0] - means[1]
    if np.abs(gaps).max() < _NOTABLE_SHARE:
        return f"TabNet attends alike in {first} and {second}: no share differs by 2 points."
    both = MaskSelection(a.subject, a.stored, np.concatenate([a.rows, b.rows]))
    design, masks, in_a = both.design, both.mask(step), np.arange(len(both)) < len(a)
    leads = []
    for way, sign, higher in (("more", 1, in_a), ("less", -1, ~in_a)):
        wide = (i for i in np.argsort(-sign * gaps) if sign * gaps[i] >= _NOTABLE_SHARE)
        # Bonferroni's correction, since the largest of many gaps is being picked.
        clear = (i for i in wide if design.excess_p_value(masks[:, i], higher) < 0.025 / len(gaps))
        if (i := next(clear, None)) is not None:
            name = in_words([a.names[i]])
            leads.append(f"{way} to {name} ({means[0, i]:.0%} against {means[1, i]:.0%})")
    if not leads:
        return f"Attention differs between {first} and {second} by no more than chance would give."
    return f"In {first}, TabNet attends {listed(leads)} than in {second}."


def faithfulness_answer(result: Faithfulness, target: Target) -> str:
    if len(result.counts) == 1:
        return "With one column, the masks have no choice to check."
    count = int(result.counts[result.judged])
    columns = "column" if count == 1 else f"{count} columns"
    own, random, _ = (amount_text(target, row.mean()) for row in result.changes[:, result.judged])
    against = "against" if result.beats_random else "which is not clearly more than the"
    return (
        f"Replacing the {columns} that TabNet puts first for a row moves its prediction by {own} "
        f"on average, {against} {random} for a random choice."
    )
