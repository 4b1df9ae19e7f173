"""Kinds of file that labs really keep. All the tables are invented."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import handfit as api
from handfit.model import PRESETS
from handfit.store import recovery
from support.user import User

ROWS = "1,2.1\n2,3.9\n3,6.2\n4,8.1\n5,9.7\n"


def values(report):
    return [each["value"] for each in report["best"]["params"].values()]


def test_a_clone_s_name_is_no_fortran_number(handfit):
    Path("d.csv").write_text("x,y,clone\n" + ROWS.replace("\n", ",3D7\n") + ROWS.replace("\n", ",4D5\n"))
    assert [line.split(",")[1] for line in handfit("fit d.csv --by clone --format csv").out.split()[1:]] == [
        "3D7",
        "4D5",
    ]


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("5,Gain\n20,Temp\n3,Rate\n", ("column1", "column2")),
        ("Scan,Used,Mode,Notes\n1,True,,fast\nenergy,counts\n", ("energy", "counts")),
    ],
)
def test_settings_above_a_table_do_not_name_its_columns(handfit, above, names):
    Path("d.csv").write_text(above + ROWS)
    data = handfit("fit d.csv --json").json["data"]
    assert (data["x"], data["y"], data["used"]) == (*names, 5)


def test_one_grid_gives_the_standards_amounts_and_the_samples_names(handfit):
    Path("plate.csv").write_text("od,1,2,3,4,5,6\nA,1.0,3.1,2.0,4.1,6.0,5.1\nB,5.0,6.9,2.2,3.9,6.2,4.9\n")
    Path("map.csv").write_text("held,1,2,3,4,5,6\nA,0,10,ann,bob,cy,di\nB,20,30,ann,bob,cy,di\n")
    found = handfit("fit plate.csv --plate --join map.csv -x held -y od --unknowns --json").json
    slope, intercept = np.polyfit([0, 10, 20, 30], [1.0, 3.1, 5.0, 6.9], 1)
    readings = {"ann": 2.1, "bob": 4.0, "cy": 6.1, "di": 5.0}
    assert {each["label"]: each["x"] for each in found["replicates"]} == approx(
        {name: (od - intercept) / slope for name, od in readings.items()}
    )


CELLS = ["<2", "<2", "2.9", "<2.5", "4.1", "3.2", "5.9", "5.1", "7.4", "6.6", "8.8", ">9.5", "9.1", "OVRFLW"]


def write(name, cells, flags=None):
    pd.DataFrame({"x": range(len(cells)), "y": cells, "flag": flags}).to_csv(name, index=False)
    return f"fit {name} -x x -y y --json"


@pytest.mark.parametrize(
    ("where", "dropped"),
    [("y > 0", []), ("y < 9.5", [12]), ("y >= 2", [1, 2]), ("log(y) < 2.2", [12, 13, 14])],
)
def test_a_filter_takes_a_limit_for_a_value_just_beyond_it(handfit, where, dropped):
    found = handfit(write("d.csv", CELLS), "--where", where).json
    assert [row for each in found["data"]["dropped"] for row in each["rows"]] == dropped


@pytest.mark.parametrize(("below", "measured"), [("<", ""), ("TRUE", "FALSE"), (1, 0), ("ND", "=")])
def test_a_column_of_flags_does_as_limits_in_the_cells_do(handfit, below, measured):
    cells = CELLS[:11]
    flags = [below if cell[0] == "<" else measured for cell in cells]
    line = write("flagged.csv", [cell.lstrip("<") for cell in cells], flags)
    found, wanted = handfit(f"{line} --limits flag").json, handfit(write("d.csv", cells)).json
    assert found["data"]["censored"] == 3
    assert values(found) == approx(values(wanted))
    assert "--limits flag" in handfit(line.replace("--json", "--limits flag --command")).out


def test_a_column_that_holds_no_flags_is_refused(handfit):
    ran = handfit(write("d.csv", [1, 3, 2, 5], ["<", "", "spilt", ""]) + " --limits flag")
    assert ran.status == 2
    assert "'spilt'" in ran.err


def test_probit_gives_the_dose_that_is_detected_95_times_in_100(handfit):
    """The reference is R's glm(cbind(hits, 20 - hits) ~ log10(copies), binomial("probit"))."""
    hits = {1: 4, 2: 9, 5: 15, 10: 19, 50: 20}
    rows = (
        f"{copies},{35 if well < n else 'Undetermined'}\n" for copies, n in hits.items() for well in range(20)
    )
    Path("d.csv").write_text("copies,cq\n" + "".join(rows))
    line = "fit d.csv -x copies --let 'found = not missing(cq)' -y found --noise proportion -m probit --json"
    assert handfit(line).json["best"]["derived"]["ed95"]["value"] == approx(11.473455, rel=1e-5)


def test_a_frame_serves_as_a_map():
    data = {"tube": list("abcd"), "od": [1.0, 3.1, 5.0, 6.9]}
    layout = pd.DataFrame({"tube": list("dcba"), "conc": [30, 20, 10, 0]})
    result = api.fit(data, x="conc", y="od", join=layout)
    assert result.predict([5]) == approx(np.polyval(np.polyfit([0, 10, 20, 30], data["od"], 1), [5]))
    with pytest.raises(api.InputError, match="join"):
        api.fit(data, x="conc", y="od", join=layout, save="work.handfit")


@pytest.mark.parametrize("blanks", ['role=="blank"', "t > 5"])
def test_following_waits_for_the_rows_of_a_summary(handfit, monkeypatch, blanks):
    Path("d.csv").write_text("t,od,role\n" + ROWS.replace("\n", ",sample\n"))
    additions = iter(["", "9,0.5,blank\n"])

    def write_more(_):
        if (text := next(additions, None)) is None:
            raise KeyboardInterrupt
        with Path("d.csv").open("a") as file:
            file.write(text)

    monkeypatch.setattr("time.sleep", write_more)
    line = f"fit d.csv --follow --let 'net = od - mean(od where {blanks})' -x t -y net --where 't<9' --json"
    assert values(json.loads(handfit(line).out)) == approx([0.18 - 0.5, 1.94])
    assert handfit(line.replace("mean(od", "mean(odd")).status == 2


def test_a_dropped_connection_does_not_bury_work_under_what_was_only_looked_at():
    assert User("lizards").explorer.autosave.flush(even_unchanged=True)
    User("penguins").press("right").explorer.autosave.flush()
    User("co2").explorer.autosave.flush(even_unchanged=True)
    assert [each.stored.workspace.source.name for each in recovery.recovered()] == ["penguins", "lizards"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("T (°C)", lambda kelvin: kelvin - 273.15),
        ("temp_c", lambda kelvin: kelvin - 273.15),
        ("T [degF]", lambda kelvin: kelvin * 1.8 - 459.67),
        ("Temp (deg. C)", lambda kelvin: kelvin - 273.15),
        ("T (℉)", lambda kelvin: kelvin * 1.8 - 459.67),
        ("temperature of bath", lambda kelvin: kelvin),
        ("T (K)", lambda kelvin: kelvin),
        ("T_f", lambda kelvin: kelvin),
    ],
)
def test_an_activation_energy_does_not_depend_on_the_temperature_s_unit(handfit, name, shown):
    kelvin = np.arange(290.0, 350, 10)
    rate = 1e7 * np.exp(-45_000 / (8.314462618 * kelvin))
    pd.DataFrame({name: shown(kelvin), "a": rate, "b": 2 * rate}).to_csv("d.csv", index=False)
    ran = handfit(f"fit d.csv -x 1 -y a -y b -m arrhenius --predict {shown(kelvin[1])} --json")
    for factor, report in enumerate(map(json.loads, ran.out.splitlines()), 1):
        assert values(report) == approx([factor * 1e7, 45_000])
        assert report["predictions"][0]["y"] == approx(factor * rate[1])
    assert factor == 2


def test_degrees_are_converted_once_also_in_a_sum_and_doubted_where_unmarked(handfit):
    degrees = np.arange(10.0, 80, 10)
    rate = 1e7 * np.exp(-45_000 / (8.314462618 * (degrees + 273.15))) * (1 + 1e-7 * np.sin(degrees))
    pd.DataFrame({"temp_C": degrees, "T": degrees, "k": rate}).to_csv("d.csv", index=False)
    for options in ("-x temp_C -m 'arrhenius + mean'", "-x 273.15+temp_C -m arrhenius"):
        ran = handfit(f"fit d.csv -y k {options} --json")
        assert (values(ran.json)[1], "kelvin" in ran.kinds) == (approx(45_000, rel=1e-4), False)
    assert handfit("fit d.csv -x T -y k -m arrhenius").note("kelvin").figures["highest"] == 70
    found = handfit(f"fit d.csv -x temp_C -y k -m arrhenius --invert {rate[2]} --json").json["inversions"]
    assert [each["x"] for each in found] == approx([30])  # and none at absolute zero, where the curve jumps


@pytest.mark.parametrize(("name", "is_offered"), [("T (°C)", True), ("minutes", False)])
def test_auto_tries_arrhenius_only_on_a_temperature(handfit, monkeypatch, name, is_offered):
    few = {key: PRESETS[key] for key in ("mean", "line", "exp", "arrhenius")}
    monkeypatch.setattr("handfit.analysis.results.auto.PRESETS", few)
    degrees = np.arange(5.0, 80, 8)
    rate = 1e7 * np.exp(-45_000 / (8.314462618 * (degrees + 273.15))) * (1 + 1e-3 * np.sin(degrees))
    pd.DataFrame({name: degrees, "k": rate}).to_csv("d.csv", index=False)
    ranked = [each["model"] for each in handfit("fit d.csv -m auto --json").json["candidates"]]
    assert (ranked[0] == "arrhenius", "arrhenius" in ranked) == (is_offered, is_offered)


def test_a_column_is_traced_to_another_sheet(handfit):
    with pd.ExcelWriter("d.xlsx") as book:
        pd.DataFrame({"t": range(9), "od": range(3, 12)}).to_excel(book, sheet_name="growth", index=False)
        pd.DataFrame({"dose": range(5), "kill": range(2, 7)}).to_excel(book, sheet_name="doses", index=False)
    ran = handfit("fit d.xlsx --table growth -x t -y kill")
    assert ran.status == 2 and "--table 2" in ran.err


def test_wells_in_rows_of_a_run_that_was_stopped_early(handfit):
    time, wells = np.arange(8) * 60, [f"{row}{column}" for row in "AB" for column in range(1, 7)]
    lines = []
    for gain, title in enumerate(("OD", "GFP"), 1):
        rows = [["Cycle Nr.", *range(1, 51)], ["Time [s]", *time]]
        rows += [[well, *(0.125 + gain * at * time / 1000)] for at, well in enumerate(wells, 1)]
        lines += [[title], *rows, []]
    pd.DataFrame(map(pd.Series, lines)).to_excel("d.xlsx", header=False, index=False)
    assert "--transpose" in handfit("fit d.xlsx").err
    report = handfit("fit d.xlsx --transpose --table GFP -x time -y A3 --json").json
    assert (report["data"]["rows"], *values(report)) == approx((8, 0.125, 0.006))


def test_the_wavelength_over_the_next_table_is_no_lost_row(handfit):
    Path("d.csv").write_text(f"600\n\nt,a\n{ROWS}\n600\n\nt,b\n{ROWS}")
    assert handfit("fit d.csv -x t -y a --table 1 --json").json["warnings"] == []


def test_a_column_called_x_is_not_offered_as_y():
    Path("d.csv").write_text("x,red,green\n" + ROWS.replace("\n", ",7\n"))
    assert User("d.csv").answer("").session.analysis.binding.response.name == "red"
