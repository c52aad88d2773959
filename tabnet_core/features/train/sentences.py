"""Whether the model learned, and how far to trust what it says."""

from tabnet_core.display.labels import duration
from tabnet_core.features.train.honesty import ProbabilityCheck, RangeCheck
from tabnet_core.features.train.results import TrainingSummary
from tabnet_core.features.train.stages import pretrain, train, training_summary
from tabnet_core.measures.intervals import COVERAGE
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, in_words

DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "Apple GPU"}


def training_headline(summary: TrainingSummary, spec: RunSpec) -> str:
    check, metric = summary.check, METRICS[summary.check.metric]
    guess = "the average" if spec.task == "regression" else "the same class"
    scores = (
        f"{in_sentence(metric)} {metric.format(check.score)} on "
        f"{counted(summary.rows['test'], 'test row')}, against {metric.format(check.baseline)} "
        f"for always guessing {guess}"
    )
    if check.beats_baseline:
        return f"TabNet learned to predict {spec.target}: {scores}."
    return f"TabNet did not clearly beat the baseline on {spec.target}: {scores}."


def in_sentence(metric: Metric) -> str:
    """Its label in the middle of a sentence: "log loss", but "AUC"."""
    return metric.label if metric.label.isupper() else metric.label.lower()


def device_name(device: str) -> str:
    return DEVICES.get(device.partition(":")[0], device)


def training_basis(summary: TrainingSummary) -> str:
    return (
        f"It learned from {counted(summary.rows['train'], 'row')} in "
        f"{duration(summary.fit_seconds)} on the {device_name(summary.device)}, and used "
        f"{summary.rows['valid']:,} more to decide when to stop. The test rows played no part."
    )


def training_warnings(run: Run) -> list[str]:
    found = [*run.job(pretrain).status.warnings, *run.job(train).status.warnings]
    if not training_summary(run).check.beats_baseline:
        advice = "Check the target and the columns on the Data page, or add rows."
        found.insert(0, f"The masks and rankings of such a model mean little. {advice}")
    return list(dict.fromkeys(found))


def screening_note(summary: TrainingSummary, spec: RunSpec) -> str:
    if not (dropped := summary.screened_out):
        return ""
    return (
        f"To cope with {len(spec.columns):,} columns, a screening on the training rows set "
        f"{len(dropped):,} aside before TabNet trained: {in_words(dropped)}. What is set aside "
        "gets no attention, so TabNet's ranking partly reflects the screening."
    )


def closing_note(summary: TrainingSummary, spec: RunSpec) -> str:
    if not (closed := summary.closed):
        return ""
    it, its = ("it", "Its mask is") if len(closed) == 1 else ("them", "Their masks are")
    return (
        f"TabNet closed {len(closed):,} of {counted(len(spec.columns), 'column')}, as held-out "
        f"rows were predicted as well without {it}: {in_words(closed)}. {its} exactly zero. "
        "A closed column need not be useless: a twin may stand in for it."
    )


def _ranges_sentence(check: RangeCheck) -> str:
    rows, top = counted(check.rows, "test row"), check.bands.iloc[-1]
    held = f"the truth lies in the {COVERAGE:.0%} range for {check.held:.0%} of {rows}"
    if len(check.bands) > 1:
        held += f", and for {top['held']:.0%} of the {top['rows']:,.0f} predicted highest"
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
        f"on {counted(check.rows, 'test row')}, what TabNet says is "
        f"{100 * check.gap:.1f} points from what happens, on average"
    )
    sentence = {
        "holds": f"The probabilities can be taken at their word: {on_average}.",
        "unclear": f"There are too few test rows to vouch for the probabilities: {on_average}.",
        "off": f"The probabilities cannot be taken at their word: where TabNet says "
        f"{worst['said']:.0%}, it comes true for {worst['seen']:.0%} of "
        f"{counted(int(worst['rows']), 'test row')}.",
    }[check.verdict]
    if spec.balance_classes:
        return f"{sentence} Balancing the classes raises the probabilities of rare ones."
    if check.is_corrected:
        return f"{sentence} They were corrected on held-out training rows."
    return sentence


def honesty_sentence(summary: TrainingSummary, spec: RunSpec) -> str:
    if summary.probabilities:
        return _probabilities_sentence(summary.probabilities, spec)
    if summary.ranges:
        return _ranges_sentence(summary.ranges)
    if spec.task == "regression":
        return (
            "This model has no ranges: it is from an earlier version, or had too few rows. "
            "Train it as a new run, on 100 rows or more."
        )
    return (
        "An earlier version trained this model, and did not check its probabilities. "
        "Train it as a new run for a verdict."
    )
