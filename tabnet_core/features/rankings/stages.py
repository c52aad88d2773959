"""The stages behind the Rankings page, and how to read what they have saved so far."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.method import Method, Ranking
from tabnet_core.features.rankings.registry import all_methods, find_methods, methods_on
from tabnet_core.features.rankings.repeats import DEFAULT_REPEATS, run_repeat
from tabnet_core.features.rankings.retraining import EVALUATORS, Proof, Retrainer
from tabnet_core.measures.baseline import BaselineCheck
from tabnet_core.models.fitted import Models
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

# Two stages, so that the other methods neither wait for TabNet nor fail with it.
FIRST_PASS = ("rankings", "tabnet_rankings")

Reader = Callable[[Job, str], Any]


def without_tabnet(context: Context) -> None:
    others = [method for method in all_methods().values() if method.model != "tabnet"]
    # Those without a model take a second or two, so the page fills at once.
    _first_pass(context, context.models, sorted(others, key=lambda m: m.model is not None))


def with_tabnet(context: Context) -> None:
    _first_pass(context, context.models, methods_on("tabnet"))


def other_san(context: Context, n_heads: int, width: int) -> None:
    """SAN with the user's heads and width. It is shown apart, and leaves the table as it is."""
    settings = {**context.models.settings["san"], "n_heads": n_heads, "width": width}
    models = Models(context.problem, seed=context.spec.seed, settings={"san": settings})
    _first_pass(context, models, methods_on("san"))


def _first_pass(context: Context, models: Models, methods: list[Method]) -> None:
    first = read_first_pass([context.job])
    first.skipped.clear()  # The cause of a failure may have passed.
    for index, method in enumerate(methods):
        if method.key in first.rankings:
            continue
        context.report(index / len(methods), method.label)
        first.add(method, models)
        if ranking := first.rankings.get(method.key):
            context.save(method.key, {"scores": ranking.scores, **ranking.details})
        about = {key: {"rows": r.rows, "note": r.note} for key, r in first.rankings.items()}
        context.save("index", {"rankings": about, "skipped": first.skipped, "checks": first.checks})


def repeats(context: Context) -> None:
    first = read_first_pass([context.run.job(stage) for stage in FIRST_PASS])
    first.require_a_ranking()
    methods, count = find_methods(first.rankings), DEFAULT_REPEATS

    def report(repeat: int, method: Method) -> None:
        fraction = (repeat + methods.index(method) / len(methods)) / count
        context.report(fraction, f"Repeat {repeat + 1} of {count}: {method.label}")

    done = context.job.read("repeats") if context.job.has("repeats") else None
    for repeat in range(0 if done is None else done["repeat"].nunique(), count):
        latest = run_repeat(context.models, methods, repeat, count, partial(report, repeat))
        done = pd.concat([done, latest], ignore_index=True)
        context.save("repeats", done)


def retraining(context: Context) -> None:
    findings = read_findings(context.run, context.problem)
    assert findings is not None  # The repeats, which this stage needs, require a ranking.
    curves = len(findings.all_ranks.columns) + 1
    proofs = read_proofs(context.job)

    def report(evaluator: str) -> None:
        done = sum(len(proof.curves) for proof in proofs.values())
        context.report(done / (len(EVALUATORS) * curves), EVALUATORS[evaluator])

    for evaluator in EVALUATORS:
        retrainer = Retrainer(findings, evaluator, context.spec.seed, partial(report, evaluator))
        for proof in retrainer.prove(proofs.get(evaluator)):
            proofs[evaluator] = proof
            context.save(evaluator, proof)


def read_first_pass(jobs: list[Job], read: Reader = Job.read) -> FirstPass:
    """What these jobs have finished, in the registry's order."""
    found, first = {}, FirstPass()
    for job in (job for job in jobs if job.has("index")):
        index = read(job, "index")
        for key, about in index["rankings"].items():
            details = dict(read(job, key))
            found[key] = Ranking(details.pop("scores"), **about, details=details)
        first.skipped |= index["skipped"]
        first.checks |= {name: BaselineCheck(**check) for name, check in index["checks"].items()}
    first.rankings = {key: found[key] for key in all_methods() if key in found}
    return first


def read_findings(run: Run, problem: Problem, read: Reader = Job.read) -> Findings | None:
    """All that the run's stages have found so far; None before the first ranking."""
    first = read_first_pass([run.job(stage) for stage in FIRST_PASS], read)
    if not first.rankings:
        return None
    job = run.job("repeats")
    repeated = read(job, "repeats") if job.has("repeats") else None
    return Findings(problem, first, repeated, DEFAULT_REPEATS)


def read_proofs(job: Job, read: Reader = Job.read) -> dict[str, Proof]:
    """By evaluator, from the "retraining" job. `smallest_k` is None in an unfinished one."""
    return {key: Proof(**read(job, key)) for key in EVALUATORS if job.has(key)}
