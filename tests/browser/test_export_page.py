"""An upload while stages end, and the report on paper and on a phone."""

from dataclasses import replace

from filelock import FileLock
from playwright.sync_api import expect

from tabnet_core.features.export import report_html
from tabnet_core.runs.archive import pack_run, unpack_run

A4_WIDTH, A4_HEIGHT = 703, 1032  # within the margins, in pixels
BOXES = "found => found.map(one => one.getBoundingClientRect().toJSON())"


def test_an_upload_outlives_the_end_of_a_stage(tab, finished_run, shared_store):
    run = unpack_run(pack_run(finished_run), shared_store)
    job = run.job("masks")
    done = job.status
    with FileLock(job.lock_path):
        job.write_status(replace(done, state="running"))
        page = tab.open("export", run=run.id)
        # The widget that the user is picking a file for must not be replaced meanwhile.
        picker = page.locator(".st-key-new_rows input[type=file]").element_handle()
        job.write_status(done)
    expect(page.get_by_text("is complete, and ready")).to_be_visible()
    rows = run.table()[:5].to_csv(index=False).encode()
    picker.set_input_files({"name": "new.csv", "mimeType": "text/csv", "buffer": rows})
    expect(page.get_by_text("Predicted species for 5 rows")).to_be_visible()
    shared_store.delete(run.id)


def test_the_report_fits_a_phone_and_a4(browser, finished_run, shared_store, tmp_path):
    run = unpack_run(pack_run(finished_run), shared_store)
    run.spec = replace(run.spec, warnings=tuple(f"Caution {n} {'word ' * 30}" for n in range(20)))
    (tmp_path / "report.html").write_text(report_html(run), encoding="utf-8")
    shared_store.delete(run.id)
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri(), timeout=0)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        boxes = page.locator(".chart .main-svg, table, .cover").evaluate_all(BOXES)
        assert len(boxes) > 30
        assert max(box["right"] for box in boxes) <= A4_WIDTH
        unbroken = page.locator("figure, .cover").evaluate_all(BOXES)
        assert max(box["height"] for box in unbroken) <= A4_HEIGHT
