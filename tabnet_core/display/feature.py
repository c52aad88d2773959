"""What a feature offers to the dashboard, the report, the command line and the notebook."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import plotly.graph_objects as go

from tabnet_core.display.blocks import Section
from tabnet_core.display.views import Subject, View
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.stage import Stage


@dataclass(frozen=True)
class ReportPart:
    title: str
    position: int  # in the report
    build: Callable[[Subject], Section]
    after: tuple[Stage, ...] = ()  # one of these must be done


@dataclass(frozen=True)
class Plot:
    """A chart under `run.plot`, drawn as `draw(workspace, **options)`."""

    draw: Callable[..., go.Figure]
    after: tuple[Stage, ...] = ()  # all of these must be done


@dataclass(frozen=True, kw_only=True)
class Feature:
    page: str  # its file under pages/, and with hyphens its address
    title: str
    icon: str  # a Material symbol
    group: Literal["Start", "Understand", "Check", "Use"]
    position: int  # in the menu
    views: tuple[View, ...] = ()  # in the order of the report
    report: tuple[ReportPart, ...] = ()
    plots: Mapping[str, Plot] = field(default_factory=dict)
    # From the results so far: the page's opening sentence by key, and further keys of `--json`.
    answers: Callable[[Workspace], dict[str, str]] = lambda workspace: {}
    as_json: Callable[[Subject], dict[str, Any]] = lambda workspace: {}

    @property
    def address(self) -> str:
        return self.page.replace("_", "-")
