"""Effects in the report and on the command line."""

from typing import Any

from tabnet_core.display.blocks import Block, Chart, Section, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.charts.column import effect_chart, pair_chart
from tabnet_core.features.effects.charts.gallery import gallery_chart
from tabnet_core.features.effects.results import (
    GALLERY_SIZE,
    followed_class,
    job_for,
    leading_views,
)
from tabnet_core.features.effects.stages import measure_effects
from tabnet_core.features.effects.view import View
from tabnet_core.runs.context import Workspace
from tabnet_core.words import in_words

_DRAWN_IN_FULL, _PAIRS_DRAWN = 4, 2


def describe(subject: Subject) -> Section:
    """The same with and without rows: every point is a round value, or one that many rows share."""
    run, result = subject.run, subject.run.job(measure_effects).result
    first, *others = leading_views(run).values()
    views = [first, *(view for view in others if not view.is_flat)]
    rivals = job_for(run, "xgboost", result.columns[0])
    blocks: list[Block] = [Text(f"{sentences.NO_CAUSE} {sentences.band_note(result)}", "caption")]
    for view in views[:_DRAWN_IN_FULL]:
        column, part = view.curve.column, view.curve.part
        rival = rivals.result.of(column)[part].curve if rivals.status.done else None
        blocks.append(Chart(effect_chart(view, rival=rival), view.curve.title))
        if view is not first:
            blocks.append(Text(sentences.effect_sentence(view)))
        if rival:
            blocks.append(Text(sentences.agreement_sentence(view, rival), "caption"))
    if len(views) > _DRAWN_IN_FULL:
        blocks.append(Chart(gallery_chart(views[:GALLERY_SIZE]), "The strongest, on one scale"))
        rest = views[_DRAWN_IN_FULL:GALLERY_SIZE]
        blocks += [Text(sentences.effect_sentence(view), "caption") for view in rest]
    if flat := [view for view in others if view.is_flat]:
        what = first.subject if len({v.output for v in (first, *flat)}) == 1 else "the prediction"
        names = in_words([view.curve.column for view in flat], 10)
        blocks.append(Text(f"With {names}, {what} hardly moves."))
    blocks.append(Text("Pairs that interact", "heading"))
    for pair in result.pairs:
        view = View.of_pair(pair, result.outputs, followed_class(run))
        if pair in result.pairs[:_PAIRS_DRAWN]:
            blocks.append(Chart(pair_chart(pair, view), pair.title))
        blocks.append(Text(sentences.pair_sentence(pair, view)))
    if not result.pairs:
        blocks.append(Text(sentences.NO_PAIRS))
    return Section(sentences.effect_sentence(first), blocks)


def answers(workspace: Workspace) -> dict[str, str]:
    views = list(leading_views(workspace.run).values())
    return {"effects": sentences.effect_sentence(views[0])} if views else {}


def as_json(workspace: Workspace) -> dict[str, Any]:
    job = workspace.run.job(measure_effects)
    if not job.status.done:
        return {}
    effects = {
        name: {"size": float(v.curve.sizes[v.output]), "sentence": sentences.effect_sentence(v)}
        for name, v in leading_views(workspace.run).items()
    }
    pairs = [
        {"columns": [p.curves[0].title, p.other], "size": p.strength} for p in job.result.pairs
    ]
    return {"effects": effects, "interactions": pairs}
