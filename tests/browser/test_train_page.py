import re

from playwright.sync_api import expect

from tests.browser.driving import Server, wait_until

ENDLESS = {"n_members": 1, "max_epochs": 10_000, "patience": 10_000, "batch_size": 4}
# Keeps the server's messages back for as long as `window.held` is a list.
HOLDING = """window.WebSocket = class extends WebSocket {
    constructor(...options) {
        super(...options);
        this.addEventListener("message", event => {
            if (!window.held) return;
            event.stopImmediatePropagation();
            window.held.push(() => this.dispatchEvent(new MessageEvent("message", event)));
        });
    }
}"""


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


def test_a_message_sent_from_the_old_run_cannot_undo_the_move_to_a_new_one(
    open_tab, server, finished_run, shared_store
):
    tab = open_tab(server)
    tab.page.add_init_script(HOLDING)
    page = tab.open("train", run=finished_run.id)
    page.get_by_text("Pretrain first").click()
    page.get_by_text("Expert settings").click()
    page.get_by_label("Decision steps", exact=True).fill("2")
    # As on a busy machine, the browser hears nothing of the new run until it has spoken again.
    page.evaluate("window.held = []")
    tab.press("Train as a new run")
    run = wait_until(lambda: next(filter(is_pretrained, shared_store.runs()), None))
    page.keyboard.press("r")
    page.evaluate("() => { const held = window.held; window.held = null; held.map(f => f()); }")

    expect(page.get_by_role("button", name="Stop all")).to_be_visible()
    # Only a poll can bring this news, and polls resend the old run's widgets too.
    run.cancel()
    expect(page.get_by_role("button", name="Resume all")).to_be_visible()
    assert tab.run_id == run.id
    expect(page.get_by_role("heading", name="Train", level=1)).to_be_in_viewport()
    assert run.spec.tabnet == {**finished_run.spec.tabnet, "preset": "default", "n_steps": 2}
    page.go_back()
    # Not the whole page: its list of runs says "pretraining" until the cancelled stage has ended.
    expect(page.locator(".st-key-stages")).not_to_contain_text("Pretraining")
    assert tab.run_id == finished_run.id
    assert len(list(filter(is_pretrained, shared_store.runs()))) == 1
    shared_store.delete(run.id)


def is_pretrained(run):
    return run.spec.pretrain and run.spec.name.startswith("Penguins")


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
    tab.open(run=run.id)
    page = tab.go_to("Train")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("missing or damaged")
    delete, dialog = page.locator(f".st-key-delete-{run.id} button"), page.get_by_role("dialog")
    delete.click()
    expect(dialog).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Data", level=1)).to_be_visible()
    expect(tab.go_to("Train").get_by_role("dialog")).to_have_count(0)
    delete.click()
    tab.press("Delete for good")
    wait_until(lambda: not run.folder.exists())
