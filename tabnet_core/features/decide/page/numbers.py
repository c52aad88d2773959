"""For a numeric target: the rows far outside their range."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import headline, safe, show_chart, show_warning
from tabnet_core.features.decide import charts, sentences
from tabnet_core.features.decide.page.listing import show_list
from tabnet_core.features.decide.scores import Scores
from tabnet_core.features.decide.unusual import Far, Side, Unusual
from tabnet_core.runs.run import Run

_SIDES: dict[Side, str] = {"outside": "Either side", "below": "Too low", "above": "Too high"}
_TIMES = (1, 1.5, 2, 3)


def show_numbers(run: Run, scores: Scores) -> None:
    top = st.container()
    with st.container(horizontal=True, gap="medium"):
        options, name = kept("side", _SIDES), _SIDES.__getitem__
        side = st.segmented_control("Look for", _SIDES, format_func=name, required=True, **options)
        times = st.segmented_control(
            "How far",
            _TIMES,
            format_func="{:g}×".format,
            required=True,
            help="Times the distance from the prediction to the edge of the row's range.",
            **kept("far", _TIMES, Far.times),
        )
    far = Far(side or Far.side, times)
    unusual = Unusual(scores, far)
    with top:
        headline(sentences.unusual_answer(unusual), sentences.unusual_evidence(unusual))
    dots, bins = st.columns([3, 2])
    with dots:
        show_chart(charts.unusual_chart(unusual), key="unusual", alt="Actual against predicted")
    with bins:
        show_chart(charts.distance_chart(unusual), key="distances", alt="Errors against ranges")
    st.caption(safe(sentences.range_sentence(unusual)))
    for caution in sentences.range_cautions(unusual):
        show_warning(caution)
    show_list(run, scores, far)
