"""Every lesson, with nothing uploaded. Loading the app is slow, so a test visits several."""

import re

from playwright.sync_api import expect

from tabnet_core.features.learn.compute import lesson_job
from tests.browser.controls import picture_of
from tests.browser.lessons import CONTROLS, wait_for_lesson


def result(tab):
    return picture_of(tab.page, "lesson_result")


def go_on(tab, lesson):
    tab.page.get_by_role("button", name="Next:").click()
    picture = wait_for_lesson(tab, lesson)
    assert tab.page.evaluate("location.search") == f"?lesson={lesson}"
    box = picture.bounding_box()
    assert 0 < box["y"] < box["y"] + box["height"] <= 720, "It must fit a projector, unscrolled."
    assert tab.layout_faults() == []
    return picture


def click_on(tab, text):
    """Plotly lays a sheet over its text to catch the pointer, so click by position."""
    tab.settle()  # until a redraw ends, what it replaces may still take up room
    text.scroll_into_view_if_needed()
    box = text.bounding_box()
    tab.page.mouse.move(box["x"], box["y"])
    tab.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_the_lessons_that_need_no_training(tab):
    page = tab.open("learn", lesson="no such lesson")
    expect(page.get_by_text("The address names no lesson")).to_be_visible()
    picture = wait_for_lesson(tab, "tree")
    expect(result(tab)).to_contain_text("region I with probability 0.92")  # σ(2.8) × σ(3.6)
    CONTROLS["tree"](page, 0)
    expect(result(tab)).to_contain_text("region I with probability 0.89")  # σ(2.4) × σ(3.6)
    expect(picture).to_contain_text("−2.40")
    page.reload()
    expect(result(tab)).to_contain_text("region I with probability 0.89")

    picture = go_on(tab, "sparsemax")
    expect(picture).to_contain_text("0.70")
    CONTROLS["sparsemax"](page, 0)
    expect(picture).to_contain_text("0.75")
    expect(result(tab)).to_contain_text("Sparsemax keeps 2 of the 5 columns")

    go_on(tab, "prior")
    expect(result(tab)).to_contain_text("With γ = 1, the later steps give")
    page.get_by_role("slider").press("End")
    expect(result(tab)).to_contain_text("With γ = 3, the later steps look at no other column")
    page.get_by_text("The arithmetic").click()
    expect(page.locator(".katex").first).to_be_visible()
    expect(page.locator(".katex-error")).to_have_count(0)

    page.locator(".st-key-lesson").get_by_text("1 · Tree").click()
    wait_for_lesson(tab, "tree")


def test_the_lessons_that_train_a_model(tab, shared_store):
    page = tab.open("learn", lesson="transformer")
    picture = wait_for_lesson(tab, "transformer")
    expect(picture).to_contain_text("√0.5")
    CONTROLS["transformer"](page, 0)
    expect(result(tab)).to_contain_text("Only step 1 has these weights")

    page.get_by_role("button", name="Next:").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    picture = wait_for_lesson(tab, "training")
    CONTROLS["training"](page, 0)
    expect(result(tab)).to_contain_text("with nothing to push it")
    used = re.search(r"uses (\S+ columns)", result(tab).inner_text())[1]
    expect(picture).to_contain_text(re.compile(f"Epoch 16.*{used}"))
    click_on(tab, picture.locator(".slider-label").get_by_text("14", exact=True))
    expect(picture).to_contain_text("Epoch 14")
    picture.locator(".updatemenu-button").first.click()
    # The frames must be those of the chosen weight, and not of the one before.
    expect(picture).to_contain_text(re.compile(f"Epoch 16.*{used}"))

    picture = go_on(tab, "pretraining")
    expect(result(tab)).to_contain_text("of 88 hidden cells")
    for text, hidden in (("59.6", 89), ("truly 59.6", 88)):
        click_on(tab, picture.get_by_text(text, exact=True))
        expect(result(tab)).to_contain_text(f"of {hidden} hidden cells")
        expect(picture.get_by_text("truly 59.6")).to_have_count(hidden - 88)
    CONTROLS["pretraining"](page, 0)
    expect(result(tab)).to_contain_text("of 105 hidden cells")
    page.get_by_role("slider").press("Home")
    expect(result(tab)).to_contain_text("No cell is hidden")
    expect(picture).to_contain_text("59.6")
    expect(picture.get_by_text("truly")).to_have_count(0)

    go_on(tab, "methods")
    expect(result(tab)).to_contain_text("Mutual information scores them 0.00")
    CONTROLS["methods"](page, 0)
    expect(result(tab)).to_contain_text("Mutual information scores them 0.3")

    page.get_by_role("button", name="Next:").click()
    picture = wait_for_lesson(tab, "paths")
    CONTROLS["paths"](page, 0)
    expect(result(tab)).to_contain_text("With 2 questions, the tree has accuracy")
    expect(picture).to_contain_text("asks about")

    damaged = lesson_job(shared_store, "lesson_layers")
    damaged.folder.joinpath("result.zip").write_bytes(b"")
    page.locator(".st-key-lesson").get_by_text("4 · Transformer").click()
    tab.press("Resume")
    expect(page.get_by_text("is damaged")).to_have_count(0)
    wait_for_lesson(tab, "transformer")
    assert damaged.status.done
