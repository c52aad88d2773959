"""The report's first page."""

import plotly.graph_objects as go

from tabnet_core.display.blocks import Block, Chart, Points, Section, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.summary.digest import NO_CAUSE, read_digest
from tabnet_core.features.summary.quality import quality_chart, read_quality
from tabnet_core.runs.context import Workspace


def describe(subject: Subject) -> Section:
    digest = read_digest(subject.run, subject.problem)
    blocks: list[Block] = []
    for topic, finding in digest.findings:
        is_narrow = not topic.is_wide
        lines = finding.lines or ["The run had no result for this when the report was made."]
        blocks.append(Points(topic.title, lines, finding.points, is_narrow))
        if finding.figure:
            blocks += [Chart(finding.figure, "", is_narrow), Text(finding.caption, "caption")]
    cautions = [*map(subject.discreet, digest.cautions), NO_CAUSE]
    return Section(digest.answer, [*blocks, Points("Cautions", [], cautions, is_caution=True)])


def plot_quality(workspace: Workspace) -> go.Figure:
    """TabNet's score beside XGBoost's and that of guessing."""
    return quality_chart(read_quality(workspace.run))
