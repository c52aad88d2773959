"""Below the chart: every column at a glance, the pairs, and the figures."""

import numpy as np
import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import is_narrow, safe, show_answer, show_chart, show_tabs
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.charts.column import pair_chart
from tabnet_core.features.effects.charts.gallery import gallery_chart
from tabnet_core.features.effects.pairs import CANDIDATES
from tabnet_core.features.effects.results import (
    GALLERY_SIZE,
    effects_table,
    leading_views,
    view_frame,
)
from tabnet_core.features.effects.stages import measure_effects
from tabnet_core.features.effects.view import View
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run


def show_sections(run: Run, view: View | None, label: str | None) -> None:
    sections = {
        "All columns": lambda: _show_gallery(run, label),
        "Pairs that interact": lambda: _show_pairs(run, label),
    }
    if view:
        sections["Figures"] = lambda: _show_figures(run, view)
    show_tabs("section", sections)


def _show_gallery(run: Run, label: str | None) -> None:
    views = list(leading_views(run, label).values())
    drawn = views[: GALLERY_SIZE // 2 if is_narrow() else GALLERY_SIZE]
    unit = "points of probability" if drawn[0].outputs.classes else "the target's units"
    st.caption(f"The strongest columns on one scale, in {unit} from the average prediction.")
    chart = gallery_chart(drawn, 2 if is_narrow() else 4, narrow=is_narrow())
    show_chart(chart, key="gallery", alt="A small chart of each strong column's effect.")
    with st.expander("Every column in a sentence"):
        st.markdown("\n".join(f"- {safe(sentences.effect_sentence(view))}" for view in views))
    if len(views) < len(run.spec.columns):
        st.caption(
            f"Measured are the {len(views)} columns that TabNet attends to most. "
            "Choose any other above to measure it too."
        )


def _show_pairs(run: Run, label: str | None) -> None:
    if not wait_for(run.job(measure_effects), key="pairs"):
        return
    result = run.job(measure_effects).result
    if result.pairs:
        views = [View.of_pair(pair, result.outputs, label) for pair in result.pairs]
        ranks = range(1, len(views) + 1)
        left, right = st.columns([1, 2], gap="medium")
        rank = left.radio(
            "Pair, strongest first",
            ranks,
            format_func=lambda rank: safe(result.pairs[rank - 1].title),
            captions=[
                safe(f"typically ±{view.size_text(pair.strength)}")
                for pair, view in zip(result.pairs, views, strict=True)
            ],
            **kept("pair", ranks),
        )
        pair, view = result.pairs[rank - 1], views[rank - 1]
        with right:
            show_answer(sentences.pair_sentence(pair, view))
            chart = pair_chart(pair, view, narrow=is_narrow())
            show_chart(
                chart, key="pair_chart", alt="One column's effect in each band of the other."
            )
    else:
        st.markdown(sentences.NO_PAIRS)
    st.caption(
        "Two columns interact when the effect of one depends on the other. Each curve is measured "
        "from the average of its own rows, so without an interaction they run alike. Tried were "
        f"the pairs among the {CANDIDATES} columns whose effect differs most from row to row."
    )


def _show_figures(run: Run, view: View) -> None:
    frame = view_frame(view).set_index("rows")[["effect", "low", "high", "prediction"]] * view.scale
    span = max(view.scale * np.ptp(view.values), 1e-6)
    number = st.column_config.NumberColumn(format=f"%,.{max(0, 2 - int(np.log10(span)))}f")
    shown = frame.reset_index().set_axis(view.curve.labels).rename(columns=str.capitalize)
    st.dataframe(shown, column_config=dict.fromkeys(shown.columns[1:], number))
    unit = " All are in points of probability." if view.outputs.classes else ""
    st.caption(f"The prediction is the average plus the effect, whose band is low to high.{unit}")
    st.download_button(
        "Download every curve",
        lambda: csv_bytes(effects_table(Workspace(run))),
        "effects.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
