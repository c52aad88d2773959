"""A view is one answer, declared once.

A page adds widgets to it. The report, `run.plot`, `run.answers` and the downloads derive from it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.trust import Trust, read_trust
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run
from tabnet_core.runs.sharing import without_cells
from tabnet_core.runs.stage import Stage


class Subject(Workspace):
    """The run that a view is about, and who is looking."""

    def __init__(self, run: Run, include_rows: bool = True, narrow: bool = False) -> None:
        super().__init__(run if include_rows else run.shared())
        self.include_rows = include_rows  # False: no single row's cell may show
        self.narrow = narrow  # on a phone

    @property
    def trust(self) -> Trust | None:
        return read_trust(self.run)

    @property
    def warning(self) -> str:
        """Why no finding is stated, or nothing."""
        return "" if self.trust is None or self.trust.is_useful else self.trust.warning

    def recall(self, question: tuple, find: Callable[[], "Answer"]) -> "Answer":
        """The dashboard keeps answers from one redraw to the next."""
        return find()

    def discreet(self, message: str) -> str:
        """A message without the cells and lines that it quotes. Column names and classes stay."""
        if self.include_rows:
            return message
        left_out = self.run.spec.reading.get("ignored", ())
        return without_cells(message, [*self.table.columns, *left_out, *self.problem.classes])


@dataclass(frozen=True)
class Answer:
    """All text is plain. Figures and tables are functions, since most readers want only some."""

    sentence: str = ""
    figure: Callable[[], go.Figure] | None = None
    table: Callable[[], pd.DataFrame] | None = None  # to be read; a named index is shown
    download: Callable[[], pd.DataFrame] | None = None  # in full and unrounded, without its index
    basis: str = ""  # what the sentence rests on, in small print under it
    points: Sequence[str] = ()  # a list under the sentence
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()  # small print under the figure
    title: str = ""  # in place of the view's


class DoesNotApply(TabNetLensError):
    """Raised by a view that has nothing to say on this run, with why. The report passes it over."""


@dataclass(frozen=True, order=True)
class Chapter:
    """A part of the report. It opens with the sentence of its first view."""

    position: int
    title: str


@dataclass(frozen=True, eq=False)
class View:
    """An answer's function, and where it is shown. Declare one with `view`."""

    function: Callable[..., Answer]  # of the subject, and options that all have defaults
    title: str
    plot: str = ""  # the name of its figure under `run.plot`
    answer: str = ""  # the key of its sentence in `run.answers`
    after: tuple[Stage, ...] = ()  # the stages that it needs
    improved_by: tuple[Stage, ...] = ()  # `run.plot` runs these too
    chapter: Chapter | None = None  # where the report shows it, once for each set of options
    each: Callable[[Subject], Iterable[Mapping[str, Any]]] = lambda subject: [{}]
    is_finding: bool = True  # it rests on the model, so it says nothing when that is of no use
    shows_rows: bool = False  # it shows single rows, so a report without rows leaves it out
    is_half: bool = False  # it shares a line of the report with its neighbour

    def __call__(self, subject: Subject, *arguments: Any, **options: Any) -> Answer:
        def find() -> Answer:
            found = self.function(subject, *arguments, **options)
            found = replace(found, title=found.title or self.title)
            return replace(found, sentence="", points=()) if self.is_withheld(subject) else found

        return subject.recall((id(self), *options, *arguments, *options.values()), find)

    def is_withheld(self, subject: Subject) -> bool:
        return self.is_finding and bool(subject.warning)

    def is_ready(self, run: Run) -> bool:
        return all(run.job(stage).status.done for stage in self.after)


def view(title: str, **fields: Any) -> Callable[[Callable[..., Answer]], View]:
    """A decorator that makes a `View`, with these fields."""
    return lambda function: View(function, title, **fields)


@dataclass(frozen=True, kw_only=True)
class Feature:
    """What a folder of `features` offers to the dashboard, the report, the commands and Python."""

    page: str  # its file under pages/, and with hyphens its address
    title: str
    icon: str  # a Material symbol
    group: Literal["Start", "Understand", "Check", "Use"]
    position: int  # in the menu
    views: tuple[View, ...] = ()  # in the order of the report
    as_json: Callable[[Subject], dict[str, Any]] = lambda subject: {}  # further keys of `--json`

    @property
    def address(self) -> str:
        return self.page.replace("_", "-")


def position_of(what: str, value: object, known: list) -> int:
    """Where an option's `value` is among the `known` ones. `what` names it in the refusal."""
    if value not in known:
        remedy = f"Choose from {quote_some(known, 12)}" if any(known) else "Leave it out"
        raise TabNetLensError(f"There is no {what} {value!r} here. {remedy}.")
    return known.index(value)
