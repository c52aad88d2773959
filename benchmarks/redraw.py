"""How long a control takes to redraw its chart, in a browser, on the Adult sample.

    python benchmarks/redraw.py [--turns 9] [--pages masks one-row learn]

The browser's own clock runs from the last key or click to the frame after the page has finished
and every chart on it is drawn. Each control is worked twice before it is timed. Row numbers and
edited values are new on every turn, so their forward passes and SHAP values are never cached.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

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

# A control's name, the key of the chart that it redraws, and how to work it on a given turn.
Control = tuple[str, str | None, Callable[[Page, int], None]]

START_CLOCK = """key => {
    const find = () => document.querySelector(
        key ? `.st-key-${key} .js-plotly-plot` : '[role=tabpanel]:not([hidden]) .js-plotly-plot');
    const before = find()?.data;
    const isDrawn = () => find()?._fullData && find().data !== before
        && document.querySelector('[data-test-script-state="notRunning"]')
        && !document.querySelector(
            '[data-stale="true"], [data-testid="stSkeleton"], .stPlotlyChart:not(:has(.main-svg))');
    let touched;
    for (const type of ['keydown', 'pointerup'])
        addEventListener(type, event => { touched = event.timeStamp; }, true);
    window.redrawn = null;
    const look = () => requestAnimationFrame(
        touched && isDrawn() ? () => { window.redrawn = performance.now() - touched; } : look);
    look();
}"""


def in_turn(key: str, *options: str) -> Callable[[Page, int], None]:
    return lambda page, turn: choose(page, key, options[turn % len(options)])


def sections(*titles: str) -> Callable[[Page, int], None]:
    return lambda page, turn: open_section(page, titles[turn % len(titles)])


def masks_controls(tab: Tab, run: Run) -> Iterator[Control]:
    page = tab.open("masks", run=run.id)
    yield "order", "masks", in_turn("order", "age", "Error", "occupation", "Similarity")
    yield "member", "masks", in_turn("member", "Member 1", "Member 3", "Ensemble")
    choose(page, "filters", "age")
    page.keyboard.press("Escape")
    lowest_age = widget(page, "filter-").get_by_role("slider").first
    yield "range filter", "masks", lambda page, turn: lowest_age.press("ArrowRight")
    titles = "Clusters", "Two groups", "Members", "Faithfulness", "Steps × columns"
    yield "section", None, sections(*titles)
    tab.open("masks", run=run.id, section="Two groups")
    yield "two groups", "groups", in_turn("compare_by", "age", "Right or wrong", "sex")


def one_row_controls(tab: Tab, run: Run) -> Iterator[Control]:
    page = tab.open("one-row", run=run.id, row=0)
    yield "row number", "overview", lambda page, turn: enter(page, "row_number", 100 + turn)
    most_wrong = widget(page, "pick-Most").locator("button:visible")
    yield "most wrong", "overview", lambda page, turn: most_wrong.click()
    choose(page, "what_if_column", "capital-gain")  # a closed column would redraw nothing
    page.wait_for_timeout(1000)
    yield (
        "what if",
        "overview",
        lambda page, turn: enter(page, "what_if_value", 1_000 * (turn + 2)),
    )
    tab.open("one-row", run=run.id, row=0, view="Step by step")
    yield (
        "next and back",
        "step",
        lambda page, turn: tab.press("Back" if turn % 20 >= 10 else "Next"),
    )


def learn_controls(tab: Tab, run: Run) -> Iterator[Control]:
    for lesson, move in lessons.CONTROLS.items():
        tab.open("learn", lesson=lesson)
        lessons.wait_for_lesson(tab, lesson)
        yield lesson, lessons.picture_key(lesson), move


def effects_controls(tab: Tab, run: Run) -> Iterator[Control]:
    tab.open("effects", run=run.id)
    yield "column", "effect", in_turn("column", "age", "occupation", "hours-per-week")


def errors_controls(tab: Tab, run: Run) -> Iterator[Control]:
    tab.open("errors", run=run.id, section="By group")
    yield "by group", None, in_turn("by", "age", "sex", "occupation")


def decide_controls(tab: Tab, run: Run) -> Iterator[Control]:
    tab.open("decide", run=run.id)
    yield "budget", "gains", lambda page, turn: enter(page, "budget", 500 * (turn + 1))


PAGES = {
    "masks": masks_controls,
    "one-row": one_row_controls,
    "effects": effects_controls,
    "errors": errors_controls,
    "decide": decide_controls,
    "learn": learn_controls,
}


def time_control(tab: Tab, control: Control, turns: int) -> list[float]:
    _, chart, move = control
    times = []
    tab.chart(chart)
    for turn in range(WARM_UP_TURNS + turns):
        tab.settle().wait_for_timeout(200)
        tab.page.evaluate(START_CLOCK, chart)
        move(tab.page, turn)
        times.append(tab.page.wait_for_function("window.redrawn", polling=100).json_value())
    return times[WARM_UP_TURNS:]


def adult_run(store: Store) -> Run:
    table = SAMPLES["adult"].load()
    *columns, target = table.columns
    spec = RunSpec(name="Adult", target=target, task="classification", columns=tuple(columns))
    run = store.create(table, spec)
    run_here(run, [job for job in run.automatic_jobs() if not job.stage.slow])
    return run


def report(tab: Tab, run: Run, pages: list[str], turns: int) -> float:
    """Print a table, and return the slowest median."""
    print("| Page | Control | Median (ms) | Slowest (ms) |\n|---|---|---|---|")
    medians = []
    for name in pages:
        for control in PAGES[name](tab, run):
            times = time_control(tab, control, turns)
            medians.append(statistics.median(times))
            print(f"| {name} | {control[0]} | {medians[-1]:.0f} | {max(times):.0f} |", flush=True)
    return max(medians)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=list(PAGES))
    options = parser.parse_args()
    all_features()  # registers the stages
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        run = adult_run(Store(Path(home)))
        with Server(home) as server:
            tab = Tab(launch_chromium(playwright), server)
            slowest = report(tab, run, options.pages, options.turns)
    print(f"\nThe slowest median is {slowest:.0f} ms; the limit is {LIMIT_MS} ms.")
    return int(slowest >= LIMIT_MS)


if __name__ == "__main__":
    sys.exit(main())
