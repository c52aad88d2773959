"""The stages behind the Rankings page, and how to read what they have saved so far."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache, partial

import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.display.trust import read_trust
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.rankings.compute.association import associate
from tabnet_core.features.rankings.compute.findings import Findings, Verdicts
from tabnet_core.features.rankings.compute.needed import Needs, find_needs
from tabnet_core.features.rankings.compute.noise_floor import run_repeats
from tabnet_core.features.rankings.compute.retraining import EVALUATORS, Proof, retrain_on
from tabnet_core.features.rankings.compute.scores import FirstPass, own_rankings
from tabnet_core.features.rankings.methods import Method, all_methods, methods_on
from tabnet_core.features.train import train
from tabnet_core.models.registry import Models
from tabnet_core.runs.context import Context, Workspace
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.stage import Stage, stage

# They share the decoys that five would, and three wins of three are as rare as four of five.
_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Repeats:
    repeats: pd.DataFrame  # the joined results of `run_repeat`


@dataclass(frozen=True)
class Proofs:
    by_evaluator: dict[str, Proof]


@dataclass(frozen=True)
class Together:
    """The user's choice of columns to test as one, by the group's name."""

    groups: dict[str, list[str]]


# Two stages, so that the other methods neither wait for TabNet nor fail with it.
@stage("rankings", "Rankings", place=40)
def rank_without_tabnet(context: Context) -> FirstPass:
    others = [method for method in all_methods().values() if method.model != "tabnet"]
    # Those without a model take a second or two, so the page fills at once.
    first = _first_pass(context, context.models, sorted(others, key=lambda m: m.model is not None))
    context.report(1.0, "Each column on its own")
    first.associations = associate(context.models.problem, context.spec.seed)
    return first


@stage("tabnet_rankings", "TabNet's rankings", needs=(train,), place=50)
def rank_with_tabnet(context: Context) -> FirstPass:
    return _first_pass(context, context.models, methods_on("tabnet"))


FIRST_PASS = (rank_without_tabnet, rank_with_tabnet)


@stage("other_san", "SAN")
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
    report = partial(context.report, message="Dropping each column in turn")
    return find_needs(context.models, Findings(context.problem, first).order(), together, report)


def needed_job(run: Run) -> Job[Needs]:
    """The test under the groups that the user has named, if any."""
    groups = (run.choice(Together) or Together({})).groups
    return run.job(find_needed, together=groups) if groups else run.job(find_needed)


@stage("repeats", "Noise floor", needs=FIRST_PASS, place=100, slow=True)
def repeat_rankings(context: Context[Repeats]) -> Repeats:
    first = _read_first_pass(context.run)
    first.require_a_ranking()
    done = saved.repeats if (saved := context.saved()) else None

    def report(count: float) -> None:
        context.report(count / _REPEATS, f"Repeat {int(count) + 1} of {_REPEATS}")

    left = range(0 if done is None else done["repeat"].nunique(), _REPEATS)
    for new in run_repeats(context.models, list(first.rankings), left, report):
        done = pd.concat([done, new], ignore_index=True)
        context.save(Repeats(done))
    return Repeats(done)


VERDICT_STAGES: tuple[Stage, ...] = (*FIRST_PASS, find_needed, repeat_rankings)


@stage("retraining", "Retraining", needs=(repeat_rankings,), slow=True)
def retrain(context: Context[Proofs], own: dict[str, list[str]] | None = None) -> Proofs:
    """`own` holds the orders of the user's rankings. Curves that exist already are kept."""
    findings = read_findings(context.run, context.models.problem)
    assert findings is not None  # The repeats, which this stage needs, require a ranking.
    orders = {key: findings.order(key) for key in findings.ranks[0] if key not in findings.own}
    orders |= own or {}
    plain = context.run.job(retrain)
    result = context.saved() or (deepcopy(plain.result) if plain.status.done else Proofs({}))
    proofs, problem, seed = result.by_evaluator, context.models.problem, context.spec.seed

    def report(evaluator: str, *_: object) -> None:
        done = sum(len(proof.curves) for proof in proofs.values())
        context.report(done / (len(EVALUATORS) * (len(orders) + 1)), EVALUATORS[evaluator])

    for key in EVALUATORS:
        for proof in retrain_on(problem, orders, key, seed, proofs.get(key), partial(report, key)):
            proofs[key] = proof
            context.save(result)
    return result


def retraining_job(run: Run) -> Job[Proofs]:
    """With the user's own rankings, if any."""
    orders = {
        name: list((-own.filled(run.spec.columns)).sort_values(kind="stable").index)
        for name, own in own_rankings(run).items()
    }
    return run.job(retrain, own=orders) if orders else run.job(retrain)


def _read_first_pass(run: Run) -> FirstPass:
    """What both stages have finished, in the registry's order."""
    first = FirstPass()
    for part in filter(None, (run.job(own).result_so_far for own in FIRST_PASS)):
        for name, found in vars(part).items():
            getattr(first, name).update(found)
    first.rankings = {key: first.rankings[key] for key in all_methods() if key in first.rankings}
    return first


@dataclass(frozen=True)
class _State:
    """Equal for as long as a run's findings are."""

    stamp: str
    problem: Problem
    run: Run = field(compare=False)
    useful: dict[str, bool] = field(compare=False)


def read_findings(run: Run, problem: Problem) -> Findings | None:
    """All that the run's stages have found so far; None before the first ranking."""
    jobs: list[Job] = [*map(run.job, VERDICT_STAGES), needed_job(run)]
    statuses = [(job.key, job.status) for job in jobs]
    progress = [(key, status.requested, status.revision, status.state) for key, status in statuses]
    useful = {"tabnet": trust.is_useful} if (trust := read_trust(run)) else {}
    return _read(
        _State(repr([run.folder, progress, own_rankings(run), useful]), problem, run, useful)
    )


@lru_cache(maxsize=8)
def _read(state: _State) -> Findings | None:
    run, first = state.run, _read_first_pass(state.run)
    if not first.rankings:
        return None
    repeated = run.job(repeat_rankings).result_so_far
    needs = needed_job(run).result_so_far or run.job(find_needed).result_so_far
    if needs and not first.associations:  # No verdict may be given without them.
        first.associations = associate(state.problem.excluding(run.spec.exclude), run.spec.seed)
    repeats = repeated.repeats if repeated else None
    return Findings(state.problem, first, repeats, needs, own_rankings(run), state.useful)


def findings_of(workspace: Workspace) -> Findings:
    findings = read_findings(workspace.run, workspace.problem)
    if findings is None:
        raise TabNetLensError("This run has no ranking. Resume it, or see why Rankings failed.")
    return findings


def read_verdicts(workspace: Workspace) -> Verdicts | None:
    """None before the first ranking. `VERDICT_STAGES` complete them."""
    findings = read_findings(workspace.run, workspace.problem)
    return findings.verdicts if findings else None
