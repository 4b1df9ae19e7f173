"""Labels with no x, and files that are replicates. The data is invented; expected lines are numpy's."""

import json
import shlex
from pathlib import Path

import numpy as np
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
        Path(f"p{plate}.csv").write_text("\n".join(["drug,dose,signal", *rows, ""]))


def slopes(ran):
    assert ran.status == 0, ran.err
    records = map(json.loads, ran.out.splitlines())
    return {each["group"]: each["best"]["params"]["slope"]["value"] for each in records}


def expected(*plates):
    x = np.tile(DOSE, len(plates))
    return approx({drug: np.polyfit(x, np.ravel([signal(p, drug) for p in plates]), 1)[0] for drug in "AB"})


def test_a_label_with_no_x_is_no_group(handfit):
    ran = handfit(f"fit p1.csv {LINE} --json")
    assert slopes(ran) == expected(1)
    assert ran.note("no x").figures == {"labels": ("control",), "x": "dose"}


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
