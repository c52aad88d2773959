from tabnet_core.data.target import Threshold
from tabnet_core.display.page.current import load_subject
from tabnet_core.display.views import Answer, view


def test_an_answer_is_kept_until_its_run_or_its_reader_changes(store, make_run):
    run, calls = make_run(store), []

    @view("Threshold", is_finding=False)
    def threshold(subject, option=None):
        calls.append(option)
        return Answer(f"{subject.run.choice(Threshold)} {subject.run.is_shared}")

    assert {threshold(load_subject(run), option=1).sentence for _ in range(2)} == {"None False"}
    assert calls == [1]
    assert threshold(load_subject(run.shared()), option=1).sentence == "None True"
    run.choose(Threshold(0, 0.25))
    assert "0.25" in threshold(load_subject(run), option=1).sentence
    threshold(load_subject(run), option=2)
    assert calls == [1, 1, 1, 2]
