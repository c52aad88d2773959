"""The run's findings so far, topic by topic. The page and the report's first page show them."""

from dataclasses import replace
from math import nan

from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import METRICS
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, view
from tabnet_core.features import comparison, decide, effects, errors, rankings
from tabnet_core.features.summary.charts import quality_chart, score_in_words
from tabnet_core.features.train import train, trust_in
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.words import in_words

CHAPTER = Chapter(0, "Summary")
NO_CAUSE = "All of this describes patterns in the table. None of it shows a cause."
_MOST_COLUMNS, _MOST_EFFECTS = 5, 3


@view("In one sentence", after=(train,), chapter=CHAPTER, is_finding=False)
def verdict(subject: Subject) -> Answer:
    trust = trust_in(subject)
    return Answer(trust.headline, basis=trust.basis)


def _board(subject: Subject) -> comparison.Scoreboard | None:
    """The comparison on the same rows as the headline, once there is one."""
    if subject.run.job(comparison.compare).result_so_far is None:
        return None
    boards, folds = comparison.scoreboards(subject.run).values(), trust_in(subject).check.folds
    return next((board for board in boards if board.folds == folds), None)


@view("How good it is", plot="summary", after=(train,), chapter=CHAPTER, is_finding=False)
def quality(subject: Subject) -> Answer:
    """TabNet's score beside XGBoost's and that of guessing."""
    trust, board = trust_in(subject), _board(subject)
    check, metric, lines = trust.check, METRICS[trust.check.metric], []
    scores = {
        "tabnet": Interval(check.score, nan, nan),
        "baseline": Interval(check.baseline, nan, nan),
    }
    if board is not None:
        text = subject.target.format
        better = board.beating_both(metric.key)[:1]
        scores = {
            n: board.scores[metric.key][n] for n in ("tabnet", "xgboost", *better, "baseline")
        }
        said = {name: score_in_words(metric, score.estimate) for name, score in scores.items()}
        if (misses := board.scores.get("mae")) and trust.is_useful and metric.key == "r2":
            ours, guess = (text(misses[name].estimate) for name in ("tabnet", "baseline"))
            lines.append(f"TabNet is off by {ours} on average, where guessing is off by {guess}.")
        place = ("is not clearly better or worse", "does worse", "does better")
        side, fails = board.gain(metric.key).side, board.only_tabnet_explains(metric.key)
        stands = "explains none of the variation" if fails else place[side]
        lines.append(
            f"XGBoost, the usual choice for tables, {stands}: "
            f"{in_sentence(metric)} {said['xgboost']} against TabNet's {said['tabnet']}."
        )
        lines += [f"{comparison.label_of(name)} beats both, with {said[name]}." for name in better]
    return Answer(" ".join(lines), lambda: quality_chart(scores, metric))


@view("What it goes by", after=rankings.FIRST_PASS, chapter=CHAPTER)
def columns(subject: Subject) -> Answer:
    if (verdicts := rankings.read_verdicts(subject)) is None:
        raise DoesNotApply("No column is ranked yet.")
    used = [name for name in verdicts.leading if verdicts[name].is_used]
    shown = effects.main_effects(subject, used, _MOST_EFFECTS)
    if not used:
        return replace(shown, sentence=verdicts.sentence)
    what = "columns that TabNet uses are" if len(used) > 1 else "column that TabNet uses is"
    sentence = f"most important {what} {in_words(used[:_MOST_COLUMNS])}."
    if not verdicts.is_tested:
        return replace(shown, sentence=f"So far, the {sentence}")
    return replace(shown, sentence=f"The {sentence}", basis=verdicts.sentence)


@view("Where it is weakest", after=(errors.find_errors,), chapter=CHAPTER, is_half=True)
def weakness(subject: Subject) -> Answer:
    return Answer(errors.segments(subject).sentence)


@view("What to act on", after=(decide.score_rows,), chapter=CHAPTER, is_half=True)
def action(subject: Subject) -> Answer:
    if (decision := decide.read_decision(subject)) is None:
        raise DoesNotApply("No rule is chosen yet. Decide turns a budget or costs into a list.")
    return Answer(decision.sentence, basis=decision.basis)


@view("Cautions", after=(train,), chapter=CHAPTER, is_finding=False)
def cautions(subject: Subject) -> Answer:
    """Worst first: whether the score means anything, then whether it lasts, then the rest."""
    trust, run = trust_in(subject), subject.run
    found = [*trust.grave_cautions, *errors.error_cautions(subject), *trust.lesser_cautions]
    if trust.is_useful:
        if board := _board(subject):
            found += comparison.cautions(board, trust.check.metric)
        if findings := rankings.read_findings(run, subject.problem):
            found += rankings.cautions(findings)
        if action.is_ready(run) and (decision := decide.read_decision(subject)):
            found += decision.cautions
    return Answer(points=list(dict.fromkeys(map(subject.discreet, [*found, NO_CAUSE]))))


VIEWS = (verdict, quality, columns, weakness, action, cautions)
