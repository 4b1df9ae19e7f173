"""What users type and save by habit either means what they meant, or is answered. The tables are invented."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from pytest import approx

from support.user import User

X = np.arange(1.0, 9)
Y = np.array([2.1, 3.9, 6.2, 8.1, 9.8, 12.3, 13.9, 16.4])


@pytest.fixture(autouse=True)
def table():
    Path("d.csv").write_text("x,y\n" + "".join(map("{},{}\n".format, X, Y)))


def workbook(name, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(name)


def slope(record):
    return record["best"]["params"]["slope"]["value"]


def test_rows_must_meet_every_filter(handfit):
    record = handfit("fit d.csv --where 'x < 3 or x > 5' --where 'x < 8' --json").json
    kept = [0, 1, 5, 6]
    assert (record["best"]["n"], slope(record)) == (4, approx(np.polyfit(X[kept], Y[kept], 1)[0]))


def test_an_option_of_one_value_is_not_given_two(handfit):
    assert handfit("fit d.csv --split 0.2 --split 0.5").refuses("--split 0.2 0.5")
    assert handfit("fit d.csv -x x -x x --json").json["data"]["x"] == "x"


def test_groups_over_replicates_keep_the_name_of_x_and_stack_by_two_patterns(handfit):
    rows = [[x, y, y + 1, 3 * y, 3 * y + 1] for x, y in zip(X, Y, strict=True)]
    header = [["Dose (mM)", "Wild", None, "Mutant", None], [None, "rep 1", "rep 2", "rep 1", "rep 2"]]
    workbook("w.xlsx", [*header, *rows], ["B1:C1", "D1:E1"])
    record = handfit("fit w.xlsx --stack 'Wild*' --stack 'Mutant*' -x Dose -y value --json").json
    assert (record["best"]["n"], slope(record)) == (32, approx(2 * np.polyfit(X, Y, 1)[0]))
    assert handfit("fit w.xlsx -x 1 -y 2 --rules 3.0 --json").json["data"]["x"] == "column1"
    assert handfit("fit w.xlsx -x 1 -y 2 --format methods").out.count("(mM)") == 1


@pytest.mark.parametrize("header", ["Week {}", "day_{}", "Time{}"])
def test_stacked_moments_are_numbers(handfit, header):
    Path("m.csv").write_text(f"mouse,{','.join(map(header.format, (0, 2, 6)))}\na,1,5,13\nb,2,6,14\n")
    assert slope(handfit("fit m.csv --stack t=2-4 -x t -y value --json").json) == approx(2)
    assert handfit("fit m.csv --stack t=2-4 -x t -y value --rules 3.0").refuses("text")


@pytest.fixture
def plate():
    """Drug p is in rows A and B, with a slope of 1, and q in row C, with 5. The doses are 1 to 4."""
    readings = [
        [letter, *(gain * X[:4] + [0.1, -0.1, -0.1, 0.1])]
        for letter, gain in zip("ABC", (1, 1, 5), strict=True)
    ]
    workbook("plate.xlsx", [[None, "Temperature: 24.1 °C"], ["<>", 1, 2, 3, 4], *readings])
    drugs = [["drug", 1, 2, 3, 4], ["A", "p"], ["B"], ["C", "q"], []]
    doses = [["dose", 1, 2, 3, 4], ["A", 1, 2, 3, 4], ["B"], ["C"]]
    workbook("map.xlsx", [*drugs, *doses], ["B2:E3", "B4:E4", *(f"{each}7:{each}9" for each in "BCDE")])
    return "fit plate.xlsx --plate --join map.xlsx -x dose -y value"


def test_a_merged_cell_of_a_map_holds_for_all_its_wells(handfit, plate):
    best = handfit(f"{plate} --by drug --share none --json").json["best"]
    assert [best["n"], *(best["params"][f"slope[{each}]"]["value"] for each in "pq")] == approx([12, 1, 5])


def test_so_it_does_in_a_list_of_wells(handfit, plate):
    wells = [[f"{row}{column}", "pq"[row == "C"]] for row in "ABC" for column in range(1, 5)]
    workbook("list.xlsx", [["well", "kind"], *wells], ["B2:B9", "B10:B13"])
    assert handfit(f"{plate} --join list.xlsx --where 'kind==\"p\"' --json").json["best"]["n"] == 8


def test_a_block_of_wells_is_excluded_and_the_methods_count_those_outside_the_fit(handfit, plate):
    assert slope(handfit(f"{plate} --exclude A1:B4 --json").json) == approx(5)
    assert (
        "2 rows (excluded)"
        in handfit(f"{plate} --exclude C1:C2 --where 'drug==\"p\"' --format methods").prose
    )


def test_across_plates_the_well_is_not_the_first_offer_of_groups():
    rows = [
        f"{row}{dose},{row},{dose},{dose * gain}" for gain in (1, 1.1) for row in "AB" for dose in (1, 2, 3)
    ]
    Path("two.csv").write_text("\n".join(["well,drug,x,y", *rows, ""]))
    assert User("two.csv").ask("g", "").workspace.setup.grouping.by == ("drug",)


def test_a_typed_decimal_comma_is_not_two_values(handfit):
    Path("de.csv").write_text(Path("d.csv").read_text().replace(",", ";").replace(".", ","))
    assert handfit("fit de.csv --invert 4,5").refuses("4.5")
    assert "4.5" in User("de.csv").ask("p", "y=4,5").screen
    for file, typed, count in (
        ("d", "4,5", 2),
        ("de", "'4, 5'", 2),
        ("de", "4,5,6", 3),
        ("de", "4 --predict 5", 2),
    ):
        assert len(handfit(f"fit {file}.csv --json --predict {typed}").json["predictions"]) == count


@pytest.mark.parametrize("option", ["-o", "--rows"])
def test_text_is_not_written_under_a_workbooks_name(handfit, option):
    assert handfit(f"fit d.csv {option} out.XLSX").refuses(".csv")
    assert not Path("out.XLSX").exists()


@pytest.mark.parametrize(("blank", "is_doubted"), [(0.2, True), (0, False)])
def test_relative_noise_is_doubted_once_the_blanks_lie_about_zero(fit, blank, is_doubted):
    x = np.repeat([0.0, 1, 2, 4, 8, 16], 3)
    y = (0.2 + x) * np.tile([0.96, 1.01, 1.035], 6) - blank
    checks = fit("--noise relative", x=x, y=y)["checks"]
    assert ("spread" in [each["kind"] for each in checks]) == is_doubted


def test_the_filter_that_a_lack_of_unknowns_suggests_finds_them(handfit):
    Path("u.csv").write_text(Path("d.csv").read_text() + ",7\n")
    assert "missing(x)" in handfit("fit u.csv --unknowns --where 'x > 1'").note("no unknowns").remedy
    record = handfit("fit u.csv --unknowns --where '(x > 1) or missing(x)' --json").json
    assert (record["best"]["n"], len(record["inversions"])) == (7, 1)


def test_lines_keeps_the_samples_after_a_gap(handfit):
    Path("s.csv").write_text(Path("d.csv").read_text() + ",\nProbe 1,7\nProbe 2,9\n")
    gain, offset = np.polyfit(X, Y, 1)
    found = handfit("fit s.csv --lines 1-12 --unknowns --json").json["inversions"]
    assert [each["x"] for each in found] == approx([(7 - offset) / gain, (9 - offset) / gain])


@pytest.mark.parametrize("options", ["", "--share slope"])
def test_labels_that_were_not_filled_down_are_named_as_the_cause(handfit, options):
    labels = ["a", "", "", "", "b", "", "", ""]
    Path("g.csv").write_text("arm,x,y\n" + "".join(map("{},{},{}\n".format, labels, X, Y)))
    assert handfit(f"fit g.csv --by arm {options}").refuses("arm 6")


def test_merge_does_not_pass_for_joining_columns(handfit):
    assert "--stack" in handfit("fit anscombe -x x1 -y y1 -y y2 --merge").err


@pytest.mark.parametrize(
    ("word", "preset"),
    [("4PL", "dose-response"), ("ic50", "dose-response"), ("5pl", "five-parameter-logistic")],
)
def test_an_abbreviation_leads_to_its_preset(handfit, word, preset):
    assert handfit(f"fit d.csv -m {word}").refuses(preset)
