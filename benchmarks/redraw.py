"""How long each control takes to redraw its page, in a browser, on the Adult sample.

    python benchmarks/redraw.py [--turns 9] [--pages masks one-row] [--home FOLDER]

The browser's own clock runs from the last key or click to the frame after the page has finished
and every chart on it is drawn. Each control is worked twice before it is timed. Row numbers and
edited values are new on every turn, so their forward passes and SHAP values are never cached.
The server's CPU time is given too, since a busy machine hardly changes it.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tabnet_core.data.samples import SAMPLES
from tabnet_core.features import all_features
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store
from tests.browser import lessons
from tests.browser.controls import choose, enter, open_section, widget
from tests.browser.driving import Server, Tab, launch_chromium

LIMIT_MS = 500
WARM_UP_TURNS = 2

Move = Callable[[Page, int], None]  # works a control on a given turn

START_CLOCK = """() => {
    const shown = () => [...document.querySelectorAll('.js-plotly-plot')]
        .filter(plot => plot._fullData).map(plot => plot._fullLayout._uid)
        + document.querySelector('[data-testid="stMain"] h4')?.textContent;
    const before = shown();
    const isDrawn = () => document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector(
            '[data-stale="true"], [data-testid="stSkeleton"], .stPlotlyChart:not(:has(.main-svg))')
        && shown() !== before;
    let touched;
    for (const type of ['keydown', 'pointerup'])
        addEventListener(type, event => { touched = event.timeStamp; }, true);
    window.redrawn = null;
    const look = () => requestAnimationFrame(
        touched && isDrawn() ? () => { window.redrawn = performance.now() - touched; } : look);
    look();
}"""


def in_turn(key: str, *options: str) -> Move:
    return lambda page, turn: choose(page, key, options[turn % len(options)])


def sections(*titles: str) -> Move:
    return lambda page, turn: open_section(page, titles[turn % len(titles)])


def buttons(key: str, *labels: str) -> Move:
    return lambda page, turn: widget(page, key).get_by_text(labels[turn % 2], exact=True).click()


def rising(key: str, step: int) -> Move:
    return lambda page, turn: enter(page, key, step * (turn + 1))


def sliding(key: str) -> Move:
    return lambda page, turn: widget(page, key).get_by_role("slider").first.press("ArrowRight")


def clicking(key: str) -> Move:
    return lambda page, turn: widget(page, key).locator("button:visible, label").first.click()


COLUMNS = ("age", "occupation", "hours-per-week")
MASKS_TABS = ("Steps × columns", "Two groups", "Faithfulness", "Paths")
# A control's page, its name, the rest of the address, and its move.
CONTROLS: list[tuple[str, str, dict[str, str], Move]] = [
    ("", "target", {}, in_turn("target", "sex", "income")),
    ("rankings", "tab", {}, sections("Each method", "Agreement")),
    ("rankings", "column", {"view": "Each method"}, in_turn("column", *COLUMNS)),
    ("effects", "column", {}, in_turn("column", *COLUMNS)),
    ("effects", "XGBoost", {}, clicking("xgboost")),
    ("masks", "order", {}, in_turn("order", "age", "Error", "occupation", "Similarity")),
    ("masks", "path", {}, lambda page, turn: _next_option(page, "path", 1 + turn % 3)),
    ("masks", "range filter", {"filters": "age"}, sliding("filter-")),
    ("masks", "tab", {}, sections(*MASKS_TABS)),
    ("masks", "two groups", {"section": "Two groups"}, in_turn("compare_by", *COLUMNS)),
    ("one-row", "row", {}, rising("row_number", 100)),
    ("one-row", "most wrong", {}, clicking("pick-Most")),
    ("one-row", "what if", {"what_if_column": "capital-gain"}, rising("what_if_value", 2000)),
    ("one-row", "row, with SHAP", {"view": "Why this prediction"}, rising("row_number", 100)),
    ("one-row", "row, with changes", {"view": "What would change it"}, rising("row_number", 100)),
    ("one-row", "column", {"view": "Across one column"}, in_turn("what_if_column", *COLUMNS)),
    ("errors", "group", {"section": "By group"}, in_turn("by", "sex", *COLUMNS)),
    ("comparison", "metric", {}, buttons("metric", "Accuracy", "AUC")),
    ("comparison", "threshold", {"section": "Predictions"}, sliding("threshold")),
    ("decide", "budget", {}, rising("budget", 500)),
    ("decide", "costs", {"by": "Costs"}, rising("miss", 3)),
    *(("learn", name, {"lesson": name}, move) for name, move in lessons.CONTROLS.items()),
]


def _next_option(page: Page, key: str, place: int) -> None:
    widget(page, key).get_by_role("combobox").click()
    page.get_by_role("option").nth(place).click()


def time_control(tab: Tab, move: Move, turns: int) -> tuple[list[float], float]:
    """Each turn's time by the browser's clock, and the server's mean CPU time, in ms."""
    server, times, used = psutil.Process(tab.server.process.pid), [], []
    for turn in range(WARM_UP_TURNS + turns):
        tab.settle().wait_for_timeout(200)
        tab.page.evaluate(START_CLOCK)
        before = sum(server.cpu_times()[:2])
        move(tab.page, turn)
        times.append(tab.page.wait_for_function("window.redrawn", polling=100).json_value())
        used.append(1000 * (sum(server.cpu_times()[:2]) - before))
    return times[WARM_UP_TURNS:], statistics.mean(used[WARM_UP_TURNS:])


def adult_run(store: Store) -> Run:
    table = SAMPLES["adult"].load()
    *columns, target = table.columns
    spec = RunSpec(name="Adult", target=target, task="classification", columns=tuple(columns))
    run = store.create(table, spec, reuse_within=float("inf"))
    run_here(run)
    return run


def report(tab: Tab, run: Run, pages: list[str], turns: int) -> float:
    """Print a table, and return the slowest median."""
    print("| Page | Control | Median (ms) | Slowest (ms) | Server CPU (ms) |\n" + "|---" * 5 + "|")
    medians = []
    for path, name, query, move in (each for each in CONTROLS if (each[0] or "data") in pages):
        tab.open(path, **query, **{} if path == "learn" else {"run": run.id})
        if path == "learn":
            lessons.wait_for_lesson(tab, name)
        tab.layout_faults()  # waits for every chart
        times, used = time_control(tab, move, turns)
        medians.append(statistics.median(times))
        figures = f"{medians[-1]:.0f} | {max(times):.0f} | {used:.0f}"
        print(f"| {path or 'data'} | {name} | {figures} |", flush=True)
    return max(medians)


def main() -> int:
    pages = list(dict.fromkeys(path or "data" for path, *_ in CONTROLS))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--pages", nargs="+", choices=pages, default=pages)
    parser.add_argument("--home", help="a folder in which to keep the run for the next time")
    options = parser.parse_args()
    all_features()  # registers the stages
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        home = options.home or scratch
        run = adult_run(Store(Path(home)))
        with Server(home) as server:
            tab = Tab(launch_chromium(playwright), server)
            slowest = report(tab, run, options.pages, options.turns)
    print(f"\nThe slowest median is {slowest:.0f} ms; the limit is {LIMIT_MS} ms.")
    return int(slowest >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
