"""What a workspace makes of files that change after it was saved."""

from pathlib import Path

import pytest

from handfit.data import ReadOptions
from handfit.store.opening import DATA_CHANGED, TEST_FILE_CHANGED, open_workspace
from handfit.store.workspace_file import load
from support.user import User


def rows(xs):
    return "".join(f"{x},{2 * x + x % 3}\n" for x in xs)


@pytest.fixture
def data():
    Path("d.csv").write_text("x,y\n" + rows(range(20, 40)))
    return Path("d.csv")


def warnings(handfit):
    return " ".join(handfit("fit w.handfit --json").json["warnings"])


def test_a_changed_test_file_is_noticed(handfit, data):
    Path("t.csv").write_text("x,y\n" + rows(range(5)))
    handfit("fit d.csv --test t.csv --save w.handfit")
    Path("t.csv").touch()
    assert TEST_FILE_CHANGED not in warnings(handfit)
    Path("t.csv").write_text("x,y\n" + rows(range(1, 6)))
    assert TEST_FILE_CHANGED in warnings(handfit)
    assert TEST_FILE_CHANGED[:40] in User("w.handfit").prose


@pytest.mark.parametrize(
    ("split", "now", "seen"),
    [
        ("0.25", range(20, 60), False),
        ("x>35", range(20, 60), False),
        ("last:0.25", range(20, 60), False),
        ("last:0.25", [*range(20, 40), *range(20)], True),  # the last quarter now reaches into trained rows
        ("0.25", range(39, 10, -1), True),
    ],
)
def test_values_have_seen_only_rows_that_were_there(handfit, data, split, now, seen):
    handfit("fit d.csv --set slope=2 --save w.handfit --split", split)
    data.write_text("x,y\n" + rows(now))
    assert DATA_CHANGED in warnings(handfit)
    assert open_workspace(Path("w.handfit"), ReadOptions()).workspace.hand.seen_test == seen


def test_values_have_not_seen_the_rows_of_another_file(data):
    Path("t.csv").write_text("x,y\n" + rows(range(5)))
    user = User(data).press("right").ask("s", "file", "t.csv")
    assert not user.session.hand_model.seen_test
    assert user.ask("s", "0.25").session.hand_model.seen_test


def test_a_followed_file_that_starts_over_has_rows_not_seen(data):
    user = User(data, follow=True).ask("s", "0.25").press("right")
    data.write_text("x,y\n" + rows(range(12)))
    user.wait_for("read afresh")
    assert not user.session.hand_model.seen_test


def test_two_explorers_keep_each_other_s_rows(handfit, data):
    handfit("fit d.csv --save w.handfit")
    first, second = User("w.handfit"), User("w.handfit")
    first.ask("add_rows", "1 1", "").ask("w", "w.handfit", "yes")
    second.ask("add_rows", "2 2", "").ask("w", "w.handfit")
    assert second.session.prompt
    second.explorer.answer()
    second.explorer.answer()
    typed = [load(Path(name)).workspace.edits.added[0][0][1] for name in ("w.handfit", "w-2.handfit")]
    assert typed == ["1", "2"]

    User("w.handfit").ask("add_rows", "3 3", "").ask("w", "w.handfit", "yes")
    assert first.ask("w", "w.handfit").session.prompt
    first.answer("overwrite").ask("w", "w.handfit")
    assert (first.session.prompt, len(load(Path("w.handfit")).workspace.edits.added)) == (None, 1)
