"""The views of Masks. A `member` counts from 0, as in `explain`; a `selection` is the page's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.masks import charts, sentences
from tabnet_core.features.masks.compute import (
    check_faithfulness,
    collect_masks,
    sample_steps,
)
from tabnet_core.features.masks.flow import flow_chart, path_boxes
from tabnet_core.features.masks.selection import SIMILARITY, MaskSelection, select_masks
from tabnet_core.measures.conditions import Condition, all_of, conditions_text, rows_meeting
from tabnet_core.words import counted

CHAPTER = Chapter(60, "Masks")


def _selected(subject: Subject, member: int | None) -> MaskSelection:
    selection = select_masks(subject)
    if member is None:
        return selection
    model = subject.model()
    member = position_of("member", member, list(range(model.settings.n_members)))
    own = sample_steps(model, subject.problem, subject.run.spec.seed, member)
    stored = replace(selection.stored, steps=own, paths=[], scores=[])
    return MaskSelection(subject, stored, own.fair_rows)


@view("Each step's mask", plot="masks", answer="masks", after=(collect_masks,), chapter=CHAPTER)
def masks(
    subject: Subject,
    order: str = SIMILARITY,
    member: int | None = None,
    *,
    selection: MaskSelection | None = None,
) -> Answer:
    """Heatmaps of each step, with the rows in the order of a column or of their paths."""
    chosen = _selected(subject, member) if selection is None else selection
    position_of("order", order, chosen.orders)
    doubt = subject.trust.doubt if subject.trust else ""
    basis = [sentences.masks_basis(chosen), sentences.limit_cost(subject), doubt]
    return Answer(
        sentences.masks_headline(chosen),
        figure=lambda: charts.mask_heatmaps(chosen, _titles(chosen), order),
        download=chosen.as_table,
        basis=" ".join(filter(None, basis)),
        points=sentences.step_sentences(chosen),
        notes=[
            "Each thin upright slice is one row, and blue marks the columns that the step "
            f"{'opens' if chosen.steps.is_stepwise else 'attends to'} for it.",
            sentences.drawn_note(chosen),
            "Scores are those of all the test rows." * bool(chosen.stored.scores),
            sentences.unused_note(subject),
        ],
    )


def _titles(selection: MaskSelection) -> list[str]:
    steps = selection.steps
    details = [f"{share:.0%} of the decision" for share in selection.step_shares]
    if steps.is_stepwise:
        details = [counted(count, "column") for count in np.diff([0, *steps.open_counts])]
        details[-1] = "the ensemble" if steps.ends_with_ensemble else details[-1]
    pairs = enumerate(zip(details, sentences.scores_so_far(selection), strict=True), 1)
    titles = [f"<b>Step {step}</b> · {detail}<br>{score}" for step, (detail, score) in pairs]
    return titles if steps.is_stepwise else [*titles, "<b>Aggregate</b> · all steps"]


@view("The commonest paths", plot="paths", answer="paths", after=(collect_masks,), chapter=CHAPTER)
def paths(subject: Subject) -> Answer:
    """Rows flowing through the first steps, with the values that send them each way."""
    selection, target = select_masks(subject), subject.target
    if not selection.stored.paths:
        raise DoesNotApply(
            "This model's steps share their attention among many columns, so they form no paths. "
            "Train with the default preset to see paths."
        )
    boxes = path_boxes(selection.stored.paths, selection.names, target)
    shown = "likeliest class" if target.width > 2 else sentences.output_name(target, target.sought)
    return Answer(
        sentences.paths_answer(selection),
        figure=lambda: flow_chart({f"The {shown}, step by step": boxes}, subject.narrow),
        notes=[
            "A box gives the values that lead to it, the mean prediction for its rows so far, and "
            "the columns that the step then opens. A path is as wide as its share of the rows."
        ],
    )


@view("Steps × columns", plot="mask_steps", after=(collect_masks,))
def steps(
    subject: Subject, member: int | None = None, *, selection: MaskSelection | None = None
) -> Answer:
    """How often each step opens each column or, where steps are no paths, their mean masks."""
    chosen = _selected(subject, member) if selection is None else selection
    rows = counted(len(chosen), "row")
    note = f'Mean masks over {rows}. "All" is the aggregate of the whole model.'
    if chosen.steps.is_stepwise:
        note = f"For what share of {rows} each step opens each column."
    never = "An empty cell is a column that the step never used."
    return Answer(figure=lambda: charts.steps_chart(chosen), notes=[note, never])


@view(
    "Are the masks faithful?",
    plot="faithfulness",
    answer="faithfulness",
    after=(check_faithfulness,),
    chapter=CHAPTER,
)
def faithfulness(subject: Subject) -> Answer:
    """How far predictions move as TabNet's first choices are replaced, beside random columns."""
    result, target = subject.run.job(check_faithfulness).result, subject.target
    doubtful = len(result.counts) > 1 and not result.beats_random and not subject.warning
    return Answer(
        sentences.faithfulness_answer(result, target),
        figure=lambda: charts.faithfulness_chart(result, target),
        cautions=["For what matters to a prediction, trust SHAP over these masks."] * doubtful,
        notes=[
            f"In each of {counted(result.changes.shape[2], 'test row')}, the chosen columns take "
            "their values from random training rows. Bars are 95% intervals."
        ],
    )


def segment_address(conditions: Sequence[Condition]) -> dict[str, str]:
    """The parameters that open Masks with these test rows beside the other test rows."""
    return {"segment": conditions_text(conditions), "section": "Two groups"}


def segment_basis(selection: MaskSelection) -> str:
    subject, segment = selection.subject, selection.segment
    test = subject.problem.source_rows[subject.problem.split.test]
    count, shown = int(rows_meeting(subject.table, segment)[test].sum()), selection.in_segment.sum()
    basis = f"The segment is where {all_of(segment)}: {count:,} of the {len(test):,} test rows."
    if selection.filters:
        return f"{basis} Both sides are limited to rows where {selection.filters}."
    return basis + f" Masks are stored for a random {shown:,} of them." * int(shown < count)
