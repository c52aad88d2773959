"""Deciding from Python and the command line."""

from collections.abc import Sequence
from numbers import Integral, Real

import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.decide.choosing import choose_threshold, usual_budget
from tabnet_core.features.decide.listing import list_table, pick_rows, scopes_of
from tabnet_core.features.decide.scores import Scores
from tabnet_core.features.decide.stages import score_rows
from tabnet_core.features.decide.unusual import Far
from tabnet_core.measures.threshold import Budget, Costs, Threshold
from tabnet_core.runs.context import Workspace


def decide_on(
    workspace: Workspace,
    *,
    budget: int | None = None,
    costs: Sequence[float] | None = None,
    sought: object = None,
) -> pd.DataFrame:
    """The list to act on, of a run whose rows are scored. A budget or costs store a threshold.

    Args:
        budget: how many of the table's rows without an outcome, or else of all, can be acted on.
        costs: of a false alarm, and of a miss.
        sought: the class to find; by default the stored one, or the rarest.
    """
    run = workspace.run
    scores = run.job(score_rows).result
    aim = None if budget is None and costs is None else _aim(scores, budget, costs)
    rule: Threshold | Far = Far()
    if scores.classes:
        stored = None if aim and sought is not None else run.choice(Threshold)
        usual = stored.sought if stored else scores.usual_sought
        code = usual if sought is None else position_of("class", level_key(sought), scores.classes)
        earlier = stored and (stored.budget or stored.costs)
        rule = choose_threshold(scores, code, aim or earlier or usual_budget(scores))
        if aim:
            run.choose(rule)
    elif aim or sought is not None:
        raise TabNetLensError(
            f"A budget, costs and a class are for classes, and {scores.target!r} is a number. "
            "Leave them out to list the rows far outside their range."
        )
    picked = pick_rows(scores, rule, scopes_of(scores)[0]).picked
    return list_table(workspace.table, run.spec, scores, rule, picked)


def _aim(scores: Scores, budget: object, costs: object) -> Budget | Costs:
    if costs is None and isinstance(budget, Integral):
        return Budget(int(budget), usual_budget(scores).out_of)
    match budget, costs:
        case None, (Real() as false_alarm, Real() as miss):
            return Costs(float(false_alarm), float(miss))
    raise TabNetLensError(
        f"budget={budget!r} and costs={costs!r} do not make a threshold. Give either a whole "
        "number of rows as the budget, or two costs: of a false alarm and of a miss."
    )
