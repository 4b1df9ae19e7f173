"""Labels with no x, and files that are replicates. The data is invented; expected lines are numpy's."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from handfit.report.command_line import fit_arguments
from support.user import User

DOSE = np.arange(1.0, 13)
LINE = "-x dose -y signal --by drug"


def signal(plate, drug):
    return 100 * np.exp(-DOSE / {"A": 3, "B": 5}[drug]) + plate * np.sin(plate * DOSE)


@pytest.fixture(autouse=True)
def plates():
    for plate in (1, 2):
        rows = [f"{drug},{x},{y}" for drug in "AB" for x, y in zip(DOSE, signal(plate, drug), strict=True)]
        rows += [f"control,,{100 + each % 3}" for each in range(12)]
        rows += ["vehicle,0,99", "vehicle,0,102", "vehicle,0,98"]
        Path(f"p{plate}.csv").write_text("\n".join(["drug,dose,signal", *rows, ""]))


def slopes(ran):
    assert ran.status == 0, ran.err
    records = map(json.loads, ran.out.splitlines())
    return {each["group"]: each["best"]["params"]["slope"]["value"] for each in records}


def expected(*plates):
    x = np.tile(DOSE, len(plates))
    return approx({drug: np.polyfit(x, np.ravel([signal(p, drug) for p in plates]), 1)[0] for drug in "AB"})


def test_a_label_with_no_x_but_0_is_no_group(handfit):
    ran = handfit(f"fit p1.csv {LINE} --json")
    assert slopes(ran) == expected(1)
    assert ran.note("no x").figures == {"labels": ("control", "vehicle"), "x": "dose"}
    user = User("p1.csv").ask("x", "dose").press("g")
    assert "2 groups" in user.screen


@pytest.mark.parametrize(("shared", "takes_part"), [("all", True), ("slope", True), ("intercept", False)])
def test_controls_take_part_in_a_shared_fit_that_leaves_them_only_a_level(handfit, shared, takes_part):
    report = (ran := handfit(f"fit p1.csv {LINE} --share {shared} --json")).json
    assert ("controls" in ran.kinds) == takes_part
    assert report["best"]["n"] == 24 + 3 * takes_part
    if shared == "slope":
        assert report["best"]["params"]["intercept[vehicle]"]["value"] == approx(np.mean([99, 102, 98]))


def test_controls_at_0_are_no_group_beside_unknowns(handfit):
    ran = handfit(f"fit p1.csv {LINE} --unknowns --where 'drug != \"control\"' --json")
    assert slopes(ran) == expected(1)


def test_a_drug_keeps_its_own_rows_at_0(handfit):
    Path("d.csv").write_text(Path("p1.csv").read_text().replace("vehicle", "A"))
    records = map(json.loads, handfit(f"fit d.csv {LINE} --json").out.splitlines())
    assert {each["group"]: each["best"]["n"] for each in records} == {"A": 15, "B": 12}


def test_controls_take_no_part_in_a_ranking(handfit):
    asked = f"fit p1.csv {LINE} -m mean -m line -m decay --json"
    plain, filtered = (handfit(asked + more) for more in ("", " --where 'dose > 0'"))
    assert plain.status == 0
    ours, theirs = (json.loads(ran.out.splitlines()[0])["candidates"] for ran in (plain, filtered))
    assert ours == theirs


def test_a_whole_file_with_no_x_still_fails(handfit):
    Path("p3.csv").write_text("drug,dose,signal\nA,,1\nA,,2\nB,,3\n")
    ran = handfit(f"fit p1.csv p3.csv {LINE} --json")
    assert ran.status == 2
    assert "failure" in ran.kinds


def test_merged_files_give_a_curve_for_each_drug_by_every_route(handfit):
    assert slopes(handfit(f"fit p1.csv p2.csv {LINE} --merge --save w.handfit --json")) == expected(1, 2)
    assert slopes(handfit("fit w.handfit --json")) == expected(1, 2)
    assert '"p1.csv"' not in handfit(f"fit p1.csv p2.csv {LINE} --merge --json").out
    command = shlex.split(handfit("fit w.handfit --command").out)[1:]
    assert slopes(handfit("", *command, "--json")) == expected(1, 2)


def test_sheets_and_workbooks_are_merged_as_files_are(handfit):
    with pd.ExcelWriter("both.xlsx") as book:
        for plate in (1, 2):
            frame = pd.read_csv(f"p{plate}.csv")
            frame.to_excel(f"p{plate}.xlsx", index=False)
            frame.iloc[:, ::-1].to_excel(book, sheet_name=f"day {plate}", index=False, startrow=plate)
    for source in ("both.xlsx --table all", "p1.xlsx p2.xlsx", "p1.csv p2.xlsx"):
        assert slopes(handfit(f"fit {source} {LINE} --merge --json")) == expected(1, 2)
    assert slopes(handfit(f"fit both.xlsx p1.xlsx --table all {LINE} --merge --json")) == expected(1, 2, 1)


@pytest.mark.parametrize(("header", "x"), [("", "column2"), ("saved as,pH\n", "pH"), ("file,pH\n", "pH")])
def test_a_plate_for_each_step_of_a_titration(handfit, header, x):
    """One file's first grid has the title of another's second."""
    steps, readings = [5.5, 7.0, 8.5], [[10, 31, 48], [7, 5, 4]]
    for at, step in enumerate(steps):
        grids = (
            f"Temperature: 2{at + channel} C\n,1,2,3\nA,{own[at]},0,0\nB,0,0,0\n"
            for channel, own in enumerate(readings)
        )
        Path(f"at{step}.csv").write_text("\n".join(grids))
    Path("list.csv").write_text(header + "".join(f"at{step}.csv,{step}\n" for step in steps))
    assert "--plate" in handfit("fit at5.5.csv at7.0.csv").err
    asked = f"fit at5.5.csv at7.0.csv at8.5.csv --plate --merge --join list.csv --by well -x {x} --json"
    for y, own in zip(("2", "3"), readings, strict=True):
        ran = handfit(asked, "-y", y, "--where", 'well=="A1"')
        assert slopes(ran) == approx({"A1": np.polyfit(steps, own, 1)[0]})
        assert "Temperature: 21 C" in ran.err


def test_files_are_merged_and_parted_by_keys(handfit):
    handfit(f"fit p1.csv p2.csv {LINE} --save w.handfit")
    user = User("w.handfit").press("g").answer("merge")
    fits = user.session.analysis.fit.groups
    assert {name: each.values["slope"] for name, each in fits.items()} == expected(1, 2)
    assert "--merge" in fit_arguments(user.session.analysis)
    assert len(user.press("merge").session.analysis.groups) == 4


def test_a_model_that_is_left_out_of_a_ranking_gives_its_fits_own_cause(handfit):
    ran = handfit(f"fit p1.csv {LINE} -m logistic -m decay")
    doubt = next(each for each in handfit(f"fit p1.csv {LINE} -m logistic").notes if each.kind == "runaway")
    assert any(doubt.text in each.text for each in ran.notes)
