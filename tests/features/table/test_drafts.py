from tabnet_core.data.choices import Choices
from tabnet_core.features.table.drafts import create_draft, open_draft, uploads_of
from tabnet_core.features.table.page.state import load_review


def test_large_uploads_that_differ_in_one_cell_are_two_tables():
    rows = ["x,y", *(f"{row % 97},{row % 2}" for row in range(55_000))]
    first = create_draft("t.csv", "\n".join(rows).encode(), "")
    rows[30_000] = "1000,1"
    second = create_draft("t.csv", "\n".join(rows).encode(), "")
    assert [load_review(draft).table["x"].max() for draft in (first, second)] == [96, 1000]


def test_choices_are_kept_on_disk_and_a_damaged_draft_is_as_good_as_none():
    draft = create_draft("t.csv", b"a,b\n1,2\n", "").with_choices(Choices(target="a"))
    assert open_draft(draft.id) == draft
    (draft.file.parent / "draft.json").write_text("{")
    assert open_draft(draft.id) is open_draft("../runs") is None


def test_each_owner_keeps_only_their_latest_drafts():
    theirs = create_draft("t.csv", b"", "them")
    for _ in range(10):
        create_draft("t.csv", b"", "me")
    assert (len(uploads_of("me")), uploads_of("them")) == (8, [theirs])
