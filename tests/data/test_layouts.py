"""Finding the table, its header and its end among other lines."""

import numpy as np
import pytest

from handfit.errors import InputError
from handfit.remedies import remedy
from support.messages import numbers_in

X, Y = [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8]
ROWS = "1,2.1\n2,3.9\n3,6.2\n4,7.8\n"
SPACED = ROWS.replace(",", "  ")


def written(form):
    return "".join(form.format(x=x, y=y) + "\n" for x, y in zip(X, Y, strict=True))


def names(table):
    return [column.name for column in table.columns]


def warnings(table):
    return " ".join(table.reading.warnings)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + ROWS,
        ("x,y\n" + ROWS).replace("\n", "\r"),
        ("x,y\n" + ROWS).replace("\n", ",\r\n"),
        ("x,y\n" + ROWS).replace("\n", "\n\n"),
        ("x,y\n" + ROWS).replace(",", " | "),
        ("x,y\n" + ROWS).replace(",", "\t\t"),
        ("x,y\n" + ROWS).replace(",", ";").replace(".", ","),
        ("x,y\n" + ROWS).replace(",", " ").replace(".", ","),
        "x,y\n" + ROWS.rstrip(),
        "sep=:\n" + ("x,y\n" + ROWS).replace(",", ":"),
        "Run 7, bench 2\n\nGain,2\nOperator,Ann\nx,y\n" + ROWS + "\nSigned by the operator\n",
        "# made today\n# x y\n" + SPACED,
        "#x,y\n" + ROWS,
        "#! FIELDS x y\n#! SET a\n" + SPACED,
        "".join(f'"{line}"\n' for line in ("x,y\n" + ROWS).split()),
        "Kind,plain\nGain,2\nRate,5\nMode,fast\nx,y\n" + ROWS,
        "Data:  x  y\n" + SPACED,
        "x y\n---- ----\n" + SPACED,
        "Inputs,Outputs\nx,y\n" + ROWS,
        "x,y\ns,mV\n" + ROWS,
        "x y\n# first run\n" + SPACED,
        "x,y\n" + ROWS.replace("3.9", "3.9 # checked twice"),
        "| x | y |\n|---|---|\n" + "".join(f"| {x} | {y} |\n" for x, y in zip(X, Y, strict=True)),
        '"x" "y"\n' + "".join(f'"{row}" {x} {y}\n' for row, x, y in zip("5678", X, Y, strict=True)),
        "x,y,,Gain,5\n" + ROWS.replace("2.1", "2.1,,Rate,6"),
        "Sig1\tx\nSig2\ty\nMethod\t1: ramp\tfast\tdry\tonce\nStart\n" + ROWS.replace(",", "\t"),
        "# Column 1: x\n# Column 2: y\n# made on a cold day\n" + SPACED,
        'VARIABLES = "x", "y"\nZONE T="one", I=4, F=POINT\n' + SPACED,
        '("x" "y")\n' + SPACED,
        "x,y\nStartOfData\n" + ROWS,
        "x,y\n" + written("({x}, {y})"),
        "Ready\n" + written("x={x}, y={y}"),
        written("x:{x} y:{y}"),
        written("x: {x}\ty: {y} mV"),
        written("x = {x} y = {y}"),
        "10:00:00.000 -> x,y\n" + written("10:00:0{x}.125 -> {x},{y}"),
        "x\ty\n" + written("{x}\t({y}dB,45.0°)"),
        '"Log","A","B","C","D","E"\n"t","n","x","y"\n"TS","RN","V","C"\n"","","Min","Smp"\n'
        + written('"2024-03-01 10:00",{x},{x},{y}'),
        "x,y\n" + ROWS + "\0\0\0\0\0\0\0\0\0\0\0\0",
    ],
)
def test_reads_the_same_table_without_a_warning(read, text):
    table = read(text)
    assert table.column("x").values.tolist() == X
    assert table.column("y").values.tolist() == Y
    assert table.reading.warnings == ()


@pytest.mark.parametrize(
    ("after", "named"),
    [
        ("Total,20\n", ["line 6", "'Total,20'", "--totals keep"]),
        ("\nMean,5\nSD,2\n", ["lines 7-8", "--totals keep"]),
        ("\n2.5,5\n", ["line 7", "--totals keep"]),
        (",20\n", ["line 6", "--totals keep"]),
        ("\nSlope,1.9\n", ["line 7", "'Slope,1.9'"]),
        ("5,6,7\n", ["line 6", "'5,6,7'"]),
        ("5", ["'5'", "--lines 1-6"]),
        ("a,b\n1,2\n3,4\n", ["--table 2", "2 rows"]),
        ("\n1,2,3\n4,5,6\n", ["--table 2", "lines 7-8"]),
    ],
)
def test_what_follows_the_rows_is_left_out_and_named(read, after, named):
    table = read("x,y\n" + ROWS + after)
    assert table.column("y").values.tolist() == Y
    assert [each for each in named if each not in warnings(table)] == []


@pytest.mark.parametrize("between", ["x,y\n", "\nx,y\n", "paused\n", "5,6,7\n", "#5,6\n", "Subtotal,20\n"])
def test_rows_go_on_after_an_interruption_that_is_named(read, between):
    table = read("x,y\n" + ROWS + between + ROWS)
    line = 5 + between.count("\n")
    assert table.column("y").values.tolist() == Y + Y
    assert table.lines(np.array([3, 4])).tolist() == [5, line + 1]
    assert f"line {line} " in warnings(table)


@pytest.mark.parametrize(
    "text",
    [
        f"Run 1\nx y\n{SPACED}took 3 s\nRun 2\nx y\n{SPACED * 2}",
        f"# x y\n{SPACED}\n\n# x z\n{SPACED * 2}",
        f"x,y\nStep: R=1K  (1/2)\n{ROWS}Step: R=2K  (2/2)\n{ROWS * 2}",
        f"4\n{SPACED}8\n{SPACED * 2}",
        f"{SPACED}&\n{SPACED * 2}",
    ],
)
def test_takes_the_largest_table_unless_told_otherwise(read, text):
    assert len(read(text)) == 8
    assert (len(read(text).reading.tables), "--table 1" in warnings(read(text))) == (2, True)
    assert len(read(text, table="1")) == 4
    with pytest.raises(InputError, match=r"--table.*1:.*2:"):
        read(text, table="3")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (ROWS, ["column1", "column2"]),
        ("Gain,2\nOffset,3\n" + ROWS, ["column1", "column2"]),
        ("Time (s) Temp [°C]\n" + SPACED, ["Time (s)", "Temp [°C]"]),
        ("Body mass  Flipper length\n" + SPACED, ["Body mass", "Flipper length"]),
        ("Wave,Dark\n[nm],[counts]\n" + ROWS, ["Wave (nm)", "Dark (counts)"]),
        ("axis,1\nsecond,Volt\n" + ROWS, ["axis (second)", "1 (Volt)"]),
        ("nm,1,2\n400,5,6\n401,7,8\n402,1,2\n", ["nm", "1", "2"]),
        ("land,1990,2000\nA,1.5,2\nB,2,3\nC,4,5\n", ["land", "1990", "2000"]),
        ("A,,B,\nx,y,x,y\n1,2,3,4\n", ["A x", "A y", "B x", "B y"]),
        ("y,y,,y_2\n1,2,3,4\n", ["y", "y_3", "column3", "y_2"]),
        ("x,y,note\n" + ROWS, ["x", "y", "note"]),
        ("sample,error\na,1\nb,2\n", ["sample", "error"]),
        (
            "#  decimal  mean  n  days\n#  date     CO2\n   1958.2   31.5  1  3\n",
            ["decimal date", "mean CO2", "n", "days"],
        ),
        (
            '@ xaxis label "t (ps)"\n@ yaxis label "(K)"\n@ s0 legend "Heat"\n' + SPACED,
            ["t (ps)", "Heat (K)"],
        ),
        ("x\x1b[2J,[b]y\n" + ROWS, ["x\\x1b[2J", "[b]y"]),
    ],
)
def test_headers(read, text, labels):
    assert [column.label for column in read(text).columns] == labels


def test_a_header_that_does_not_match_the_rows_is_reported_and_can_be_overruled(read):
    text = "x,y\n1,2.5,9\n2,3.5,8\n3,4.5,1\n"
    assert names(read(text)) == ["column1", "x", "y"]
    assert read(text).columns[0].is_index
    assert "--row-names no" in warnings(read(text))
    assert names(read(text, row_names="no")) == ["x", "y", "column3"]


def test_positions_count_every_field_and_settings_beside_the_rows_are_no_columns(read):
    table = read("Length,2500,,0,1.5,\nSource,CH1,,1,2.5,\n,,,2,3.5,\n,,,3,4.5,\n,,,4,5.5,\n")
    assert [column.position for column in table.columns] == [4, 5]
    assert table.column("5").values.tolist() == [1.5, 2.5, 3.5, 4.5, 5.5]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("  x    y    z\n  1  2.5  3.5\n  2       4.5\n  3  4.5  5.5\n", [3.5, 4.5, 5.5]),
        ("  x    y    z\n  1  2.5  3.5\n  2*****  4.5\n  3  4.5  5.5\n", [3.5, 4.5, 5.5]),
        ("city        pop\nNew York    8.3\nLos Angeles 3.9\nBoston      0.7\n", [8.3, 3.9, 0.7]),
        (" 1.00E+00-2.00E+00\n 2.00E+00-3.00E+00\n", [-2, -3]),
    ],
)
def test_fixed_widths(read, text, last):
    assert read(text).columns[-1].values.tolist() == last


def test_a_short_row_between_spaces_is_not_guessed_at(read):
    table = read("x y z\n1 2 3\n4 6\n7 8 9\n10 11 12\n")
    assert len(table) == 3
    assert "line 3" in warnings(table)


def test_quotes_may_hold_line_ends_but_a_stray_one_swallows_nothing(read):
    table = read('n,x\n"a\nb",1\n5" disk,2\n"open,3\nz,4\n')
    assert table.column("x").values.tolist() == [1, 2, 3, 4]
    assert table.lines(np.arange(4)).tolist() == [2, 4, 5, 6]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x,1,2,3,4\ny,2.1,3.9,6.2,7.8\n", "--transpose"),
        ("s,x,y\nA,1,2\nB,2,3\nC,3,7\nD,4,8\n\nFit,2.1,0.3\n", "--lines 2-5"),
        (f"{SPACED}\n\n{SPACED}", "--lines 1-4"),
        ("y\n1,5\n2,5\n3,25\n", "--separator semicolon"),
    ],
)
def test_a_reading_that_could_be_wrong_says_so(read, text, said):
    assert said in warnings(read(text))


def test_labels_that_are_data_stay(read):
    assert len(read("name,y\nAnn,1\nMax,2\nBo,3\nCy,4\nDi,5\nN,6\n")) == 6
    assert len(read("stat,y\nmean,1\nmedian,2\nmean,3\nmedian,4\n")) == 4
    assert len(read("id,x\n#1,2\n#2,3\n#3,4\n")) == 3


@pytest.mark.parametrize("last", ["12,12.1", "12,7", "12,12."])
def test_a_last_line_with_all_its_fields_is_a_row(read, last):
    table = read("x,y\n" + "".join(f"{x},{x}.125\n" for x in range(12)) + last)
    assert (len(table), table.column("y").values[-1]) == (13, float(last[3:]))
    assert "--lines 1-13" in warnings(table)


@pytest.mark.parametrize(
    ("text", "options", "expected_names", "rows"),
    [
        ("x,y\n" + ROWS, {"lines": "3-4"}, ["x", "y"], 2),
        ("x,y\n" + ROWS + "a,b,c\n" + ROWS, {"lines": "1-"}, ["x", "y"], 8),
        ("x,y\n" + ROWS, {"header": "none"}, ["column1", "column2"], 4),
        (ROWS, {"header": "1"}, ["1", "2.1"], 3),
        ("Body,Bill\nmass,depth\n" + ROWS, {"header": "1-2"}, ["Body mass", "Bill depth"], 4),
        ("a,b\nx,y\n" + ROWS, {"header": "1"}, ["a", "b"], 4),
        ("y\n1,5\n2,5\n", {"separator": "semicolon"}, ["y"], 2),
        ("n,y\na,1\nb,2\nc,4\nTotal,7\n", {"totals": "keep"}, ["n", "y"], 4),
        ("x,y\n" + ROWS + "10,20\n", {"totals": "drop"}, ["x", "y"], 4),
        ("n,y\na,1\n#b,2\nc,3\n", {"comments": "none"}, ["n", "y"], 3),
    ],
)
def test_options_overrule(read, text, options, expected_names, rows):
    table = read(text, **options)
    assert (names(table), len(table)) == (expected_names, rows)


def test_the_reading_says_what_was_done(read):
    reading = read("Title\nx;y\n1;2,5\n2;3,5\n").reading
    assert all(each in reading.summary for each in ("2 rows", "line 3", "semicolon", "comma"))
    assert reading.judged["header"] == "line 2"
    assert [role for _, _, role in reading.raw] == ["skipped", "header", "data", "data"]


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("s,x,y\nA,1,2\nB,2,3\nC,3,5\nEurope,6,10\n", {"totals": "drop"}, 3),
        ("4 2\n" + SPACED, {"lines": "2-"}, 4),
        ("0,1\n" + written("{x}.5,{y}"), {"lines": "1-"}, 5),
        ("x,y\n" + ROWS.replace(".", ","), {"row_names": "no"}, 4),
    ],
)
def test_a_layout_that_is_a_toss_up_is_refused_until_it_is_settled(read, text, options, rows):
    flag = "--" + next(iter(options)).replace("_", "-")
    assert all(flag in column.refusal for column in read(text).columns)
    table = read(text, **options)
    assert (len(table), table.columns[0].refusal) == (rows, "")


def test_columns_may_be_numbered_from_zero(read):
    assert names(read("0,1,2\n" + written("{x}.5,{y},0.5"))) == ["0", "1", "2"]


def test_runs_under_titles_share_the_header(read):
    table = read(f"x,y\nStep: R=1K  (1/2)\n{ROWS}Step: R=2K  (2/2)\n{ROWS}", table="2")
    assert (names(table), table.lines(np.array([0])).tolist()) == (["x", "y"], [8])


def test_a_line_with_other_labels_is_not_a_row(read):
    table = read(written("x={x},y={y}") + "y=9,x=5\n" + written("x={x},y={y}"))
    assert table.column("y").values.tolist() == Y + Y
    assert "line 5" in warnings(table)


@pytest.mark.parametrize("odd", ["no reply\n", "1,2,3\n"])
def test_the_same_odd_line_twice_is_no_title(read, odd):
    assert len(read(f"x,y\n{odd}{ROWS}{odd}{ROWS}")) == 8


def test_a_message_among_spaced_rows_does_not_end_the_table(read):
    assert len(read(f"x y\n{SPACED}WARNING: drift\n{SPACED}")) == 8


def test_vectors_in_groups_are_columns(read):
    table = read(written("{x} (({y} 0) (1 {x}))"))
    assert [column.values[0] for column in table.columns] == [1, 2.1, 0, 1, 1]


def test_settings_directly_over_wider_rows_are_not_their_start(read):
    settings = "PLACE,a,b,c,d,e,f,g\nHOLIDAYS,No,0,0\nPERIODS,One,1,1\n"
    table = read(settings + written("2024,1,{x},{y},5,6") * 2)
    assert table.column("4").values.tolist() == Y + Y


def test_prose_is_refused_without_reading_it_all(read):
    text = "Nothing to see here.\n" * 40_000 + "x,y\n" + ROWS
    with pytest.raises(InputError, match=r"30,000.*--lines"):
        read(text)
    assert len(read(text, lines="40002-")) == 4


def test_a_last_row_that_sums_many_is_a_total_without_a_label(read):
    table = read("x,y\n" + ROWS * 2 + "20,40\n")
    assert len(table) == 8
    assert "--totals keep" in warnings(table)


@pytest.mark.parametrize(
    "labels",
    ["Poor Fair Average Good", "Free Bound Total Other", "Low Mid High Average", "Total Free Total Free"],
)
def test_a_level_named_like_a_summary_is_data(read, labels):
    rows = zip(labels.split(), X, Y, strict=True)
    assert read("g,x,y\n" + "".join(f"{g},{x},{y}\n" for g, x, y in rows)).column("y").values.tolist() == Y


@pytest.mark.parametrize(
    "after",
    [
        "Total,10,20\n",
        "Total,10,5\n",
        "Total,,20\n",
        "Mean,2.5,5\nSD,1.29,2.5\nN,4,4\n",
        "Min,1,2.1\nMedian,2.5,5.05\n",
    ],
)
def test_a_summary_that_its_numbers_bear_out_is_left_out(read, after):
    table = read("g,x,y\n" + written("s,{x},{y}") + after)
    assert (table.column("y").values.tolist(), table.column("g").levels) == (Y, ("s",))
    assert "--totals keep" in warnings(table)


def test_subtotals_are_left_out(read):
    table = read("g,x,y\n" + (written("s,{x},{y}") + "Subtotal,10,20\n") * 2 + "Total,20,40\n")
    assert table.lines(np.arange(len(table))).tolist() == [2, 3, 4, 5, 7, 8, 9, 10]


def test_a_mean_that_only_half_adds_up_is_a_toss_up(read):
    text = "g,x,y\n" + written("s,{x},{y}") + "Mean,2.5,77\n"
    assert "--totals drop" in read(text).column("y").refusal
    assert [len(read(text, totals=choice)) for choice in ("drop", "keep")] == [4, 5]


def test_a_last_row_with_an_odd_first_cell_is_a_row(read):
    assert read("id,x,y\n" + written("{x},{x},{y}") + "5b,5,9.9\n").column("y").values.tolist() == [*Y, 9.9]


@pytest.mark.parametrize("length", [60, 400, 9000])
def test_a_quoted_cell_may_have_many_lines(read, length):
    note = "\n".join(f"remark {number}" for number in range(length))
    table = read(f'x,y,note\n1,2.1,a\n2,3.9,"{note}"\n3,6.2,b\n4,7.8,c\n')
    assert (table.column("y").values.tolist(), table.reading.warnings) == (Y, ())
    assert table.lines(np.arange(4)).tolist() == [2, 3, length + 3, length + 4]


def test_ditto_marks_swallow_no_rows(read):
    assert read("x,y,note\n" + written('{x},{y},"')).column("y").values.tolist() == Y


@pytest.mark.parametrize(
    "form",
    [
        "[09:15:0{x}] {y}",
        "[09:15:0{x}.250] {x},{y}",
        "[09:15:0{x}]\t{y}",
        "[09:15:0{x}],{y}",
        "[2024-03-01 09:15:0{x}] {y}",
        "[2024-03-01T09:15:0{x}] INFO n={x} T={y}",
        "[   {x}.500000] {y}",
        "[2024-03-01 09:15:0{x},123] {y}",
        "(09:15:0{x}) {y}",
    ],
)
def test_a_clock_in_brackets_is_a_column(read, form):
    columns = read(written(form)).columns
    assert any(each.values.tolist() == Y for each in columns)
    clock = [each for each in columns if each.kind == "time"] or columns[:1]
    assert np.diff(clock[-1].values) == pytest.approx(1)


def test_a_header_need_not_name_the_stamp(read):
    assert read("x,y\n" + written("[09:15:0{x}] {x},{y}")).column("y").values.tolist() == Y


@pytest.mark.parametrize(
    "text",
    [
        "x,1,2,3,4\ny,2.1,3.9,6.2,7.8\n",
        "Run 7\nGain;2\nx (s);1;2;3;4\ny;2,1;3,9;6,2;7,8\n",
        "# made today\nx 1 2 3 4\ny 2.1 3.9 6.2 7.8",
        "well\tA1\tA2\tA3\tA4\nx\t1\t2\t3\t4\ny\t2.1\t3.9\t6.2\t7.8\n",
    ],
)
def test_variables_in_rows(read, text):
    table = read(text, transpose="yes")
    assert (table.column("x").values.tolist(), table.column("y").values.tolist()) == (X, Y)
    assert table.reading.warnings == ()
    assert "--transpose" in read(text).reading.advice
    with pytest.raises(InputError, match=remedy("transpose")):
        read(text).column("y")


def test_rows_may_be_longer_than_a_table_may_be_wide(read):
    row = ",".join(map(str, range(25_000)))
    assert len(read(f"x,{row}\ny,{row}\n", transpose="yes")) == 25_000


@pytest.mark.parametrize(
    "sentence",
    [
        "These notes say nothing of use here.",
        "Note {} says that the bench, as ever, was level.",
        "line {} of prose",
        "Remark {}: nothing happened",
    ],
)
def test_a_table_after_much_prose(read, sentence):
    above, below = ("".join(sentence.format(n) + "\n" for n in range(count)) for count in (6000, 300))
    assert read(above + "x,y\n" + ROWS + below).column("y").values.tolist() == Y


@pytest.mark.parametrize(
    ("factor", "data"),
    [("1", "400 145 133 188\n403 310 346 396"), ("1", "400A45J2\n403C10L6"), ("0.01", "1 5\n2 6")],
)
def test_packed_or_scaled_jcamp_is_refused_by_name(read, factor, data):
    text = f"##TITLE=invented\n##JCAMP-DX=4.24\n##YFACTOR={factor}\n##XYDATA=(X++(Y..Y))\n{data}\n##END=\n"
    with pytest.raises(InputError, match="JCAMP"):
        raise InputError(read(text).columns[0].refusal)


def test_jcamp_with_a_pair_to_a_line_is_read(read):
    column = read(f"##JCAMP-DX=4.24\n##YFACTOR=1.0\n##XYPOINTS=(XY..XY)\n{ROWS}##END=\n").columns[1]
    assert (column.values.tolist(), column.refusal) == (Y, "")


@pytest.mark.parametrize("label", ["Average", "Total"])
def test_the_third_row_of_a_straight_line_is_no_sum(read, label):
    assert len(read(f"g,x,y\na,1,2\nb,2,4\n{label},3,6\nd,4,8\n")) == 4


@pytest.mark.parametrize(
    "text", ["x y\n1 250 mV\n2 980 mV\n3 1.26 V\n", "x,y,unit\n1,250,mV\n2,980,mV\n3,1.26,V\n"]
)
def test_a_unit_that_changes_in_a_field_of_its_own(read, text):
    assert read(text).column("y").values == pytest.approx([250, 980, 1260])
    assert read(text, convert="no").column("y").text(2) == "1.26"


def test_units_between_two_numbers_convert_neither(read):
    table = read("x,unit,y\n1,mV,250\n2,mV,980\n3,V,1.26\n")
    assert table.column("x").values.tolist() == [1, 2, 3]
    assert "mV" in warnings(table)


PAIRS = "".join(f"{x},{2 * x}\n" for x in range(1, 7))
LABELLED = "".join(f"t={x} v={2 * x}\n" for x in range(1, 7))


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (f"x,y\n{PAIRS}#7,14\n", "#7,14"),
        (f"x,y\n#0,0\n{PAIRS}", "#0,0"),
        (
            f"x,y\n{PAIRS}" + "".join(f"a remark on {each} here\n" for each in "abcdefghijklmn") + "7,14\n",
            "7,14",
        ),
        (f"{LABELLED}t=7 v=14 OVERLOAD\n", "OVERLOAD"),
        (f"{LABELLED}t=7 w=3\n", "w=3"),
        (LABELLED.replace("t=4", "t=3.5 v=9 OVERLOAD\nt=4"), "OVERLOAD"),
        (LABELLED.replace("t=2", "the sensor was reset here\nt=2"), "reset"),
        ("town x\n" + "".join(f"{name} {x}\n" for x, name in enumerate("abcdef")) + "New York 7\n", "York"),
    ],
)
def test_a_line_that_may_be_a_row_is_never_left_out_in_silence(read, text, lost):
    table = read(text)
    assert len(table) == 6
    assert lost in " ".join(table.reading.warnings)


def test_packed_jcamp_is_refused_under_a_comment_too(read):
    table = read("$$ export\n##TITLE=invented\n##XYDATA=(X++(Y..Y))\n1 2 3 4\n4 5 6 7\n7 8 9 1\n")
    assert "JCAMP" in table.columns[0].refusal


def test_tables_that_are_alike_say_what_range_they_cover(read):
    spectra = [
        f"Region\nenergy,counts\n{top},5\n{top - 1},7\n{top - 2},6\n{top - 3},2\n" for top in (1200, 550)
    ]
    first, second = read("\n\n".join(spectra)).reading.tables
    assert {1200, 1197} <= set(numbers_in(first)) and {550, 547} <= set(numbers_in(second))
