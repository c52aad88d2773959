"""Train: did the model learn?"""

from tabnet_core.display.feature import Feature, Plot, ReportPart
from tabnet_core.features.train import report
from tabnet_core.features.train.charts import loss_curves, metric_curve
from tabnet_core.features.train.sentences import honesty_sentence, training_headline
from tabnet_core.features.train.stages import pretraining_rows, train, training_summary

__all__ = ["honesty_sentence", "pretraining_rows", "train", "training_headline", "training_summary"]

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
    plots={
        "train": Plot(
            lambda workspace: loss_curves(workspace.run.job(train).result.history), (train,)
        ),
        "validation_score": Plot(
            lambda workspace: metric_curve(workspace.run.job(train).result.history), (train,)
        ),
    },
    answers=report.answers,
)
