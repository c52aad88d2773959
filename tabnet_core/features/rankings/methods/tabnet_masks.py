"""TabNet's aggregate mask, averaged over rows."""

from tabnet_core.features.rankings.method import Method, Ranking, screening_note
from tabnet_core.models.fitted import Models


def _rank(models: Models) -> Ranking:
    model = models["tabnet"]
    rows = len(models.problem.split.train)
    return Ranking(model.feature_importances, rows, screening_note(model))


TABNET = Method(
    key="tabnet",
    label="TabNet masks",
    short_label="Masks",
    position=10,
    family="TabNet",
    unit="share of attention",
    measures="How much of TabNet's attention a column gets, over all decision steps.",
    blind_to="Direction and size of effect. A column that only steers attention can score low.",
    rank=_rank,
    model="tabnet",
    is_leading=True,
)
