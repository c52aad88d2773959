"""The page's answer, and one weak segment at a time."""

import streamlit as st

from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import link_to, load_table
from tabnet_core.display.page.elements import headline, is_narrow, safe, show_answer, show_chart
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.errors import sentences
from tabnet_core.features.errors.charts import segments_chart
from tabnet_core.features.errors.results import segment_rows
from tabnet_core.features.errors.stages import Errors
from tabnet_core.features.masks import collect_masks, segment_address, segment_attention
from tabnet_core.runs.run import Run


def show_overview(run: Run, result: Errors) -> None:
    headline(sentences.errors_headline(result), sentences.basis(run, result))
    if result.segments:
        show_chart(
            segments_chart(result, narrow=is_narrow()),
            key="segments",
            alt="The error of each weak segment and of all test rows, with intervals.",
        )


def show_segment(run: Run, result: Errors) -> None:
    ranks = range(1, len(result.segments) + 1)
    rank = st.selectbox(
        "Segment",
        ranks,
        format_func=lambda rank: f"{rank}. {result.segments[rank - 1].rule}",
        **kept("segment", ranks),
    )
    segment, table = result.segments[rank - 1], load_table(run)
    st.markdown(safe(sentences.segment_sentence(result, segment)))
    with st.container(horizontal=True, vertical_alignment="center"):
        address, icon = segment_address(segment.conditions), ":material/grid_view:"
        link_to("masks", "Open in Masks, beside the other rows", icon=icon, **address)
        st.download_button(
            "Download its test rows",
            lambda: csv_bytes(segment_rows(result, segment, table)),
            f"segment-{rank}.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
            type="tertiary",
        )
    if wait_for(run.job(collect_masks)) and (
        attention := segment_attention(run, table, segment.conditions, narrow=is_narrow())
    ):
        figure, sentence = attention
        show_answer(sentence)
        show_chart(figure, key="attention", alt="Attention in the segment and in the other rows.")
