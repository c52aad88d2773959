"""What TabNet attended to, and whether that can be trusted."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.blocks import Block, Chart, Section, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.masks import sentences, verdicts
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.charts.heatmaps import mask_heatmaps
from tabnet_core.features.masks.charts.summaries import clusters_chart, members_chart, steps_chart
from tabnet_core.features.masks.stages import collect_masks, faithfulness_job, read_masks
from tabnet_core.features.masks.unseen import unseen_columns, unseen_note
from tabnet_core.features.masks.view import MaskView
from tabnet_core.runs.context import Workspace


def describe(subject: Subject) -> Section:
    view = read_masks(subject.run, subject.table)
    heatmaps, drawn = mask_heatmaps(view), sentences.drawn_note(view)
    blocks: list[Block] = [
        Text(sentences.masks_basis(view), "caption"),
        Chart(heatmaps if subject.include_rows else _anonymous(heatmaps), "Masks, row by row"),
        Text(f"Each upright slice is one row's attention. {drawn}", "caption"),
        Text(unseen_note(unseen_columns(subject.run)), "caption"),
        Chart(steps_chart(view), "Steps × columns"),
        Text(sentences.steps_answer(view)),
        *_clusters(subject, view),
    ]
    if view.members > 1:
        blocks.append(Chart(members_chart(view), "Members of the ensemble"))
        blocks.append(Text(sentences.members_answer(view)))
    return Section(sentences.masks_headline(view), blocks + _faithfulness(subject))


def _anonymous(heatmaps: go.Figure) -> go.Figure:
    """Keep the attention, and drop each slice's row number and the cells in its hover text."""
    for trace in heatmaps.data:
        trace.x = np.arange(len(trace.x)).astype(str)
        trace.text = trace.customdata = None
        trace.hovertemplate = "%{y}<br>Mask %{z:.1%}<extra></extra>" if trace.coloraxis else None
        trace.hoverinfo = None if trace.coloraxis else "skip"
    return heatmaps


def _clusters(subject: Subject, view: MaskView) -> list[Block]:
    if len(view.clusters.rules) == 1:
        return [Text(sentences.clusters_answer(view))]
    blocks: list[Block] = [
        Chart(clusters_chart(view), "Clusters of rows"),
        Text(sentences.clusters_answer(view)),
    ]
    for label in np.unique(view.clusters.labels):
        attends, rule, results = sentences.describe_cluster(view, label)
        told = [attends, rule, results] if subject.include_rows else [attends, results]
        blocks.append(Text(f"Cluster {label + 1}: {' '.join(told)}", "caption"))
    return blocks


def _faithfulness(subject: Subject) -> list[Block]:
    job = faithfulness_job(subject.run)
    if not job.status.done:
        return [Text("The check of the masks' faithfulness had not finished.", "note")]
    result, has_classes = job.result, bool(subject.problem.classes)
    if not result.has_choice:
        return [Text(verdicts.against_random(result))]
    return [
        Chart(faithfulness_chart(result, has_classes), "Are the masks faithful?"),
        Text(verdicts.against_random(result), "plain" if result.beats_random else "warning"),
        Text(verdicts.random_figures(result, has_classes), "caption"),
        Text(verdicts.against_controls(result), "plain" if result.has_controls else "note"),
        Text(verdicts.control_figures(result, has_classes), "caption"),
    ]


def answers(workspace: Workspace) -> dict[str, str]:
    run, told = workspace.run, {}
    if run.job(collect_masks).status.done:
        told["masks"] = sentences.masks_headline(read_masks(run, workspace.table))
    if (job := faithfulness_job(run)).status.done:
        told["faithfulness"] = verdicts.both(job.result)
    return told
