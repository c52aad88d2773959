"""SAN's three importances, from one fitted network."""

from dataclasses import replace

from tabnet_core.features.rankings.method import Method, Ranking, screening_note
from tabnet_core.measures.thinning import sample_rows
from tabnet_core.models.fitted import Models

_HEATMAP_ROWS = 200
_MEAN, _CORRECT, _GLOBAL = range(3)


def _mean_attention(models: Models) -> Ranking:
    model, problem = models["san"], models.problem
    rows = sample_rows(problem.split.train, _HEATMAP_ROWS, models.seed)
    details = {"rows": rows, "attention": model.attention_of(problem.codes[rows]).astype("float32")}
    return replace(_read(models, _MEAN), details=details)


def _read(models: Models, kind: int) -> Ranking:
    model = models["san"]
    return Ranking(model.importances[kind], len(models.problem.split.train), screening_note(model))


SAN = Method(
    key="san",
    label="SAN attention",
    short_label="Mean",
    position=40,
    family="SAN",
    unit="share of attention",
    measures="How much attention a small self-attention network gives a column, on average.",
    blind_to="What the next layer makes of it. A nearly constant column can soak up attention.",
    rank=_mean_attention,
    model="san",
    is_leading=True,
)

SAN_CORRECT = replace(
    SAN,
    key="san_correct",
    label="SAN correct",
    short_label="Correct",
    position=50,
    measures="SAN's mean attention, with the rows that it predicts wrongly counted as zero.",
    blind_to="Columns that matter for the hard rows, which are the ones it leaves out.",
    rank=lambda models: _read(models, _CORRECT),
    is_leading=False,
    classification_only=True,
)

SAN_GLOBAL = replace(
    SAN,
    key="san_global",
    label="SAN global",
    short_label="Global",
    position=60,
    unit="softmax of the diagonal",
    measures="How strongly a column's own value draws SAN's attention to it, read off the weights.",
    blind_to="Columns that get attention at any value, or at low ones. It is the least reliable.",
    rank=lambda models: _read(models, _GLOBAL),
    is_leading=False,
    erratic=True,
)
