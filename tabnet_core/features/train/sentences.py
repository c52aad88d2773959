"""Whether the model learned, what it used, and how far to trust what it says."""

from tabnet_core.errors import quote_some
from tabnet_core.features.train.honesty import COVERAGE, ProbabilityCheck, RangeCheck
from tabnet_core.features.train.results import TrainingSummary
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.naming import split_in_words
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, in_words


def training_headline(summary: TrainingSummary, spec: RunSpec) -> str:
    check = summary.check
    metric = METRICS[check.metric]
    score = f"{in_sentence(metric)} {metric.format(check.score)}"
    scores = (
        f"{score} on {summary.rows['test']:,} test rows, "
        f"against {metric.format(check.baseline)} for {baseline_name(spec)}"
    )
    if check.beats_baseline:
        return f"TabNet learned to predict {spec.target}: {scores}."
    return f"TabNet did not clearly beat the baseline on {spec.target}: {scores}."


def in_sentence(metric: Metric) -> str:
    return metric.label if metric.label.isupper() else metric.label.lower()


def baseline_name(spec: RunSpec) -> str:
    if spec.task == "regression":
        return "always guessing the average"
    return "always guessing the same class"


def screening_note(summary: TrainingSummary, spec: RunSpec) -> str | None:
    dropped, total = len(summary.screened_out), len(spec.columns)
    if not dropped:
        return None
    return (
        f"To cope with {total:,} columns, a screening on the training rows set {dropped:,} aside "
        f"before TabNet trained: {quote_some(summary.screened_out)}. They get no attention, so "
        "TabNet's ranking partly reflects the screening."
    )


def what_it_used(run: Run) -> str:
    spec = run.spec
    inputs = {spec.target, *spec.columns}
    ignored = [name for name in spec.reading.get("types", ()) if name not in inputs]
    parts = [
        f"This run predicts {in_words([spec.target])} from {counted(len(spec.columns), 'column')} "
        f"of {spec.reading.get('file', 'a table')} ({counted(run.rows, 'row')}), "
        f"{split_in_words(spec)}, with the {spec.tabnet.get('preset', 'default')} preset and "
        f"seed {spec.seed}.",
        ignored and f"It ignores {in_words(ignored)}.",
        spec.exclude and f"No model sees {in_words(spec.exclude)}.",
        spec.balance_classes and "Every class weighs the same.",
    ]
    return " ".join(part for part in parts if isinstance(part, str))


def closing_note(summary: TrainingSummary, spec: RunSpec) -> str | None:
    if not (closed := summary.closed):
        return None
    it, its = ("it", "Its mask is") if len(closed) == 1 else ("them", "Their masks are")
    return (
        f"TabNet closed {len(closed):,} of {counted(len(spec.columns), 'column')}, as held-out "
        f"rows were predicted as well without {it}: {in_words(closed)}. {its} exactly zero. "
        "A closed column need not be useless: a twin may stand in for it."
    )


def _ranges_sentence(check: RangeCheck) -> str:
    held = (
        f"{check.held:.0%} of {counted(check.rows, 'test row')} lie in their {COVERAGE:.0%} range"
    )
    if len(check.bands) > 1:
        top = check.bands.iloc[-1]
        held += f", and {top['held']:.0%} of the {top['rows']:,.0f} with the highest predictions"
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
        f"{worst['said']:.0%}, {worst['seen']:.0%} of {counted(int(worst['rows']), 'test row')} "
        "turn out so.",
    }[check.verdict]
    if spec.balance_classes:
        return f"{sentence} Balancing the classes raises the probabilities of rare ones."
    if check.is_corrected:
        return f"{sentence} They were corrected on held-out training rows."
    return sentence


def honesty_sentence(summary: TrainingSummary, spec: RunSpec) -> str | None:
    if summary.probabilities:
        return _probabilities_sentence(summary.probabilities, spec)
    return _ranges_sentence(summary.ranges) if summary.ranges else None
