"""What a report is made of. All text is plain: the template escapes it."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import pandas as pd
import plotly.graph_objects as go

_MOST_ROWS = 200


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "heading", "caption", "warning", "note"] = "plain"
    kind: ClassVar[str] = "text"


@dataclass(frozen=True)
class Chart:
    figure: go.Figure
    title: str
    is_narrow: bool = False  # two narrow blocks share a line
    kind: ClassVar[str] = "chart"


@dataclass(frozen=True)
class Table:
    """The index is shown, under its name."""

    frame: pd.DataFrame
    is_narrow: bool = False
    kind: ClassVar[str] = "table"

    @property
    def shown(self) -> pd.DataFrame:
        return self.frame.head(_MOST_ROWS)


@dataclass(frozen=True)
class Points:
    """A heading, a paragraph and a list that stay together."""

    title: str
    sentences: list[str]
    points: list[str]
    is_narrow: bool = False
    is_caution: bool = False
    kind: ClassVar[str] = "points"


Block = Text | Chart | Table | Points


@dataclass(frozen=True)
class Section:
    answer: str
    blocks: list[Block] = field(default_factory=list)


def facts(pairs: dict[str, object], left: str, right: str) -> Table:
    values = pd.Series({name: str(value) for name, value in pairs.items()}, name=right)
    return Table(values.rename_axis(left).to_frame(), is_narrow=True)
