"""The tables that come with the dashboard. The target is always the last column."""

from dataclasses import dataclass

import pandas as pd

from tabnet_core.bundle import BUNDLE
from tabnet_core.data import synthetic


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    description: str
    source: str
    licence: str
    file: str | None = None  # under sample_data/; generated when there is none

    def load(self) -> pd.DataFrame:
        if self.file is None:
            return synthetic.make_synthetic(self.key).table
        return pd.read_csv(BUNDLE / "sample_data" / self.file)


_WITH_SCIKIT_LEARN = "Distributed with scikit-learn (BSD 3-Clause)"

_REAL = (
    Sample(
        "penguins",
        "Palmer penguins",
        "Tell three species apart from the measurements of 344 penguins.",
        "Gorman, Williams and Fraser (2014), Palmer Station LTER",
        "CC0",
        "penguins.csv",
    ),
    Sample(
        "churn",
        "Customer churn",
        "Who will leave, and whom should we call? 7,043 customers of a telephone company.",
        "A sample table of IBM Watson Analytics",
        "Distributed with the R package modeldata (MIT)",
        "churn.csv.gz",
    ),
    Sample(
        "adult",
        "Adult",
        "Who earns over $50,000 a year? 32,561 census records with numbers, text and blanks.",
        "Becker and Kohavi (1996), UCI Machine Learning Repository",
        "CC BY 4.0",
        "adult.csv.gz",
    ),
    Sample(
        "breast_cancer",
        "Breast cancer",
        "Benign or malignant? 30 closely related measurements of 569 tumours.",
        "Wolberg, Street and Mangasarian (1995), UCI Machine Learning Repository",
        _WITH_SCIKIT_LEARN,
        "breast_cancer.csv",
    ),
    Sample(
        "diabetes",
        "Diabetes",
        "Predict a number: how far the disease progresses in a year, for 442 patients.",
        "Efron, Hastie, Johnstone and Tibshirani (2004)",
        _WITH_SCIKIT_LEARN,
        "diabetes.csv",
    ),
)
_GENERATED = tuple(
    Sample(
        name,
        name.capitalize(),
        f"10,000 generated rows with a known answer. {synthetic.describe_truth(name)}",
        "Generated as in the TabNet paper, Arik and Pfister (arXiv 1908.07442)",
        "MIT",
    )
    for name in synthetic.NAMES
)

SAMPLES = {sample.key: sample for sample in _REAL + _GENERATED}
