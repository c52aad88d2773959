"""The stages behind the Rankings page, and how to read what they have saved so far."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.rankings.design import Design
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.method import Method
from tabnet_core.features.rankings.needed.result import Needs
from tabnet_core.features.rankings.needed.search import find_needs
from tabnet_core.features.rankings.registry import all_methods, methods_on
from tabnet_core.features.rankings.repeats import DEFAULT_REPEATS, run_repeats
from tabnet_core.features.rankings.retraining import EVALUATORS, Proof, Retrainer
from tabnet_core.features.rankings.signs import signs_of_dependence
from tabnet_core.features.train import train
from tabnet_core.models.fitted import Models
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage


@dataclass(frozen=True, eq=False)
class Repeats:
    repeats: pd.DataFrame  # the joined results of `run_repeat`


@dataclass(frozen=True)
class Proofs:
    by_evaluator: dict[str, Proof]  # `smallest_k` is None in an unfinished one


@dataclass(frozen=True)
class Together:
    """The user's choice of columns to test as one, by the group's name."""

    groups: dict[str, list[str]]


def _first_pass_of_format_1(files: dict[str, Any]) -> dict[str, Any]:
    index = files["index"]
    for key, ranking in index["rankings"].items():
        ranking |= {"scores": files[key].pop("scores"), "details": files[key]}
    return index


# Two stages, so that the other methods neither wait for TabNet nor fail with it.
@stage("rankings", "Rankings", place=40, from_format_1=_first_pass_of_format_1)
def rank_without_tabnet(context: Context) -> FirstPass:
    others = [method for method in all_methods().values() if method.model != "tabnet"]
    # Those without a model take a second or two, so the page fills at once.
    first = _first_pass(context, context.models, sorted(others, key=lambda m: m.model is not None))
    if caution := signs_of_dependence(context.problem):  # for the command line and the notebook
        warnings.warn(caution, TabNetLensWarning, stacklevel=1)
    return first


@stage(
    "tabnet_rankings",
    "TabNet's rankings",
    needs=(train,),
    place=50,
    from_format_1=_first_pass_of_format_1,
)
def rank_with_tabnet(context: Context) -> FirstPass:
    return _first_pass(context, context.models, methods_on("tabnet"))


FIRST_PASS = (rank_without_tabnet, rank_with_tabnet)


@stage("other_san", "SAN", from_format_1=_first_pass_of_format_1)
def other_san(context: Context, n_heads: int, width: int) -> FirstPass:
    """SAN with the user's heads and width. It is shown apart, and leaves the table as it is."""
    settings = {**context.models.settings["san"], "n_heads": n_heads, "width": width}
    models = Models(context.models.problem, seed=context.spec.seed, settings={"san": settings})
    return _first_pass(context, models, methods_on("san"))


def _first_pass(context: Context[FirstPass], models: Models, methods: list[Method]) -> FirstPass:
    first = context.saved() or FirstPass()
    first.skipped.clear()  # The cause of a failure may have passed.
    for index, method in enumerate(methods):
        if method.key not in first.rankings:
            context.report(index / len(methods), method.label)
            first.add(method, models)
            context.save(first)
    return first


@stage("needed", "Needed columns", needs=(rank_without_tabnet,), place=90, slow=True)
def find_needed(context: Context, together: dict[str, list[str]] | None = None) -> Needs:
    first = context.run.job(rank_without_tabnet).result
    first.require_a_ranking()
    return find_needs(
        context.models.problem,
        Design.of(context.problem),
        order=Findings(context.problem, first).order(),
        together=together or {},
        seed=context.spec.seed,
        progress=lambda fraction: context.report(fraction, "Dropping each column in turn"),
    )


def needed_job(run: Run) -> Job[Needs]:
    """The test under the groups that the user has named, if any."""
    groups = (run.choice(Together) or Together({})).groups
    return run.job(find_needed, together=groups) if groups else run.job(find_needed)


@stage("repeats", "Noise floor", needs=FIRST_PASS, place=100, slow=True)
def repeat_rankings(context: Context[Repeats]) -> Repeats:
    first = _read_first_pass(context.run)
    first.require_a_ranking()
    done = saved.repeats if (saved := context.saved()) else None
    left = range(0 if done is None else done["repeat"].nunique(), DEFAULT_REPEATS)
    design = Design.of(context.problem)
    for latest in run_repeats(context.models, design, list(first.rankings), left, context.report):
        done = pd.concat([done, latest], ignore_index=True)
        context.save(Repeats(done))
    return Repeats(done)


@stage(
    "retraining",
    "Proof by retraining",
    needs=(repeat_rankings,),
    place=110,
    slow=True,
    from_format_1=lambda files: {"by_evaluator": files},
)
def retrain(context: Context[Proofs]) -> Proofs:
    findings = read_findings(context.run, context.models.problem)
    assert findings is not None  # The repeats, which this stage needs, require a ranking.
    curves = len(findings.all_ranks.columns) + 1
    result = context.saved() or Proofs({})
    proofs = result.by_evaluator

    def report(evaluator: str, *_: object) -> None:
        done = sum(len(proof.curves) for proof in proofs.values())
        context.report(done / (len(EVALUATORS) * curves), EVALUATORS[evaluator])

    for evaluator in EVALUATORS:
        retrainer = Retrainer(findings, evaluator, context.spec.seed, partial(report, evaluator))
        for proof in retrainer.prove(proofs.get(evaluator)):
            proofs[evaluator] = proof
            context.save(result)
    return result


def _read_first_pass(run: Run) -> FirstPass:
    """What both stages have finished, in the registry's order."""
    first = FirstPass()
    for part in filter(None, (run.job(own).result_so_far for own in FIRST_PASS)):
        first.rankings |= part.rankings
        first.skipped |= part.skipped
        first.checks |= part.checks
    first.rankings = {key: first.rankings[key] for key in all_methods() if key in first.rankings}
    return first


def read_findings(run: Run, problem: Problem) -> Findings | None:
    """All that the run's stages have found so far; None before the first ranking."""
    first = _read_first_pass(run)
    if not first.rankings:
        return None
    repeated = run.job(repeat_rankings).result_so_far
    needs = needed_job(run).result_so_far or run.job(find_needed).result_so_far
    return Findings(problem, first, repeated.repeats if repeated else None, DEFAULT_REPEATS, needs)


def findings_of(workspace: Workspace) -> Findings:
    findings = read_findings(workspace.run, workspace.problem)
    if findings is None:
        raise TabNetLensError("This run has no ranking. Resume it, or see why Rankings failed.")
    return findings


def read_proofs(run: Run) -> dict[str, Proof]:
    return proofs.by_evaluator if (proofs := run.job(retrain).result_so_far) else {}
