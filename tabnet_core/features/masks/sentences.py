"""What the steps do, in plain text."""

from collections import defaultdict

import numpy as np

from tabnet_core.data.target import Target
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import Subject
from tabnet_core.errors import quote_some
from tabnet_core.features.masks.compute import Faithfulness, collect_masks
from tabnet_core.features.masks.paths import STEPS_DRAWN, usual_columns
from tabnet_core.features.masks.selection import OUTCOME, PREDICTION, MaskSelection
from tabnet_core.features.rankings import read_verdicts
from tabnet_core.features.train import training_summary
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.words import (
    counted,
    in_words,
    listed,
    percent,
    with_shares,
)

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
    columns, share = usual_columns(selection.masks[step])
    return in_words([selection.names[column] for column in columns]), share


def masks_basis(selection: MaskSelection) -> str:
    steps, target = selection.steps, selection.subject.target
    sampled, total = len(steps.fair_rows), len(selection.subject.problem.y)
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


def output_name(target: Target, output: int) -> str:
    """To follow "the"."""
    return f"{'probability of' if target.classes else 'predicted'} {target.outcome(output)}"


def prediction_text(target: Target, outputs: np.ndarray, width: int = 16) -> str:
    """The value, the probability of the class sought or, of many classes, the likeliest."""
    if len(outputs) <= 2:
        return target.format(outputs[target.sought])
    label = shorten(target.labels[outputs.argmax()], width)
    return f"{percent(outputs.max())} {'class ' * label[:1].isdigit()}{label}"


def threshold_note(target: Target) -> str:
    if target.threshold is None:
        return ""
    name = in_words([target.labels[target.sought]])
    return f"By this run's threshold, {name} is predicted for {target.threshold.rule(name)}."


def score_text(subject: Subject, score: float) -> str:
    """`AUC 0.853`, of the test rows."""
    metric = subject.target.metric_for(subject.problem.y[subject.problem.split.test])
    return f"{in_sentence(metric)} {metric.format(score)}"


def scores_so_far(selection: MaskSelection) -> list[str]:
    """For each step. Empty text where a run has stored none."""
    scores = [score_text(selection.subject, score) for score in selection.stored.scores]
    return scores or [""] * len(selection.masks)


def step_sentences(selection: MaskSelection) -> list[str]:
    steps, count = selection.steps, len(selection.masks)
    tell = _opening if steps.is_stepwise else _attending
    told = [tell(selection, step) for step in range(count)]
    if steps.ends_with_ensemble and count > 1:
        told[-1] = _ensemble(selection)
    return [
        f"Step {step} {does}."
        + f" {'So far' if step < count else 'In the end'}: {score}." * bool(score)
        for step, (does, score) in enumerate(zip(told, scores_so_far(selection), strict=True), 1)
    ]


def _attending(selection: MaskSelection, step: int) -> str:
    shares = with_shares(selection.names, selection.masks[step].mean(axis=0))
    return f"attends most to {shares}, and has {selection.step_shares[step]:.0%} of the decision"


def _opening(selection: MaskSelection, step: int) -> str:
    columns, share = _opened(selection, step)
    if share == 1:
        return f"opens {columns} for {'all these rows' if selection.filters else 'every row'}"
    ways = defaultdict(list)
    for branch in (branch for branch in selection.stored.paths if len(branch.key) == step == 1):
        ways[frozenset(branch.columns)].append(branch)
    if len(ways) > 1 and not (selection.filters or selection.segment):
        told = [
            f"Where {', or '.join(branch.rule for branch in alike)} "
            f"({percent(sum(branch.share for branch in alike))} of rows), it "
            f"{min(branch.verb for branch in alike)} "
            + in_words([selection.names[column] for column in alike[0].columns])
            for alike in ways.values()
        ]
        first = _opened(selection, 0)[0]
        told = [t if " is not " in t else t.replace(f", or {first} is ", " or ") for t in told]
        return ". ".join([f"chooses by {first}", *told])
    opened = (selection.masks[step] > 0).mean(axis=0)
    count, top = round(opened.sum()), np.argsort(-opened, kind="stable")[:3]
    often = [f"{in_words([selection.names[i]])} ({percent(opened[i])})" for i in top if opened[i]]
    often[0] = often[0].replace("%)", "% of rows)")
    return f"opens {counted(count, 'more column')}, most often {listed(often)}"


def _ensemble(selection: MaskSelection) -> str:
    target = selection.subject.target
    before, after = selection.steps.predictions[-2:, selection.rows]
    # What one class loses, others gain: count it once.
    move = float(np.abs(after - before).sum(axis=1).mean()) / min(target.width, 2)
    moved = f"by {target.change_text(move)} on average"
    if target.classes:
        changed = (target.predicted(before) != target.predicted(after)).mean()
        moved += f", and changes the class of {percent(changed) if changed else 'none'} of the rows"
    return (
        "is the ensemble: several networks that read the whole row. "
        f"It still moves the prediction {moved}"
    )


def limit_cost(subject: Subject) -> str:
    """What `max_columns` costs in score, or would. Empty until the steps can tell."""
    if not subject.run.job(collect_masks).status.done:
        return ""
    stored = subject.run.job(collect_masks).result
    counts, scores = stored.steps.open_counts, [score_text(subject, s) for s in stored.scores]
    if stored.unlimited_score is not None:
        return (
            f"This model reads at most {counted(counts[-1], 'cell')} of a row. It has {scores[-1]} "
            f"on the test rows, against {score_text(subject, stored.unlimited_score)} with all."
        )
    step = int(np.searchsorted(counts[:-1], _FEW_COLUMNS, side="right")) - 1
    if not stored.steps.is_stepwise or counts[-1] <= _FEW_COLUMNS or step < 0:
        return ""
    return (
        f"Reading only {counted(counts[step], 'cell')} of a row gives {scores[step]} on the test "
        f"rows, against {scores[-1]} with all {counts[-1]}."
    )


def paths_answer(selection: MaskSelection) -> str:
    paths, target = selection.stored.paths, selection.subject.target
    opened = [_opened(selection, step) for step in range(len(selection.masks))]
    shared = next((step for step, (_, share) in enumerate(opened) if share < 1), None)
    if shared is None or shared >= STEPS_DRAWN:
        chosen = opened[: max(len(opened) - selection.steps.ends_with_ensemble, 1)]
        told = "; then ".join(columns for columns, _ in chosen[:STEPS_DRAWN])
        if selection.steps.ends_with_ensemble and len(chosen) < min(len(opened), STEPS_DRAWN):
            told += "; then all the rest"
        so_far = f" as far as step {shared}" * bool(shared)
        return f"All rows take one path{so_far}, whatever their values: {told}."
    step = len(paths[-1].key)
    ends = [branch for branch in paths if len(branch.key) == step]
    if len(ends) == 1:
        return "Rows open different columns, but no short rule says which."
    is_many = target.width > 2
    ends.sort(key=lambda branch: branch.before.max() if is_many else branch.before[target.sought])
    highest, lowest = (
        f"on path {end.key}, at {prediction_text(target, end.before, 40)}: "
        + ", then ".join(each.rule for each in paths if end.key.startswith(each.key) and each.rule)
        for end in (ends[-1], ends[0])
    )
    what = "likeliest class's probability" if is_many else output_name(target, target.sought)
    return f"After step {step}, the {what} is highest {highest}. It is lowest {lowest}."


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
    own, random, _ = (target.change_text(row.mean()) for row in result.changes[:, result.judged])
    against = "against" if result.beats_random else "which is not clearly more than the"
    return (
        f"Replacing the {columns} that TabNet puts first for a row moves its prediction by {own} "
        f"on average, {against} {random} for a random choice."
    )
