"""Several sources give one answer by every route. The data is invented; expected lines are numpy's."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

X = np.arange(1, 13)
YS = {"b": 2 * X + (-1) ** X / 5 + 9 * (X == 3), "a": 3 * X + (-1) ** X / 4 + 7 * (X == 3)}


@pytest.fixture(autouse=True)
def files(handfit):
    for name, y in YS.items():
        Path(f"{name}.csv").write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(X, y, strict=True)))
    Path("flat.csv").write_text("x,y\n1,2\n1,4\n1,6\n")


def records(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def slopes(ran):
    return [each["best"]["params"]["slope"]["value"] for each in records(ran) if "best" in each]


def test_no_output_or_route_changes_which_row_is_excluded(handfit):
    expected = approx([np.polyfit(X[X != 3], YS["b"][X != 3], 1)[0], np.polyfit(X, YS["a"], 1)[0]])
    line = "fit b.csv a.csv --exclude 3"
    for more in ("", "--rows rows.csv", "--save w.handfit"):
        assert slopes(handfit(f"{line} --json {more}")) == expected
    assert slopes(handfit("fit w.handfit --json")) == expected
    assert slopes(handfit("", *shlex.split(handfit("fit w.handfit --command").out)[1:], "--json")) == expected


@pytest.mark.parametrize("more", ["", "--rows rows.csv", "--save w.handfit", "-m line -m mean -m quadratic"])
def test_a_file_that_cannot_be_read_or_fitted_stops_no_other(handfit, more):
    ran = handfit(f"fit flat.csv gone.csv ./a.csv --exclude 6 --json {more}")
    assert [(each["source"], each["group"], "error" in each) for each in records(ran)] == [
        ("flat.csv", "flat", True),
        ("gone.csv", "gone", True),
        ("./a.csv", "a", False),
    ]
    assert slopes(ran) == approx([np.polyfit(X[X != 3], YS["a"][X != 3], 1)[0]])
    assert (ran.status, "flat.csv" in ran.err, "gone.csv" in ran.err) == (2, True, True)


def test_a_shared_fit_names_the_file_that_it_lacks(handfit):
    ran = handfit("fit a.csv gone.csv b.csv --share slope --json")
    record = json.loads(ran.out)
    assert (ran.status, record["best"]["n"]) == (2, 24)
    assert "gone.csv" in record["warnings"][0]


def test_workspaces_data_sets_and_unlike_files_are_each_fitted(handfit):
    Path("other.csv").write_text("t,v\n1,5\n2,10\n3,15\n")
    handfit("fit a.csv -m origin --save w.handfit")
    ran = handfit("fit w.handfit other.csv bouncy-ball b.csv --json")
    assert [each["source"] for each in records(ran)] == ["w.handfit", "other.csv", "bouncy-ball", "b.csv"]
    assert slopes(ran)[:2] == approx([X @ YS["a"] / (X @ X), 5])
    assert handfit("fit w.handfit other.csv --save both.handfit").status == 2
