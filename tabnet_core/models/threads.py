"""How many threads the libraries that ignore OpenMP's setting may use."""

import os

import joblib


def thread_count() -> int:
    """`OMP_NUM_THREADS` where set, as torch and XGBoost read it; else one a physical core."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(setting)) if setting.isdigit() else joblib.cpu_count(only_physical_cores=True)
