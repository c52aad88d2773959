"""The table: its size, warnings, target and columns."""

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.fixes import Fix
from tabnet_core.data.summaries import ColumnSummary, format_share, summarise
from tabnet_core.data.units import column_unit, with_unit
from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.table.charts import target_chart
from tabnet_core.measures.cells import cell_text
from tabnet_core.runs.context import Workspace
from tabnet_core.words import counted

# A level with fewer rows, such as a name, points at single rows.
_FEWEST_ROWS_OF_A_LEVEL = 5
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 20, 50


def describe(subject: Subject) -> Section:
    spec, table = subject.run.spec, subject.table
    fixes = [Fix.from_json(fix).describe() for fix in spec.reading.get("fixes", [])]
    found = spec.reading.get("format", {})
    blocks: list[Block] = [
        Text(" · ".join(f"{label}: {value}" for label, value in found.items()), "caption"),
        *(Text(subject.discreet(warning), "warning") for warning in spec.warnings),
        *(Text(subject.discreet(fix), "note") for fix in fixes),
        Chart(plot_target(subject), f"The target, {spec.target}"),
        Text("Columns", "heading"),
        Table(_columns(subject)),
    ]
    if subject.include_rows:
        first = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype(object).map(cell_text)
        blocks += [Text("The first rows", "heading"), Table(first.rename_axis("Row"))]
    return Section(
        f"{spec.reading.get('file', spec.name)} has {counted(len(table), 'row')} and "
        f"{counted(table.shape[1], 'column')}; the models predict {spec.target} from "
        f"{len(spec.columns):,} of them.",
        blocks,
    )


def plot_target(workspace: Workspace) -> go.Figure:
    spec = workspace.run.spec
    unit = column_unit(spec.reading, spec.target)
    return target_chart(workspace.table[spec.target], spec.task, unit)


def _columns(subject: Subject) -> pd.DataFrame:
    spec = subject.run.spec
    ignored = {name: f"Ignored: {why}" for name, why in spec.reading.get("ignored", {}).items()}
    roles = ignored | dict.fromkeys(spec.columns, "Input") | {spec.target: "Target"}
    rows = {
        with_unit(spec.reading, name): {
            "Role": roles.get(name, "Ignored"),
            "Type": summary.kind,
            "Missing": format_share(summary.missing_share),
            "Distinct": f"{summary.distinct:,}",
            "Values": summary.description if _may_describe(subject, summary, roles) else "",
        }
        for name, summary in summarise(subject.table).items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Column")


def _may_describe(subject: Subject, summary: ColumnSummary, roles: dict[str, str]) -> bool:
    if subject.include_rows:
        return True
    counts = summary.histogram[:3] if summary.kind == "category" else [summary.filled]
    is_used = roles.get(summary.name) in ("Input", "Target")
    return is_used and min(counts, default=0) >= _FEWEST_ROWS_OF_A_LEVEL
