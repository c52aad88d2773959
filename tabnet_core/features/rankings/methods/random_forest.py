"""A random forest's impurity importance."""

from tabnet_core.features.rankings.method import Method, Ranking
from tabnet_core.models.fitted import Models


def _rank(models: Models) -> Ranking:
    forest, rows = models["forest"], len(models.problem.split.train)
    note = f"Each tree drew {forest.rows_a_tree:,} of them." if forest.rows_a_tree < rows else ""
    return Ranking(forest.estimator.feature_importances_, rows, note)


RANDOM_FOREST = Method(
    key="random_forest",
    label="Random forest",
    short_label="Forest",
    position=90,
    family="Trees",
    unit="share of impurity cut",
    measures="How much a random forest's splits on a column sharpened its fit.",
    blind_to="Overfitting: a column of many distinct values scores well even when it is noise.",
    rank=_rank,
    model="forest",
    is_leading=True,
    favours_many_levels=True,
)
