"""Apply methods to a problem's models. One that fails says why, and the others go on."""

import logging
from dataclasses import dataclass, field

import numpy as np

from tabnet_core.errors import MEMORY_REMEDY, TabNetLensError, is_out_of_memory
from tabnet_core.features.rankings.method import Method, Ranking
from tabnet_core.measures.baseline import BaselineCheck, check_against_baseline
from tabnet_core.models.fitted import Models

_log = logging.getLogger(__name__)


@dataclass
class FirstPass:
    """What the methods give on the real columns and all training rows. It fills as they finish."""

    rankings: dict[str, Ranking] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # method: why it has no ranking
    checks: dict[str, BaselineCheck] = field(default_factory=dict)  # by model, on the test rows

    def add(self, method: Method, models: Models) -> None:
        outcome = apply_method(method, models)
        if isinstance(outcome, str):
            self.skipped[method.key] = outcome
            return
        self.rankings[method.key] = outcome
        if method.model and method.model not in self.checks:
            problem = models.problem
            outputs = models.outputs(method.model, problem.codes[problem.split.test])
            self.checks[method.model] = check_against_baseline(problem, outputs)

    def require_a_ranking(self) -> None:
        if not self.rankings:
            reasons = " ".join(f"{key}: {reason}" for key, reason in self.skipped.items())
            raise TabNetLensError(f"No method gave a ranking. {reasons}")


def apply_method(method: Method, models: Models) -> Ranking | str:
    """The method's ranking, or the reason why there is none."""
    if not method.applies_to(models.problem):
        return "It applies to classification only."
    try:
        ranking = method.rank(models)
    except TabNetLensError as error:
        return str(error)
    except Exception as error:
        if is_out_of_memory(error):
            return f"It ran out of memory. {MEMORY_REMEDY}"
        _log.info("Ranking method %s failed", method.key, exc_info=True)
        return f"It failed with {type(error).__name__}: {error}"
    if ranking.scores.shape != (len(models.problem.names),):
        return "It did not give one score for each column."
    return ranking if np.isfinite(ranking.scores).all() else "Some of its scores are not numbers."
