"""Decide: whom do I act on, and what does that gain?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.decide.compute import decide_on, id_columns, reasons_in_words, score_rows
from tabnet_core.features.decide.views import VIEWS, as_json, read_decision

__all__ = ["decide_on", "id_columns", "read_decision", "reasons_in_words", "score_rows"]

FEATURE = Feature(
    page="decide",
    title="Decide",
    icon="checklist",
    group="Use",
    position=100,
    views=VIEWS,
    as_json=as_json,
)
