"""Groups on the command line. Puromycin's figures are R's nls and anova; other data is invented."""

import csv
import io
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import handfit as library
from support.messages import names, numbers_in

PUROMYCIN = "fit puromycin -m michaelis-menten --by state"
SHARED_KM, SHARED_KM_ERROR, P_OF_KM = 0.0579718, 0.00591018, 0.205552


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def lines_of(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


@pytest.fixture
def states(handfit):
    """Puromycin as a file for each state, and as one with a column for each."""
    handfit("fit puromycin --rows all.csv")
    rows = rows_of(Path("all.csv").read_text())
    both = {state: [row for row in rows if row["state"] == state] for state in ("treated", "untreated")}
    for state, own in both.items():
        Path(f"{state}.csv").write_text(
            "conc,rate\n" + "".join(f"{row['conc']},{row['rate']}\n" for row in own)
        )
    rates = [row["rate"] for row in both["untreated"]] + [""]
    wide = (
        f"{row['conc']},{row['rate']},{other}\n" for row, other in zip(both["treated"], rates, strict=True)
    )
    Path("wide.csv").write_text("conc,treated,untreated\n" + "".join(wide))
    Path("tables.txt").write_text(
        Path("treated.csv").read_text() + "\n\nsecond run\n" + Path("untreated.csv").read_text()
    )


@pytest.mark.usefixtures("states")
@pytest.mark.parametrize(
    "groups",
    [
        "puromycin --by state",
        "wide.csv -y treated -y untreated",
        "wide.csv -y 2-3",
        "wide.csv -x conc -y '*'",
        "treated.csv untreated.csv",
        "tables.txt --table all",
    ],
)
def test_groups_are_one_thing_wherever_they_come_from(handfit, groups):
    line = f"fit {groups} -m michaelis-menten --share km"
    record = handfit(f"{line} --json --rows rows.csv --save saved.handfit").json
    km = record["best"]["params"]["km"]
    assert (km["value"], km["stderr"]) == approx((SHARED_KM, SHARED_KM_ERROR), rel=1e-5)
    assert (record["best"]["df"], record["differs"]["km"]["p"]) == approx((20, P_OF_KM), rel=1e-5)
    cells = [
        cell
        for row in rows_of(Path("rows.csv").read_text())
        for name, cell in row.items()
        if "residual" in name
    ]
    assert sum(float(cell) ** 2 for cell in cells if cell) == approx(record["best"]["sse"])
    again = shlex.split(handfit(f"{line} --command").out)[1:]
    assert handfit("", *again, "--json").json["best"] == record["best"]
    assert handfit("fit saved.handfit --json").json["best"] == record["best"]


def test_the_report_answers_in_words_within_80_columns(handfit):
    ran = handfit(f"{PUROMYCIN} --share km --split kfold:3 --predict 0.5 --plot")
    km, vmax = (
        next(line for line in ran.out.splitlines() if line.startswith(each)) for each in ("km:", "vmax:")
    )
    assert numbers_in(km)[0] == round(P_OF_KM, 2) and numbers_in(vmax)[0] < 1e-4
    assert (names(km, "no"), names(vmax, "no")) == (True, False)
    assert names(ran.out, "generalises")
    assert max(map(len, (ran.out + handfit(PUROMYCIN).out).splitlines())) <= 80


def test_sharing_with_every_parameter_fixed_only_scores_the_groups(handfit):
    assert len(lines_of(handfit(f"{PUROMYCIN} --share km --fix km=0.06,vmax=200 --json"))) == 2


def test_a_ratio_between_groups_makes_one_fit(handfit):
    model = "michaelis-menten; ratio = vmax[treated]/vmax[untreated]; slope = vmax/km"
    best = handfit("fit puromycin --by state --json -m", model).json["best"]
    assert best["derived"]["ratio"]["value"] == approx(212.68358 / 160.28012, rel=1e-5)
    assert best["derived"]["slope[treated]"]["value"] == approx(212.68358 / 0.06412103, rel=1e-4)
    assert handfit("fit puromycin --by state -m", model.replace("unt", "ut")).refuses("untreated")
    assert handfit("fit puromycin -m", model).refuses("ratio --by")


def wells(names, flat=()):
    lines = [
        f"{name},{4 if name in flat else x},{index + 2 * x + (-1) ** x / 10}"
        for index, name in enumerate(names)
        for x in range(8)
    ]
    Path("wells.csv").write_text("well,x,y\n" + "\n".join(lines) + "\n")


def test_groups_come_in_natural_order_and_one_that_fails_stops_no_other(handfit):
    wells(["A10", "A2", "B1", "A1"], flat=["A2"])
    ran = handfit("fit wells.csv --by well --format csv")
    rows = rows_of(ran.out)
    assert [(row["group"], bool(row["error"])) for row in rows] == [
        ("A1", False),
        ("A2", True),
        ("A10", False),
        ("B1", False),
    ]
    assert (ran.status, ran.note("failure").groups, names(ran.err, "A2")) == (1, ("A2",), True)
    shared = handfit("fit wells.csv --by well --share none --json")
    assert shared.status == 1
    assert names(json.loads(shared.out)["warnings"][0], "A2")


def test_a_split_takes_its_share_from_each_group_and_two_columns_can_group(handfit):
    wells(["a", "b", "c"])
    for split in ("0.25", "last:0.25"):
        assert [
            each["test"]["best"]["n"]
            for each in lines_of(handfit(f"fit wells.csv --by well --split {split} --json"))
        ] == [2, 2, 2]
    groups = [each["group"] for each in lines_of(handfit("fit penguins --by species,sex --json"))]
    assert groups[:3] == ["Adelie, female", "Adelie, male", "Chinstrap, female"]


def test_rows_are_counted_as_x_within_each_group(handfit):
    Path("counted.csv").write_text("run,y\na,3\na,5\na,7\nb,1\nb,2\nb,3\n")
    found = lines_of(handfit("fit counted.csv -x row -y y --by run --json"))
    assert [each["best"]["params"]["intercept"]["value"] for each in found] == approx([1, 0], abs=1e-9)
    Path("alone.csv").write_text("y\n3\n5\n7\n")
    assert "-x row" in handfit("fit alone.csv").err
    assert handfit("fit alone.csv -x row/2 --json").json["best"]["params"]["slope"]["value"] == approx(4)


def test_groups_far_from_zero_and_from_each_other_are_all_fitted(handfit):
    starts = {"a": 1.7e6, "b": 1.8e6}
    lines = [
        f"{g},{start + t},{5 * np.exp(-t / 4) + (-1) ** t / 1e3}"
        for g, start in starts.items()
        for t in range(20)
    ]
    Path("far.csv").write_text("g,t,y\n" + "\n".join(lines) + "\n")
    found = lines_of(handfit("fit far.csv -m decay --by g --json --rows rows.csv"))
    assert [each["best"]["params"]["tau"]["value"] for each in found] == approx([4, 4], rel=1e-2)
    assert max(abs(float(row["residual"])) for row in rows_of(Path("rows.csv").read_text())) < 0.01


def test_files_that_share_a_fit_share_their_units(handfit):
    Path("a.csv").write_text("t (s),u (V)\n0,0.1\n60,1.1\n120,2.1\n")
    Path("b.csv").write_text("t (min),u (mV)\n0,500\n1,1500\n2,2500\n")
    params = handfit("fit a.csv b.csv --share slope --json").json["best"]["params"]
    assert (params["slope"]["value"], params["intercept[b]"]["value"]) == approx((1 / 60, 0.5))


@pytest.mark.parametrize("options", ["", "--panels"])
def test_one_figure_names_every_group(handfit, options):
    assert handfit(f"{PUROMYCIN} --figure both.svg {options}").status == 0
    assert all(f">{name}<" in Path("both.svg").read_text() for name in ("treated", "untreated"))


@pytest.mark.parametrize(
    ("line", "causes"),
    [
        (f"{PUROMYCIN} --share kn", "kn km"),
        ("fit puromycin --share slope", "--share --by"),
        ("fit puromycin -y 'w*'", "w* conc rate"),
        ("fit puromycin -y 2-97", "2-97 3"),
        ("fit puromycin penguins --share slope", "puromycin penguins"),
    ],
)
def test_mistakes_are_named(handfit, line, causes):
    assert handfit(line).refuses(causes)


def test_python_gets_one_result_for_a_shared_fit():
    result = library.fit("puromycin", "michaelis-menten", by="state", share="km")
    assert (result.params["km"].value, result.differs.km.p) == approx((SHARED_KM, P_OF_KM), rel=1e-5)
    assert result["treated"].predict(np.array([1e9])) == approx(result.params["vmax[treated]"].value)


def test_files_count_in_the_first_unit_that_is_stated(handfit):
    Path("a.csv").write_text("t,u\n0,0.1\n1,1.1\n2,2.1\n")
    Path("b.csv").write_text("t,u (V)\n0,0.3\n1,1.3\n2,2.3\n")
    Path("c.csv").write_text("t,u (mV)\n0,500\n1,1500\n2,2500\n")
    params = handfit("fit a.csv b.csv c.csv --share slope --json").json["best"]["params"]
    assert (params["slope"]["value"], params["intercept[c]"]["value"]) == approx((1, 0.5))


@pytest.mark.parametrize(("asked", "count"), [("-y 'w*'", 1), ("-y w1:w9 -y w11", 10)])
def test_the_command_names_many_y_by_their_range_where_that_is_exact(handfit, asked, count):
    rows = [",".join(["t", *(f"w{n}" for n in range(1, 13))])]
    rows += [",".join(str(t * t + n * t) for n in range(13)) for t in range(4)]
    Path("d.csv").write_text("\n".join(rows) + "\n")
    command = handfit(f"fit d.csv -x t {asked} --command").out.removeprefix("handfit ")
    assert command.count(" -y ") == count
    assert handfit(command, "--json").out == handfit(f"fit d.csv -x t {asked} --json").out
