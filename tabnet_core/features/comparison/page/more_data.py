"""Would more data help?"""

import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe
from tabnet_core.display.page.waiting import on_request
from tabnet_core.features.comparison.charts.effort import learning_curve_chart
from tabnet_core.features.comparison.learning_curve import (
    more_data_sentence,
    pretraining_sentence,
)
from tabnet_core.features.comparison.page.view import View, section
from tabnet_core.features.comparison.stages import trace_learning_curve


def show_more_data(view: View) -> None:
    section("Would more data help?")
    job, metric = view.run.job(trace_learning_curve), view.metric
    with st.container():
        if on_request(job, "Draw learning curves", partial=True):
            scores, gains = job.result.scores, job.result.gains[metric.key]
            sentence = more_data_sentence(scores, gains, metric.key)
            st.markdown(safe(f"{sentence} {pretraining_sentence(scores, metric.key)}"))
    if curve := job.result_so_far:
        figure = learning_curve_chart(curve.scores, metric)
        show_chart(figure, key="learning_curve", alt="Test score against labelled rows.")
    st.caption(
        "XGBoost, TabNet and pretrained TabNet are trained on fewer labelled rows and scored on "
        "the same test rows. Pretraining sees all training rows, without their labels. Small "
        "samples are drawn three times; bands run from the worst draw to the best."
    )
