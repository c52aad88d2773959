"""Summary: what do I tell my manager?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.summary.views import VIEWS

FEATURE = Feature(
    page="summary", title="Summary", icon="summarize", group="Understand", position=30, views=VIEWS
)
