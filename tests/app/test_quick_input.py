"""Input that comes faster than typing: pasted rows, and a key hard on the heels of Esc."""

from pathlib import Path

import pytest
from textual._xterm_parser import XTermParser
from textual.events import Key

from handfit.app.terminal.hooks import with_escapes_apart
from support.messages import names
from support.terminal import HANDFIT, Pty
from support.user import User


def typed_rows(user):
    return [[text for _, text in row] for row in user.workspace.edits.added]


@pytest.fixture
def user():
    Path("d.csv").write_text("site,x,y\na,1,2\nb,2,4\nc,3,7\n")
    return User("d.csv")


@pytest.mark.parametrize("keys", ["6", "add_rows"])
def test_rows_from_a_spreadsheet_are_one_change(user, keys):
    assert user.press(keys).explorer.paste_rows("site\tx\ty\r\nNew York, NY\t4\t8\r\n\t5\t\r\n")
    assert typed_rows(user) == [["New York, NY", "4", "8"], ["", "5", ""]]
    user.session.prompt = None
    assert typed_rows(user.press("u")) == []


@pytest.mark.parametrize(("text", "named"), [("d\t4\t8\ne\t5\n", "2 3 site"), ("d\t4\t8\ne\t5\tx\n", "'x'")])
def test_a_bad_paste_adds_nothing(user, text, named):
    user.press("6").explorer.paste_rows(text)
    assert typed_rows(user) == [] and names(user.status, named)


@pytest.mark.parametrize(("header", "columns"), [("drop\tbounce\r", ["drop", "bounce"]), ("", ["x", "y"])])
def test_a_pasted_table_starts_a_new_one(header, columns):
    user = User().answer("type")
    user.explorer.paste_rows(header + "1\t2\r2\t4\r3\t6")
    assert [column.name for column in user.session.analysis.table.columns] == columns
    assert user.session.analysis.best.values["slope"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("reads", "keys"),
    [
        (["\x1bb"], "escape b"),
        (["\x1b", "f"], "escape f"),
        (["\x1b/\x1b\r"], "escape slash escape enter"),
        (["\x1b\x1b[C"], "escape right"),
        (["\x1b", "[A\x1bOB"], "up down"),
    ],
)
def test_escape_and_a_quick_key_are_two_keys(reads, keys):
    parser = XTermParser()
    texts = map(with_escapes_apart, reads, ["", *reads])
    assert [each.key for text in texts for each in parser.feed(text) if isinstance(each, Key)] == keys.split()


def test_on_a_terminal(user):
    with Pty([*HANDFIT, "d.csv"]) as terminal:
        terminal.expect("slope").type("6\x1b[200~d\t4\t8\re\t5\t10\r\x1b[201~")
        terminal.expect(" 5 rows").type(" daf\t6\t12\r")  # as a terminal without bracketed paste sends it
        terminal.expect("Row 7").type("\x1b/")
        terminal.expect('site=="a"')
