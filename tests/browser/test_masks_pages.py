import re

from playwright.sync_api import expect

from tabnet_core import load_model
from tabnet_core.runs.execute import run_here
from tests.browser.controls import choose, enter, open_section, picture_of, widget
from tests.browser.driving import wait_until

AGGREGATE_BARS = """plot => {
    const bars = plot._fullData.findLast(trace => trace.type == 'bar' && trace.xaxis == 'x2');
    return Array.from(bars.x).sort((a, b) => a - b);
}"""
TICKS_AND_ROWS = """plot => plot._fullLayout.xaxis._vals
    .map(tick => [tick.text, plot._fullLayout.xaxis._categories[Math.round(tick.x)]])"""


def answer(page):
    return page.get_by_role("heading", level=4).first


def test_a_heatmap_shows_real_values_and_a_click_opens_the_row(tab, finished_run):
    right = {"filters": "Right or wrong", "filter-Right or wrong": "Right"}
    page = tab.open("masks", run=finished_run.id, member="Member 2", order="True class", **right)
    tab.chart("masks")
    panels = [
        image.bounding_box() for image in picture_of(page, "masks").locator(".hm image").all()
    ]
    heatmap = max(panels, key=lambda box: box["width"] * box["height"])
    spot = heatmap["x"] + 0.7 * heatmap["width"], heatmap["y"] + 5

    def hover():
        """Again if need be: a chart that is still settling drops its label."""
        page.mouse.move(spot[0] - 5, spot[1])
        page.mouse.move(*spot, steps=3)
        page.wait_for_timeout(200)  # Plotly follows the pointer at intervals
        return picture_of(page, "masks").locator(".hovertext .line").all_text_contents()

    row, cell, _ = wait_until(hover)
    number, (name, value) = int(row.removeprefix("Row ")), cell.split(" = ")
    assert value in (
        str(shown := finished_run.table()[name][number]),
        str(shown).removesuffix(".0"),
    )

    page.mouse.dblclick(*spot)
    page.wait_for_timeout(1500)  # a single click would have left by now
    assert "/masks" in tab.settle().evaluate("location.href")
    wait_until(hover)
    page.mouse.click(*spot)
    expect(answer(page)).to_contain_text(f"For row {number}, TabNet predicts")
    assert tab.run_id == finished_run.id
    expect(page.get_by_text("Steps and aggregate are those of member 2")).to_be_visible()
    page.go_back()
    expect(answer(page)).to_contain_text("Where the prediction is right, member 2 attends")


def test_each_value_on_the_strip_stands_over_a_row_that_has_it(tab, finished_run):
    masses = finished_run.table()["body_mass_g"]
    page = tab.open("masks", run=finished_run.id, order="body_mass_g")
    tab.chart("masks")
    ticks = picture_of(page, "masks").locator(".js-plotly-plot").evaluate(TICKS_AND_ROWS)
    assert len(ticks) > 5
    for label, row in ticks:
        assert float(label.replace(",", "")) == masses[int(row)]


def test_a_filter_narrows_the_masks_and_every_section_draws(tab, finished_run):
    page = tab.open("masks", run=finished_run.id)
    expect(page.get_by_text("Beats the baseline")).to_be_visible()
    sections = {
        "Clusters": "clusters",
        "Two groups": "groups",
        "Members": "overlaps",
        "Faithfulness": "faithfulness",
    }
    for title, chart in sections.items():
        open_section(page, title)
        assert tab.chart(chart)
        tab.settle()
    choose(page, "filters", "True class")
    page.keyboard.press("Escape")
    choose(page, "filter-", "Gentoo")
    page.keyboard.press("Escape")
    expect(answer(page)).to_contain_text("Where the true class is Gentoo, TabNet attends")
    gentoos = (finished_run.table()["species"] == "Gentoo").sum()
    expect(page.get_by_text(f"All {gentoos} rows are drawn")).to_be_visible()


def test_a_model_that_learned_nothing_carries_a_warning(tab, finished_run, shared_store, make_run):
    table = finished_run.table()
    table["species"] = table["species"].sample(frac=1, random_state=0).to_numpy()
    run = make_run(shared_store, table, listed=False, tabnet={"n_members": 1, "max_epochs": 2})
    run_here(run, [run.job("faithfulness")])
    for path in ("masks", "one-row"):
        expect(tab.open(path, run=run.id).get_by_text("nothing but noise")).to_be_visible()


def test_an_edit_changes_prediction_and_masks_and_survives_a_refresh(tab, finished_run):
    model, table = load_model(finished_run.model_path("tabnet")), finished_run.table()
    name = next(column for column in table if "bill" in column and "length" in column)
    edited = table[list(finished_run.spec.columns)].iloc[[0]].assign(**{name: 55.0})
    page = tab.open("one-row", run=finished_run.id, row=0)
    unedited = answer(page).inner_text()
    choose(page, "what_if_column", name)
    expect(widget(page, "what_if_value").locator("input")).to_have_value(str(table[name][0]))
    enter(page, "what_if_value", 55)

    predicted = f"predicts {model.predict(edited)[0]} ({model.predict_proba(edited).max():.1%})"
    expect(answer(page)).to_contain_text(f"With your edits, TabNet {predicted}")
    page.reload()
    expect(answer(page)).to_contain_text(predicted)
    tab.chart("overview")
    drawn = picture_of(page, "overview").locator(".js-plotly-plot").evaluate(AGGREGATE_BARS)
    masks = sorted(model.explain(edited).aggregate.iloc[0])
    assert max(abs(bar - mask) for bar, mask in zip(drawn, masks, strict=True)) < 1e-5

    widget(page, "undo-").get_by_role("button").first.click()
    expect(answer(page)).to_have_text(unedited)


def test_picking_a_row_and_stepping_through_it(tab, finished_run):
    page = tab.open("one-row", run=finished_run.id, row=9999, edits="{")
    expect(page.get_by_text("There is no row 9999")).to_be_visible()
    for number in finished_run.job("masks").result.picks["Most wrong"][:2]:
        tab.press("Most wrong")
        expect(answer(page)).to_contain_text(f"For row {number},")

    tab.press("Find by id")
    choose(page, "id_column", "species")
    tab.settle()
    enter(page, "row_id", "gentoo")
    first = (finished_run.table()["species"] == "Gentoo").idxmax()
    expect(answer(page)).to_contain_text(f"For row {first},")
    page.keyboard.press("Escape")

    open_section(page, "Step by step")
    for words in ("sets a threshold", "makes the mask", "running total", "γ − mask", "Step 2 sc"):
        tab.press("Next")
        expect(page.get_by_text(re.compile(words))).to_be_visible()
    page.get_by_text("The arithmetic", exact=True).click()
    wait_until(lambda: page.get_by_test_id("stDataFrame").count() == 2)
    open_section(page, "Across one column")
    assert tab.chart("sweep")
    open_section(page, "All values")
    expect(page.get_by_test_id("stDataFrame")).to_have_count(1)
    tab.settle()


def test_a_phone_gets_wide_step_masks_and_the_whole_step_sentence(open_tab, server, finished_run):
    tab = open_tab(server, width=390, height=800)
    page = tab.open("masks", run=finished_run.id)
    expect(page.get_by_text("tap to open it")).to_be_visible()
    assert not tab.layout_faults()
    panels = picture_of(page, "masks").locator(".hm image").all()
    assert min(image.bounding_box()["width"] for image in panels) > 200

    tab.open("one-row", run=finished_run.id, view="Step by step", step_shown="Step 2")
    expect(picture_of(page, "step").locator(".annotation")).to_have_count(3)
    assert not tab.layout_faults()
    told = page.locator(".st-key-move_told")
    assert told.evaluate("box => box.scrollHeight <= box.clientHeight + 1")
