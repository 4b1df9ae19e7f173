"""Headers and labels that look like numbers, and things that look like trouble but are none."""

import json
from pathlib import Path

import pytest

from handfit.data import read_tables
from handfit.errors import InputError
from handfit.remedies import remedy

ROWS = "".join(f"{300 + x},{x}.5,{2 * x + x % 2}.25,{x * x}.75\n" for x in range(6))
LABELLED = "".join(f"s{row[2:]}" for row in ROWS.splitlines(keepends=True))
SETTINGS = "Model,Z9\nUnits,S\nScale,0.1\nRate,5\nLength,20\nGating,none\nProbe,10\nOffset,0\n\n"


def names(table):
    return [column.name for column in table.columns]


def test_a_percent_sign_is_missed_only_beside_cells_that_have_it(read):
    assert read("t,Yield (%)\n1,10.5\n2,NA\n3,<1\n4,30\n").reading.warnings == ()
    assert "'0.3'" in read("t,Yield (%)\n1,10%\n2,20%\n3,0.3\n").reading.warnings[0]


@pytest.mark.parametrize("settings", [SETTINGS, "Samples,30,30\nStart,0,0\nStep,0.5,0.5\n\n"])
def test_settings_are_no_table_but_keep_their_number(read, settings):
    runs = [f"{title}\nnm,a,b,c\n{ROWS}\n" for title in ("Before heating", "After")]
    assert read(settings + runs[0]).reading.warnings == ()
    (warning,) = read(settings + "".join(runs)).reading.warnings
    assert ("--table 3" in warning, "'After'" in warning, "Model" in warning) == (True, True, False)
    assert read(settings + "".join(runs), table="after").reading.number == 3
    assert list(read_tables((settings + "".join(runs)).encode(), "test")) == ["table 2", "table 3"]


@pytest.mark.parametrize(
    ("first", "rows"),
    [(",30.0,40.0,50.0", ROWS), (",9,3,1", ROWS), (",0.1,0.2,0.4", LABELLED), ("id,10,20,30", LABELLED)],
)
@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_a_header_of_numbers_is_no_row(read, first, rows, separator):
    content = f"Scan\n{first}\n{rows}".replace(",", separator)
    table = read(content)
    assert len(table) == 6
    assert "--header" in " ".join(table.reading.warnings)
    assert names(read(content, header="2"))[1:] == first.split(",")[1:]


def test_unordered_numbers_after_a_blank_corner_are_a_toss_up(read):
    refusal = read(f",5,1,3\n{ROWS}").columns[1].refusal
    assert "--header 1" in refusal and "--header none" in refusal
    assert [len(read(f",5,1,3\n{ROWS}", header=each)) for each in ("1", "none")] == [6, 7]
    assert read(f"nm,a,b,c\n,1,2,3\n{ROWS}").reading.warnings == ()
    assert "--header 1-2" in read(f"nm,Heat,Cold,\n,1,2,3\n{ROWS}").reading.warnings[0]


@pytest.mark.parametrize("above", ["Gain,2,,\nnm,0.1,0.2,0.3", "Scan\nnm,0.1,0.2"])
def test_a_mostly_numeric_header_that_was_passed_over_is_suggested(read, above):
    assert "--header 2" in read(f"{above}\n{ROWS}").reading.warnings[0]


def test_a_name_in_a_line_that_was_not_the_header_points_to_it(read):
    with pytest.raises(InputError, match=remedy("header", "1")):
        read(f"0,25.5,37.5,42.5\n{ROWS}").column("37.5")


@pytest.mark.parametrize("header", ['"  f(Hz)    a    b   c"', '"f(Hz),a,b,c"', '"f(Hz) a b c",,,'])
def test_names_in_one_quoted_cell(read, header):
    assert names(read(f'"Sweep"\n6\n{header}\n{ROWS}')) == ["f(Hz)", "a", "b", "c"]
    assert names(read(f'"A title of four"\n{ROWS}'))[0] == "column1"


def test_an_empty_x_suggests_the_row(handfit):
    Path("d.csv").write_text("t,v\n,1\n,2\n,4\n")
    ran = handfit("fit d.csv -x t -y v")
    assert (ran.status, "-x row" in ran.err) == (2, True)


def batches(one, other, count=4):
    rows = (
        f"{label},{x},{x * slope + x % 2}\n"
        for slope, label in enumerate((one, other), 1)
        for x in range(count)
    )
    return "batch,x,y\n" + "".join(rows)


@pytest.mark.parametrize("labels", [("1.1", "1.10"), ("1E3", "1D3"), ("01", "1")])
def test_labels_that_read_as_one_number_are_a_toss_up(handfit, read, labels):
    Path("d.csv").write_text(batches(*labels))
    line = "fit d.csv -x x -y y --by batch --format jsonl"
    assert handfit(line).refuses("--as-text --as-number batch")
    assert [len(handfit(line, way, "batch").out.splitlines()) for way in ("--as-text", "--as-number")] == [
        2,
        1,
    ]
    assert handfit("fit d.csv -x x -y y").status == 0


def test_also_deep_in_a_large_file_but_not_for_units_or_zero(read):
    content = batches("1.1", "1.10", 40_000) + "".join(f"1.1,{x},{x}\n" for x in range(20_000))
    assert "'1.10'" in read(content).column("batch").label_refusal
    for labels in (("1 uM", "1000 nM"), ("0.0", "-0.0")):
        assert read(batches(*labels)).column("batch").label_refusal == ""


@pytest.mark.parametrize(
    ("content", "options", "setup", "rows"),
    [
        (f",0.3,0.4,0.5\n{ROWS}", {}, {"x": "column2", "y": "column3"}, [7]),
        (f'"  f    a    b   c"\n{ROWS}', {}, {"x": "column1", "y": "column3"}, [6]),
        (f"<Run>\n<Cells>\n{ROWS}</Cells>\n", {}, {"x": "column1", "y": "column3"}, [6]),
        (batches("1.1", "1.10"), {}, {"x": "x", "y": "y", "grouping": {"by": ["batch"]}}, [8]),
        (f"{SETTINGS}nm,a,b,c\n{ROWS}", {"table": "all"}, {"x": "nm", "y": "b"}, [None, 6]),
    ],
    ids=range(5),
)
def test_a_workspace_of_format_2_reads_its_file_as_it_did(handfit, content, options, setup, rows):
    Path("d.csv").write_text(content)
    body = {"source": {"kind": "file", "name": "d.csv", "options": options}, "setup": setup}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    records = map(json.loads, handfit("fit w.handfit --format jsonl").out.splitlines())
    assert [each.get("best", {}).get("n") for each in records] == rows


@pytest.mark.parametrize(
    ("content", "options", "x", "y"),
    [
        ("Scan\n  9  3  1\n" + ROWS.replace(",", "  "), {"header": "2"}, "9", "3"),
        (f'"f,a,b,c"\n{ROWS}', {}, '"f', "a"),
        (f"Log,A,B,C,D\nt,u,v,w\ns,V,V,V\n,,Min,Smp\n{ROWS}", {}, "Log t", "A u"),
    ],
    ids=range(3),
)
def test_a_workspace_of_format_2_and_its_command_keep_the_names_of_then(handfit, content, options, x, y):
    """Release 2.0.0 gave these names to the first two columns, whose slope is 1."""
    Path("d.csv").write_text(content)
    body = {"source": {"kind": "file", "name": "d.csv", "options": options}, "setup": {"x": x, "y": y}}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 2, "workspace": body}))
    for line in ("fit w.handfit", handfit("fit w.handfit --command").out.removeprefix("handfit")):
        assert handfit(line, "--json").json["best"]["params"]["slope"]["value"] == pytest.approx(1)
