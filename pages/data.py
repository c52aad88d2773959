"""Data: was my table read correctly, and is anything wrong with it?"""

import streamlit as st

from tabnet_core.data.samples import SAMPLES
from tabnet_core.display.page.current import NothingToShow
from tabnet_core.display.page.elements import headline, show_chart, show_error
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.table.charts import table_headline, target_chart
from tabnet_core.features.table.page.columns import show_columns, show_preview
from tabnet_core.features.table.page.findings import show_findings
from tabnet_core.features.table.page.question import show_question
from tabnet_core.features.table.page.reading import describe_format, show_reading, show_sheets
from tabnet_core.features.table.page.source import show_source, show_standing
from tabnet_core.features.table.page.state import current_draft, load_review

# The uploader must keep its place on the page, whether or not a message comes above it.
with st.container():
    draft = current_draft()
with st.container():
    show_source(draft)
if draft is None:
    raise NothingToShow

try:
    review = load_review(draft)
except TabNetLensError as error:
    show_error(f"{draft.name} could not be read. {error}")
    show_reading(draft, None)
    raise NothingToShow from None

if sample := SAMPLES.get(draft.sample or ""):
    detail = f"{sample.description} Source: {sample.source}. Licence: {sample.licence}."
elif draft.is_stored_table:
    detail = "The table as it was analysed. To read the file in another way, upload it."
else:
    detail = describe_format(review.reading.format)
headline(table_headline(review, draft.name), detail)
show_standing(draft)
show_sheets(draft, review.reading.format)
show_question(draft, review)
for finding in review.found("error"):
    show_error(finding.text)

checks, target = st.columns([2, 1], gap="large")
with checks:
    st.subheader("Checks", anchor=False)
    show_findings(draft, review)
with target:
    st.subheader("The target", anchor=False)
    unit = review.reading.types[review.target].unit
    figure = target_chart(review.table[review.target], review.task, unit)
    show_chart(figure, key="target_chart", alt="How the target's values are distributed")

st.subheader("Columns", anchor=False)
show_columns(draft, review)
st.subheader("Preview", anchor=False)
if not draft.is_stored_table:
    show_reading(draft, review.reading)
show_preview(review)
