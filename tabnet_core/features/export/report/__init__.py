"""Putting the sections into one page, with Plotly inside it."""

import json
from contextlib import suppress
from datetime import datetime
from functools import partial
from importlib.resources import files

import plotly.graph_objects as go
from jinja2 import Environment, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from tabnet_core import __version__
from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.feature import ReportPart
from tabnet_core.display.views import DoesNotApply, Subject, View
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import all_features
from tabnet_core.runs.run import Run

_DAMAGED = Section("The stored results of this part are damaged.")


def report_html(run: Run, *, include_rows: bool = False) -> str:
    """Of the results so far. Cells of single rows are left out, unless `include_rows`."""
    subject = Subject(run, include_rows)
    parts = [part for feature in all_features() for part in feature.report]
    views = [view for feature in all_features() for view in feature.views]
    for chapter in {view.chapter for view in views if view.chapter}:
        own = [view for view in views if view.chapter == chapter]
        parts.append(ReportPart(chapter.title, chapter.position, partial(_of, own), own[0].after))
    parts.sort(key=lambda part: part.position)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["figure"] = _as_data
    return environment.from_string(_asset("report.html")).render(
        run=run,
        created=datetime.fromtimestamp(run.created),
        version=__version__,
        include_rows=include_rows,
        sections={part.title: _section(subject, part) for part in parts},
        style=_asset("report.css"),
        scripts=[get_plotlyjs(), _asset("report.js")],
    )


def _section(subject: Subject, part: ReportPart) -> Section:
    states = {subject.run.job(stage).status.state for stage in part.after}
    if "damaged" in states:
        return _DAMAGED
    if states and "done" not in states:
        state = "failed" if "failed" in states else "had not finished when the report was made"
        return Section(f"This part of the analysis {state}.")
    try:
        return part.build(subject)
    except TabNetLensError:
        return _DAMAGED  # The error's own text names a folder on this machine.


def _of(views: list[View], subject: Subject) -> Section:
    found = []
    for view in views:
        is_hidden = view.is_withheld(subject) or (view.shows_rows and not subject.include_rows)
        if view.is_ready(subject.run) and not is_hidden:
            with suppress(DoesNotApply):
                found += [(view, view(subject, **options)) for options in view.each(subject)]
    if not found:
        return Section(subject.warning or "There is nothing to report here.")
    blocks: list[Block] = []
    for index, (view, answer) in enumerate(found):
        blocks += [Text(answer.title, "heading"), Text(answer.sentence)] if index else []
        blocks += [Text(answer.basis, "caption"), *map(Text, answer.points)]
        blocks += [Text(subject.discreet(caution), "warning") for caution in answer.cautions]
        blocks += [Chart(answer.figure(), "", view.is_half)] if answer.figure else []
        blocks += [Table(answer.table())] if answer.table else []
        blocks += [Text(subject.discreet(note), "caption") for note in answer.notes]
    return Section(found[0][1].sentence, blocks)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _as_data(figure: go.Figure) -> dict:
    """Without its template, which Streamlit fills with colours that only Streamlit can read."""
    stored = figure.to_dict()
    stored["layout"].pop("template", None)
    return json.loads(to_json_plotly(stored))
