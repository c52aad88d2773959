"""The report: every feature's views on one page, with Plotly inside it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib.resources import files

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from tabnet_core import __version__
from tabnet_core.display.views import Answer, DoesNotApply, Subject, View
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import all_features
from tabnet_core.runs.run import Run

_MOST_ROWS = 200  # of a table
_DAMAGED = "The stored results of this part are damaged."


@dataclass(frozen=True)
class _Section:
    sentence: str
    answers: list[tuple[View, Answer, go.Figure | None, pd.DataFrame | None]] = field(
        default_factory=list
    )


def report_html(run: Run, *, include_rows: bool = False) -> str:
    """Of the results so far. Cells of single rows are left out, unless `include_rows`."""
    subject = Subject(run, include_rows)
    views = [view for feature in all_features() for view in feature.views]
    sections = {
        chapter.title: _section(subject, [view for view in views if view.chapter == chapter])
        for chapter in sorted({view.chapter for view in views if view.chapter})
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"as_data": _as_data, "discreet": subject.discreet}
    return environment.from_string(_asset("report.html")).render(
        run=run,
        created=datetime.fromtimestamp(run.created),
        version=__version__,
        include_rows=include_rows,
        most_rows=_MOST_ROWS,
        sections={title: section for title, section in sections.items() if section},
        style=_asset("report.css"),
        scripts=[get_plotlyjs(), _asset("report.js")],
    )


def _section(subject: Subject, views: list[View]) -> _Section | None:
    """None where the chapter does not apply to this run."""
    states = {subject.run.job(stage).status.state for stage in views[0].after}
    if "damaged" in states:
        return _Section(_DAMAGED)
    if states - {"done"}:
        state = "failed" if "failed" in states else "had not finished when the report was made"
        return _Section(f"This part of the analysis {state}.")
    found = []
    try:
        for view in views:
            is_hidden = view.is_withheld(subject) or (view.shows_rows and not subject.include_rows)
            if view.is_ready(subject.run) and not is_hidden:
                with suppress(DoesNotApply):
                    for answer in (view(subject, **options) for options in view.each(subject)):
                        figure = answer.figure() if answer.figure else None
                        found.append(
                            (view, answer, figure, answer.table() if answer.table else None)
                        )
    except TabNetLensError:
        return _Section(_DAMAGED)  # The error's own text names a folder on this machine.
    if views[0].after and views[0].is_withheld(subject):
        return _Section(subject.warning, found)
    return _Section(found[0][1].sentence, found) if found else None


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _as_data(figure: go.Figure) -> dict:
    """Without its template, which Streamlit fills with colours that only Streamlit can read."""
    stored = figure.to_dict()
    stored["layout"].pop("template", None)
    return json.loads(to_json_plotly(stored))
