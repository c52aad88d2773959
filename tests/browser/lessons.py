"""Opening the lessons and working their controls, for the browser tests and benchmarks."""

from playwright.sync_api import expect

from tests.browser.controls import picture_of


def _slider(*keys):
    def move(page, turn):
        page.locator(".st-key-lesson_control").get_by_role("slider").first.press(keys[turn % 2])

    return move


def _choice(*labels):
    def move(page, turn):
        page.locator(".st-key-lesson_control").get_by_text(labels[turn % 2], exact=True).click()

    return move


# move(page, turn), by address. Even turns change the control, and odd ones change it back.
CONTROLS = {
    "tree": _slider("ArrowRight", "ArrowLeft"),
    "sparsemax": _slider("ArrowRight", "ArrowLeft"),
    "prior": _slider("ArrowRight", "ArrowLeft"),
    "transformer": _choice("Own 1", "Shared 2"),
    "training": _choice("0", "0.1"),
    "pretraining": _slider("ArrowRight", "ArrowLeft"),
    "methods": _choice("0%", "100%"),
    "paths": _choice("2", "3"),
}


def picture_key(lesson):
    return f"picture_{lesson}"


def wait_for_lesson(tab, lesson):
    """Wait for the picture, which on first use means for the lesson's model. Fails if that does."""
    picture = picture_of(tab.page, picture_key(lesson))
    alert = tab.page.locator(f".st-key-lesson-{lesson}").get_by_test_id("stAlert")
    expect(picture.or_(alert)).to_be_visible()
    assert not alert.count(), alert.all_inner_texts()
    tab.chart(picture_key(lesson))
    tab.settle()
    return picture
