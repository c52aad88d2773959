import re

from playwright.sync_api import expect

from tests.browser.driving import Server, wait_until

ENDLESS = {"n_members": 1, "max_epochs": 10_000, "patience": 10_000, "batch_size": 4}


def epochs(job):
    return len(job.result.history) if job.result_so_far else 0


def test_training_goes_on_under_a_changed_setting_and_cancel_stops_it_in_both_tabs(
    open_tab, server, shared_store, make_run, request
):
    run = make_run(shared_store, name="Endless", tabnet=ENDLESS)
    request.addfinalizer(lambda: shared_store.delete(run.id))
    job = run.job("tabnet")
    first, second = open_tab(server), open_tab(server)
    second.open("masks", run=run.id)
    first.open("train", run=run.id)
    assert first.chart("loss") == ["scatter", "scatter"]
    for tab in (first, second):
        expect(
            tab.page.get_by_text(re.compile(r"Epoch \d+ · at most .* left")).first
        ).to_be_visible()

    worker, before = job.status.pid, epochs(job)
    first.page.get_by_text("Pretrain first").click()
    second.go_to("One row")
    wait_until(lambda: epochs(job) > before)
    assert (job.status.state, job.status.pid) == ("running", worker)

    first.press("Cancel")
    for tab in (first, second):
        expect(tab.page.get_by_text("was cancelled")).to_be_visible()
    stopped_at = epochs(job)
    assert not [job.key for job in run.jobs() if job.status.state == "queued"]

    first.page.locator(f".st-key-rename-{run.id} button").click()
    first.page.get_by_label("Name", exact=True).fill("Renamed")
    first.press("Save")
    expect(first.page.locator(".st-key-runs")).to_contain_text("Renamed")
    assert epochs(job) == stopped_at

    second.press("Resume")
    wait_until(lambda: job.status.state == "running")
    first.page.locator(f".st-key-delete-{run.id} button").click()
    first.press("Delete for good")
    expect(first.page.get_by_text("No run is open")).to_be_visible()
    assert not run.folder.exists()


def test_other_settings_make_a_new_run(tab, finished_run, shared_store):
    page = tab.open("train", run=finished_run.id)
    expect(page.get_by_text("TabNet learned to predict species")).to_be_visible()
    page.get_by_text("Pretrain first").click()
    page.get_by_text("Expert settings").click()
    page.get_by_label("Decision steps", exact=True).fill("2")
    tab.press("Train as a new run")
    wait_until(lambda: tab.run_id not in (None, finished_run.id))
    run = shared_store.open(tab.run_id)
    assert tab.chart("reconstruction")
    assert run.spec.pretrain
    assert run.spec.tabnet == {**finished_run.spec.tabnet, "preset": "default", "n_steps": 2}
    assert shared_store.open(finished_run.id).spec == finished_run.spec
    shared_store.delete(run.id)


def test_on_a_shared_server_each_visitor_has_their_own_runs(open_tab, own_run, store):
    with Server(store.home, TABNET_LENS_HOSTED="1") as server:
        author, guest = open_tab(server), open_tab(server)
        author.open("train", run=own_run.id)
        author.press("Train as a new run")
        wait_until(lambda: author.run_id not in (None, own_run.id))
        run = store.open(author.run_id)
        run.cancel()

        listed = author.open("train").locator(".st-key-runs")
        expect(listed.get_by_role("button", name="Delete")).to_have_count(1)
        expect(listed).to_contain_text(run.spec.name)

        page = guest.open("train", run=run.id)
        expect(page.get_by_role("heading", name="Stages")).to_be_visible()
        expect(page.get_by_role("button", name="Delete")).to_have_count(0)
        expect(page.get_by_test_id("stSidebar").get_by_role("combobox")).to_have_count(0)


def test_a_damaged_run_gives_a_message_and_can_be_deleted(tab, shared_store, make_run):
    run = make_run(shared_store, name="Damaged")
    (run.folder / "run.json").write_text("{")
    page = tab.open("train", run=run.id)
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("missing or damaged")
    delete, dialog = page.locator(f".st-key-delete-{run.id} button"), page.get_by_role("dialog")
    delete.click()
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_have_count(0)
    tab.go_to("Learn")
    expect(tab.go_to("Train").get_by_role("dialog")).to_have_count(0)
    delete.click()
    tab.press("Delete for good")
    wait_until(lambda: not run.folder.exists())
