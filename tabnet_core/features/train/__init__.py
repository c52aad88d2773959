"""Train: did the model learn?"""

from tabnet_core.display.feature import Feature, ReportPart
from tabnet_core.features.train import report
from tabnet_core.features.train.charts import training_headline
from tabnet_core.features.train.stages import pretraining_rows, train, training_summary

__all__ = ["pretraining_rows", "train", "training_headline", "training_summary"]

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
    answers=report.answers,
)
