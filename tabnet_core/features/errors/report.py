"""Errors in the report and on the command line."""

import json
from typing import Any

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.errors import charts, sentences
from tabnet_core.features.errors.groups import ERROR
from tabnet_core.features.errors.results import (
    first_column,
    groups_text,
    segments_table,
    sought_class,
    split_by,
    weakest_segment,
)
from tabnet_core.features.errors.stages import Errors, find_errors
from tabnet_core.features.masks import collect_masks, segment_attention
from tabnet_core.measures.grid import FEWEST_ROWS
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace

_MOST_LEFT_OUT, _MOST_LEVELS, _DRIFTS_TOLD = 3, 12, 5


def describe(subject: Subject) -> Section:
    result = subject.run.job(find_errors).result
    blocks: list[Block] = [Text(sentences.basis(subject.run, result), "caption")]
    blocks += _segments(subject, result) + _groups(subject, result) + _over_time(result)
    return Section(sentences.errors_headline(result), blocks)


def _segments(subject: Subject, result: Errors) -> list[Block]:
    if not result.segments:
        return []
    blocks: list[Block] = [Chart(charts.segments_chart(result), "Weak segments")]
    for rank, segment in enumerate(result.segments, 1):
        blocks.append(Text(f"{rank}. {sentences.segment_sentence(result, segment)}", "caption"))
    run, conditions = subject.run, result.segments[0].conditions
    if run.job(collect_masks).status.done and (
        attention := segment_attention(run, subject.table, conditions)
    ):
        figure, sentence = attention
        blocks += [Chart(figure, "What the model looked at in segment 1"), Text(sentence)]
    return blocks


def _groups(subject: Subject, result: Errors) -> list[Block]:
    """By a column of the weakest segment, and by left-out columns that have few values."""
    run, table = subject.run, subject.table
    left_out = table.columns.difference([*run.spec.columns, run.spec.target], sort=False)
    few = [name for name in left_out if 1 < table[name].nunique() <= _MOST_LEVELS]
    sought, fewest = sought_class(run), 1 if subject.include_rows else FEWEST_ROWS
    blocks: list[Block] = []
    for column in (first_column(run), *few[:_MOST_LEFT_OUT]):
        split = split_by(run, table, column, sought)
        blocks += [
            Text(f"Figures by {column}", "heading"),
            Text(sentences.groups_sentence(result, split, ERROR, sought)),
            Table(groups_text(result, split, fewest)),
            Text(sentences.small_groups_note(split, ERROR), "caption"),
        ]
    return [*blocks, Text(sentences.figures_note(result, sought, run.choice(Threshold)), "caption")]


def _over_time(result: Errors) -> list[Block]:
    if (time := result.over_time) is None:
        return []
    return [
        Chart(charts.time_chart(result, time), "Error over time"),
        Text(sentences.time_sentence(result, time), "warning" if time.trend > 0 else "plain"),
        Text(sentences.drift_sentence(time)),
        *(Text(sentences.drift_detail(drift), "caption") for drift in time.drifts[:_DRIFTS_TOLD]),
    ]


def answers(workspace: Workspace) -> dict[str, str]:
    sentence = weakest_segment(workspace.run)
    return {"errors": sentence} if sentence else {}


def as_json(workspace: Workspace) -> dict[str, Any]:
    job = workspace.run.job(find_errors)
    if not job.status.done:
        return {}
    found = {"weak_segments": json.loads(segments_table(workspace).to_json(orient="records"))}
    if time := job.result.over_time:
        found["drift"] = {drift.column: drift.shift for drift in time.drifts}
    return found
