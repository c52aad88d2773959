"""A class on one server: browsers on loopback each upload a table and press Analyse together.

    python benchmarks/classroom.py --visitors 10 [--table FILE]

The browsers share the machine with the server, so a real class sees quicker pages than this.
They are closed once every first pass is done, and the noise floors finish without them.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tabnet_core.features import all_features
from tabnet_core.runs.run import Job
from tabnet_core.runs.store import Store
from tests.browser.driving import ROOT, Server, Tab, launch_chromium

RESULT_PAGES = ("Masks", "Rankings", "TabNet vs XGBoost")


def start_runs(tabs: list[Tab], table: Path) -> None:
    for tab in tabs:
        tab.open().locator("input[type=file]").set_input_files(table)
        tab.page.get_by_role("button", name="Analyse").wait_for()
        tab.settle()
    for tab in tabs:
        tab.press("Analyse")
    for tab in tabs:
        tab.page.get_by_role("heading", name="Train", level=1).wait_for()


def seconds_to_open(tab: Tab, title: str) -> float:
    started = time.perf_counter()
    tab.go_to(title)
    return time.perf_counter() - started


def load_on(server: Server) -> tuple[int, int]:
    """How many workers there are, and the bytes that they and the server hold."""
    parent = psutil.Process(server.process.pid)
    workers, memory = parent.children(), 0
    for process in (parent, *workers):
        with suppress(psutil.Error):
            memory += process.memory_info().rss
    return len(workers), memory


def finished_after(job: Job) -> float:
    return (job.folder / "status.json").stat().st_mtime - job.run.created


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"


def measure(tabs: list[Tab], server: Server, store: Store, table: Path) -> bool:
    start_runs(tabs, table)
    runs = [store.open(tab.run_id) for tab in tabs]
    jobs = [job for run in runs for job in run.automatic_jobs()]
    openings, loads = [], []
    # One visitor after another leaves the Train page for a result page, and comes back.
    while not openings or any(job.status.active for job in jobs if not job.stage.slow):
        turn = len(openings) // 2
        for title in (RESULT_PAGES[turn % len(RESULT_PAGES)], "Train"):
            openings.append(seconds_to_open(tabs[turn % len(tabs)], title))
        loads.append(load_on(server))
        time.sleep(1)
    print(f"Opening a page during the first pass ({len(openings)} times): {spread(openings)}")
    workers, memory = map(max, zip(*loads, strict=True))
    print(f"At most {workers} workers and {memory / 1e9:.1f} GB, on {psutil.cpu_count()} cores")

    # Left open, the browsers would take most of a small machine from the slow stages.
    for tab in tabs:
        tab.page.context.close()
    for stage in (job.stage for job in runs[0].automatic_jobs()):
        same = [run.job(stage.name) for run in runs]
        while any(job.status.active for job in same):
            time.sleep(1)
        print(f"{stage.title}, ready after: {spread(list(map(finished_after, same)))}", flush=True)
    finished = sum(all(job.status.done for job in run.automatic_jobs()) for run in runs)
    owners = len({run.spec.owner for run in runs})
    print(f"{finished} of {len(tabs)} runs finished, with {owners} different owners")
    return finished == owners == len(tabs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visitors", type=int, default=10)
    parser.add_argument("--table", type=Path, default=ROOT / "sample_data" / "penguins.csv")
    options = parser.parse_args()
    all_features()  # registers the stages
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, TABNET_LENS_HOSTED="1") as server,
        sync_playwright() as playwright,
    ):
        browser = launch_chromium(playwright)
        tabs = [Tab(browser, server) for _ in range(options.visitors)]
        return 0 if measure(tabs, server, Store(Path(home)), options.table) else 1


if __name__ == "__main__":
    sys.exit(main())
