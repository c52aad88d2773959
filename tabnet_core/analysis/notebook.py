"""`analyse` and `load_run`: the dashboard's analysis from Python, in the same folder of runs."""

import os
import warnings
from collections.abc import Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from tabnet_core.analysis.request import Request
from tabnet_core.analysis.results import find_run, finish, refuse_failures, warnings_of
from tabnet_core.analysis.run import Analysis
from tabnet_core.data.reading.api import read_table
from tabnet_core.data.reading.options import ColumnType
from tabnet_core.data.target import Task
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.parallel import on_cluster
from tabnet_core.runs.archive import SUFFIX, read_run_file, unpack_run
from tabnet_core.runs.run import Run
from tabnet_core.runs.store import Store


def analyse(
    table_or_path: Any,
    *,
    target: str,
    quick: bool = False,
    name: str | None = None,
    folds: int | None = None,
    rivals: Sequence[Any] | Mapping[str, Any] = (),
    rankings: Mapping[str, Any] | None = None,
    task: Task | None = None,
    ignore: Sequence[str] = (),
    use: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    split: str = "auto",
    weight: str | None = None,
    exposure: str | None = None,
    keep_wild: bool = False,
    balance_classes: bool = False,
    preset: str | None = None,
    pretrain: bool = False,
    seed: int = 0,
    device: str = "auto",
    cluster: str | None = None,
    **options: Any,
) -> Analysis:
    """Train TabNet on a table, rank its columns and compare it with XGBoost, as a stored run.

    Args:
        table_or_path: a DataFrame that holds the target too, or any file that `read_table` reads.
        target: the column to predict.
        quick: skip the slow stages; `run.resume()` adds them later.
        name: of the run; the file's by default.
        folds: cross-validate the comparison. A small table is unasked, unless this is 1.
        rivals: further models to compare, such as "catboost", or {"mine": estimator}.
        rankings: your own, to set beside ours: {"expert": scores by column name}.
        task: "classification" or "regression"; inferred by default.
        ignore, use: columns to leave out, and to keep although a check would leave them out.
        group, time: the column to split by. Repeated people, copies and series are found unasked.
        split: "random" for a random split, whatever the table shows.
        weight: the column of survey weights, for the fit, the scores and their intervals.
        exposure: the column that the target is a count over. The models then predict a rate.
        keep_wild: count values of the target that lie far beyond all others.
        cluster: the address of a Dask scheduler for the independent fits.
        options: `read_table`'s overrides, such as `sheet`, and TabNet's, such as `n_steps`.
    """
    reading = {
        name: options.pop(name) for name in signature(read_table).parameters if name in options
    }
    if types := reading.get("types"):
        reading["types"] = {name: ColumnType(kind) for name, kind in types.items()}
    target, ignore, use = str(target), _names(ignore), _names(use)
    asked: Any = rivals if isinstance(rivals, list | tuple | set) else [rivals]
    own_rivals = {n: own for each in asked if isinstance(each, Mapping) for n, own in each.items()}
    rivals = [rival for rival in asked if not isinstance(rival, Mapping)]
    request = Request.of(locals() | {"settings": options, "own_rivals": own_rivals})
    with on_cluster(cluster):
        run = request.store_run(table_or_path)
        finish(run, jobs := request.jobs_of(run))
    for warning in warnings_of(run):
        warnings.warn(warning, TabNetLensWarning, stacklevel=2)
    refuse_failures(jobs)
    return Analysis(run)


def _names(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else [str(column) for column in columns]


def load_run(id_or_name_or_path: str | os.PathLike[str]) -> Analysis:
    """Open a run by its name, its id or the start of it, its folder, or an exported file.

    An exported file is imported under a new id, so the dashboard then lists it too.
    """
    wanted, store = os.fspath(id_or_name_or_path), Store()
    path = Path(wanted).expanduser()
    if (path / "run.json").is_file():
        return Analysis(Run(path.resolve()))
    if wanted.endswith(SUFFIX) or not isinstance(id_or_name_or_path, str):
        return Analysis(unpack_run(read_run_file(path), store))
    return Analysis(find_run(store, wanted))
