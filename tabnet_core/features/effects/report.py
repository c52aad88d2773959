"""Effects in the report and on the command line."""

from typing import Any

from tabnet_core.display.blocks import Block, Chart, Section, Text
from tabnet_core.display.subject import Subject
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.charts.column import effect_chart, pair_chart
from tabnet_core.features.effects.charts.gallery import gallery_chart
from tabnet_core.features.effects.results import (
    GALLERY_SIZE,
    effect_sentences,
    job_for,
    leading_views,
    same_curve,
    usual_label,
)
from tabnet_core.features.effects.stages import measure_effects
from tabnet_core.runs.context import Workspace

_DRAWN_IN_FULL, _PAIRS_DRAWN = 4, 2


def describe(subject: Subject) -> Section:
    """The same with and without rows: every point is a round value, or one that many rows share."""
    run, result = subject.run, subject.run.job(measure_effects).result
    views = list(leading_views(run).values())
    rivals = job_for(run, "xgboost", result.columns[0])
    blocks: list[Block] = [Text(f"{sentences.NO_CAUSE} {sentences.band_note(result)}", "caption")]
    for view in views[:_DRAWN_IN_FULL]:
        rival = same_curve(rivals.result, view.curve) if rivals.status.done else None
        blocks.append(Chart(effect_chart(view, rival=rival), view.curve.title))
        if view is not views[0]:
            blocks.append(Text(sentences.effect_sentence(view)))
        if rival:
            blocks.append(Text(sentences.agreement_sentence(view, rival), "caption"))
    if len(views) > _DRAWN_IN_FULL:
        blocks.append(Chart(gallery_chart(views[:GALLERY_SIZE]), "The strongest, on one scale"))
        rest = views[_DRAWN_IN_FULL:GALLERY_SIZE]
        blocks += [Text(sentences.effect_sentence(view), "caption") for view in rest]
    blocks.append(Text("Pairs that interact", "heading"))
    for pair in result.pairs:
        view = sentences.pair_view(pair, result.outputs, usual_label(run, result))
        if pair in result.pairs[:_PAIRS_DRAWN]:
            blocks.append(Chart(pair_chart(pair, view), pair.title))
        blocks.append(Text(sentences.pair_sentence(pair, view)))
    if not result.pairs:
        blocks.append(Text(sentences.NO_PAIRS))
    return Section(sentences.effect_sentence(views[0]), blocks)


def answers(workspace: Workspace) -> dict[str, str]:
    told = list(effect_sentences(workspace.run).values())
    return {"effects": told[0]} if told else {}


def as_json(workspace: Workspace) -> dict[str, Any]:
    job = workspace.run.job(measure_effects)
    if not job.status.done:
        return {}
    effects = {
        name: {
            "size": float(view.curve.sizes[view.output]),
            "sentence": sentences.effect_sentence(view),
        }
        for name, view in leading_views(workspace.run).items()
    }
    pairs = [
        {"columns": [pair.curves[0].title, pair.other], "size": pair.strength}
        for pair in job.result.pairs
    ]
    return {"effects": effects, "interactions": pairs}
