"""How good a run's model is, whether it is any use, and what to beware of.

Every page, the report, the command line and new predictions read these answers here.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabnet_core.data.intervals import COVERAGE
from tabnet_core.data.metrics import METRICS
from tabnet_core.measures.baseline import BaselineCheck, in_sentence
from tabnet_core.measures.calibration import ProbabilityCheck, RangeCheck
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.stage import STAGES
from tabnet_core.words import counted, in_words, percent


@dataclass(frozen=True, eq=False)
class Trust:
    spec: RunSpec
    check: BaselineCheck  # from the most folds that the run has
    calibration: RangeCheck | ProbabilityCheck | None = None  # on the test rows
    is_provisional: bool = False  # cross-validation is still to come
    training_warnings: tuple[str, ...] = ()

    @property
    def is_useful(self) -> bool:
        return self.check.beats_baseline

    @property
    def headline(self) -> str:
        target = self.spec.target
        if not self.is_useful:
            return self.warning
        if self.doubt:
            return f"{self.doubt} With that doubt, TabNet {self._claim()}."
        if self.is_provisional:
            rows = counted(self.check.rows, "test row")
            return f"A first look at {target}, on only {rows}: TabNet {self._claim()}."
        return f"TabNet learned to predict {target}: it {self._claim()}."

    @property
    def warning(self) -> str:
        """What is said in place of any finding. Empty for a useful model."""
        if self.is_useful:
            return ""
        check, metric = self.check, METRICS[self.check.metric]
        score = self._score()
        scores = f"{score}{',' * (',' in score)} on {counted(check.rows, 'held-out row')}, "
        if check.metric in ("r2", "d2"):
            scores += "where their own average gives 0"
        else:
            scores += f"against {metric.format(check.baseline)} for guessing"
        yet = " yet" if self.is_provisional else ""
        return (
            f"Do not rely on this model{yet}: it does not clearly predict {self.spec.target} "
            f"({scores})."
        )

    @property
    def doubt(self) -> str:
        """It goes with the score, wherever that is."""
        names = [name for name in self.spec.doubtful if name not in self.spec.exclude]
        if not names:
            return ""
        return (
            f"{in_words(names)} may give {self.spec.target} away, so new rows may score far worse."
        )

    @property
    def short(self) -> str:
        """For a list of runs."""
        remark = " (possible leak)" if self.doubt else "" if self.is_useful else " (unreliable)"
        return self._score() + remark

    @property
    def basis(self) -> str:
        check = self.check
        if self.is_provisional:
            return "So few rows say little. Cross-validation will replace this figure."
        parts = [f"Measured on {counted(check.rows, 'test row')}, kept out of training."]
        if check.folds > 1:
            parts = [
                f"Cross-validated: the mean of {check.folds} folds, in which {check.rows:,} rows "
                "were each predicted by a model that had not seen them."
            ]
        parts.append(weighting_note(self.spec))
        if self.spec.exposure:
            parts.append("Counts are mostly luck, so even a good model explains a small share.")
        return " ".join(filter(None, parts))

    @property
    def promises_ranges(self) -> bool:
        return isinstance(self.calibration, RangeCheck) and self.calibration.verdict != "narrow"

    def promises_range_for(self, predicted: np.ndarray) -> np.ndarray:
        """For each prediction: ranges may fail for the highest ones alone."""
        if isinstance(self.calibration, RangeCheck):
            return self.calibration.holds_for(predicted)
        return np.zeros(len(predicted), bool)

    @property
    def calibration_sentence(self) -> str:
        found = self.calibration
        if isinstance(found, RangeCheck):
            return _ranges_sentence(found)
        if found is not None:
            return _probabilities_sentence(found, self.spec)
        if self.spec.exposure:
            return "Predictions come without a range: the count of one row is mostly luck."
        if self.spec.task == "regression":
            return "This model has no ranges. Train it as a new run, on 100 rows or more."
        return "This run did not check its probabilities. Train it as a new run for a verdict."

    @property
    def grave_cautions(self) -> list[str]:
        """Worst first."""
        fails = self.calibration is not None and self.calibration.fails
        found = [self.warning, self.doubt, self.calibration_sentence if fails else ""]
        return [caution for caution in found if caution]

    @property
    def lesser_cautions(self) -> list[str]:
        return list(dict.fromkeys([*self.training_warnings, *self.spec.warnings]))

    def as_json(self) -> dict[str, Any]:
        check = self.check
        scores = {"score": check.score, "baseline": check.baseline}
        return {
            "metric": check.metric,
            **{name: value if math.isfinite(value) else None for name, value in scores.items()},
            "learned": self.is_useful,
            "rows": check.rows,
            "folds": check.folds,
            "cautions": self.grave_cautions,
        }

    def _score(self) -> str:
        check, metric = self.check, METRICS[self.check.metric]
        score = f"{in_sentence(metric)} {metric.format(check.score)}"
        if check.hangs_on_extremes and (check.skill > 0 or check.score > 0):
            return f"{score}, or {metric.format(check.skill)} with extreme values capped"
        return score

    def _claim(self) -> str:
        """What TabNet does, without relying on the name of a metric."""
        check = self.check
        if check.metric == "r2":
            if check.hangs_on_extremes or check.score <= 0:
                return (
                    f"explains {percent(check.skill)} of the variation once extreme "
                    f"values are capped (R² {METRICS['r2'].format(check.score)} with them)"
                )
            return f"explains {percent(check.score)} of the variation ({self._score()})"
        if check.metric == "d2":
            return (
                f"explains {percent(max(check.score, 0))} of the deviance in the rate per unit of "
                f"{self.spec.exposure} ({self._score()})"
            )
        if check.metric == "auc":
            return (
                f"tells apart two rows with different outcomes {percent(check.score)} of "
                f"the time ({self._score()}), against 50% for guessing"
            )
        return (
            f"is right for {percent(check.score)} of rows, against "
            f"{percent(check.baseline)} for guessing"
        )


def weighting_note(spec: RunSpec) -> str:
    return f"Rows are weighted by {in_words([spec.weight])}." if spec.weight else ""


def read_trust(run: Run) -> Trust | None:
    """None until the model is trained. It may change once, when cross-validation ends."""
    training: Job = run.job("tabnet")
    status = training.status
    if not status.done or (summary := training.result.summary) is None:
        return None
    comparison: Job = run.job("comparison")
    jobs = [comparison, *run.requested_jobs(STAGES["cross_validation"])]
    done = [job for job in jobs if job.status.done]
    checks = [replace(summary.check, rows=summary.rows["test"])]
    checks += [job.result.check for job in done if job.result.check]
    check = max(reversed(checks), key=lambda found: found.folds)
    return Trust(
        run.spec,
        check,
        summary.ranges or summary.probabilities,
        summary.awaits_folds and not done,
        (*run.job("pretrain").status.warnings, *status.warnings),
    )


def _ranges_sentence(check: RangeCheck) -> str:
    rows, top = counted(check.rows, "test row"), check.bands.iloc[-1]
    held = f"the truth lies in the {COVERAGE:.0%} range for {check.held:.0%} of {rows}"
    if check.verdict == "narrow at the top":
        held += f", but for {top['held']:.0%} of the {top['rows']:,.0f} predicted highest"
    return {
        "holds": f"The ranges hold: {held}.",
        "unclear": f"There are too few test rows to vouch for the ranges: {held}.",
        "narrow": f"The ranges are too narrow for new rows: {held}.",
        "narrow at the top": f"The ranges are too narrow for high predictions: {held}.",
        "wide": f"The ranges are wider than they need be: {held}.",
    }[check.verdict]


def _probabilities_sentence(check: ProbabilityCheck, spec: RunSpec) -> str:
    worst = check.worst
    on_average = (
        f"on {counted(check.rows, 'test row')}, predicted and actual rates are "
        f"{100 * check.gap:.1f} points apart on average"
    )
    sentence = {
        "holds": f"The probabilities can be taken at face value: {on_average}.",
        "unclear": f"There are too few test rows to vouch for the probabilities: {on_average}.",
        "off": f"The probabilities cannot be taken at face value: where TabNet says "
        f"{worst['said']:.0%}, it comes true for {worst['seen']:.0%} of "
        f"{counted(int(worst['rows']), 'test row')}.",
    }[check.verdict]
    if spec.balance_classes:
        return f"{sentence} Balancing the classes raises the probabilities of rare ones."
    return sentence
