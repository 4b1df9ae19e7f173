"""Exported rows leave the user's own cells as they were."""

import csv
import subprocess
from pathlib import Path

import pytest

from support.terminal import HANDFIT
from support.user import User

TEXT = """id,code,when,x,y
9007199254740993,01007,2024-03-01T09:00,1.50,-2
9007199254740995,00020,2024-03-02T09:00,2,-4.10
9007199254740997,10001,2024-03-03T09:00,3e0,n/a
9007199254740999,10002,2024-03-04T09:00,4,-8
9007199254741001,10003,2024-03-05T09:00,5,-9.9
"""


def own_cells(path, width=5):
    return [row[:width] for row in csv.reader(Path(path).read_text().splitlines())]


@pytest.fixture(autouse=True)
def data():
    Path("d.csv").write_text(TEXT)


def test_from_a_file_and_from_a_pipe(handfit):
    handfit("fit d.csv --rows file.csv")
    subprocess.run([*HANDFIT, "fit", "-", "--rows", "pipe.csv"], input=TEXT, text=True, capture_output=True)
    assert own_cells("file.csv") == own_cells("pipe.csv") == own_cells("d.csv")


@pytest.mark.parametrize("kind", ["with the fit", "data only"])
def test_edits_go_out_as_they_were_typed(kind):
    user = User("d.csv").ask("add_rows", "9007199254741003, 00042, 2024-03-06, 6, -12.0", "")
    user.session.look(row=0, column=4)
    user.press("6").ask("enter", "-2.50").ask("e", "rows", kind, "out.csv")
    expected = [*own_cells("d.csv"), ["9007199254741003", "00042", "2024-03-06", "6", "-12.0"]]
    expected[1][4] = "-2.50"
    assert own_cells("out.csv") == expected


def test_a_cell_that_is_no_number_is_still_guarded(handfit):
    Path("d.csv").write_text(
        TEXT.replace("n/a", "-1+cmd|x") + "".join(f"1,1,,{x},{-2 * x}\n" for x in range(20))
    )
    handfit("fit d.csv --rows out.csv")
    assert own_cells("out.csv")[3][4] == "'-1+cmd|x"


def test_a_test_file_goes_out_in_the_unit_of_the_header(handfit):
    Path("d.csv").write_text("code,t,v (V)\n01,1,2\n02,2,4\n03,3,6.1\n")
    Path("t.csv").write_text("v (mV),t,code\n8000,4,04\n9900,5,05\n")
    handfit("fit d.csv -x t -y v --test t.csv --rows out.csv")
    assert own_cells("out.csv", 3)[4:] == [["04", "4", "8.0"], ["05", "5", "9.9"]]


def test_rows_can_be_exported_after_their_file_is_gone():
    user = User("d.csv")
    Path("d.csv").unlink()
    user.ask("e", "rows", "", "out.csv")
    assert [row[4] for row in own_cells("out.csv")] == ["y", "-2.0", "-4.1", "", "-8.0", "-9.9"]
