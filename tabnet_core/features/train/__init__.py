"""Train: did the model learn?"""

from collections.abc import Callable

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.train import report
from tabnet_core.features.train.charts import loss_curves, metric_curve
from tabnet_core.features.train.sentences import honesty_sentence, in_sentence, training_headline
from tabnet_core.features.train.stages import pretraining_rows, train, training_summary
from tabnet_core.features.train.used import chosen_settings, tabnet_settings

__all__ = [
    "chosen_settings",
    "honesty_sentence",
    "in_sentence",
    "pretraining_rows",
    "tabnet_settings",
    "train",
    "training_headline",
    "training_summary",
]


def _of_history(chart: Callable) -> Plot:
    return Plot(lambda workspace: chart(workspace.run.job(train).result.history), (train,))


FEATURE = Feature(
    page="train",
    title="Train",
    icon="model_training",
    group="Start",
    position=20,
    report=(
        ReportPart("Model quality", 20, report.describe, after=(train,)),
        ReportPart("Settings", 200, report.describe_settings),
    ),
    plots={"train": _of_history(loss_curves), "validation_score": _of_history(metric_curve)},
    answers=report.answers,
)
