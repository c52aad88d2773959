from playwright.sync_api import expect

from tabnet_core import load_model
from tabnet_core.words import percent
from tests.browser.controls import choose, enter, open_section, picture_of, widget
from tests.browser.driving import wait_until

TICKS_AND_ROWS = """plot => plot._fullLayout.xaxis._vals
    .map(tick => [tick.text, plot._fullLayout.xaxis._categories[Math.round(tick.x)]])"""


def answer(page):
    return page.get_by_role("heading", level=4).first


def test_a_heatmap_shows_real_values_and_a_click_opens_the_row(tab, finished_run):
    right = {"filters": "Right or wrong", "filter-Right or wrong": "Right"}
    page = tab.open("masks", run=finished_run.id, order="True class", **right)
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
    page.go_back()
    expect(answer(page)).to_contain_text("Where the prediction is right, TabNet opens")


def test_each_value_on_the_strip_stands_over_a_row_that_has_it(tab, finished_run):
    masses = finished_run.table()["body_mass_g"]
    page = tab.open("masks", run=finished_run.id, order="body_mass_g")
    tab.chart("masks")
    ticks = picture_of(page, "masks").locator(".js-plotly-plot").evaluate(TICKS_AND_ROWS)
    assert len(ticks) > 1
    for label, row in ticks:
        assert float(label.replace(",", "")) == masses[int(row)]


def test_a_path_or_a_filter_narrows_the_masks_and_every_section_draws(tab, finished_run):
    page, branch = tab.open("masks", run=finished_run.id), finished_run.job("masks").result.paths[1]
    tab.chart("paths")
    box = picture_of(page, "paths").locator(".textpoint").filter(has_text=f"A: {branch.rule}")
    box.scroll_into_view_if_needed()
    at = box.bounding_box()
    page.mouse.move(at["x"], at["y"])
    page.mouse.click(at["x"] + 20, at["y"] + 20, delay=100)
    expect(answer(page)).to_contain_text("Where the path is A, TabNet opens")
    expect(page.get_by_text(f"All {len(branch.rows)} rows are drawn")).to_be_visible()
    choose(page, "path", "All")
    charts = {"Steps × columns": "steps", "Two groups": "groups", "Faithfulness": "faithfulness"}
    for title, chart in charts.items():
        open_section(tab.settle(), title)
        assert tab.chart(chart)
    choose(tab.settle(), "filters", "True class")
    page.keyboard.press("Escape")
    choose(page, "filter-", "Gentoo")
    page.keyboard.press("Escape")
    expect(answer(page)).to_contain_text("Where the true class is Gentoo, TabNet opens")
    gentoos = (finished_run.table()["species"] == "Gentoo").sum()
    expect(page.get_by_text(f"All {gentoos} rows are drawn")).to_be_visible()


def test_an_edit_changes_the_prediction_and_a_form_sends_what_it_shows(tab, finished_run):
    model, table = load_model(finished_run.model_path("tabnet")), finished_run.table()
    name = "bill_length_mm"
    edited = table[list(finished_run.spec.columns)].iloc[[0]].assign(**{name: 55.0})
    page = tab.open("one-row", run=finished_run.id, row=0, editing="true")
    unedited = answer(page).inner_text()
    field = page.get_by_test_id("stForm").locator(f'[class*="-{name}"] input')
    field.fill("55")
    open_section(page, "Across one column")
    tab.chart("what_if")
    expect(field).to_have_value("55")
    tab.press("Predict")

    predicted = f"{model.predict(edited)[0]} ({percent(model.predict_proba(edited).max(), 1)})"
    expect(answer(page)).to_contain_text(f"With your edits, TabNet predicts species = {predicted}")
    page.reload()
    expect(answer(page)).to_contain_text(predicted)
    field.fill("33")
    widget(page, "undo-").get_by_role("button").first.click()
    expect(answer(page)).to_have_text(unedited)
    tab.settle()  # until then the edited form stands beside the new one
    expect(field).to_have_value(str(table[name][0]))
    tab.press("Predict")
    open_section(page, "All values")
    expect(page.get_by_test_id("stDataFrame")).to_have_count(1)
    expect(answer(page)).to_have_text(unedited)


def test_picking_and_finding_rows(tab, finished_run):
    page = tab.open("one-row", run=finished_run.id, row=9999, edits="{")
    expect(page.get_by_text("There is no row 9999")).to_be_visible()
    for number in finished_run.job("masks").result.picks["Most wrong"][:2]:
        tab.press("Most wrong")
        expect(answer(page)).to_contain_text(f"For row {number},")
    enter(tab.settle(), "row_number", 0)
    expect(answer(page)).to_contain_text("For row 0,")

    tab.press("Find by id")
    choose(page, "id_column", "species")
    widget(page, "row_id").locator("input").fill("gentoo")
    for number in finished_run.table().query("species == 'Gentoo'").index[:2]:
        tab.press("Find")
        expect(answer(page)).to_contain_text(f"For row {number},")
        tab.settle()
    page.keyboard.press("Escape")
    page.get_by_text("The arithmetic", exact=True).click()
    expect(page.get_by_text("step 1 scores each unopened column")).to_be_visible()
    assert tab.chart("step")


def test_a_phone_gets_wide_masks_and_no_overprinted_label(tab, finished_run):
    page = tab.open("masks", run=finished_run.id)
    with tab.on_a_phone():
        expect(page.get_by_text("Tap a slice")).to_be_visible()
        assert not tab.layout_faults()
        panels = picture_of(page, "masks").locator(".hm image").all()
        assert min(image.bounding_box()["width"] for image in panels) > 200
