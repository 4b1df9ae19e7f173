"""Numbers, missing values, text, dates and durations as people and instruments spell them."""

from datetime import date, datetime

import numpy as np
import pytest

from handfit.errors import InputError
from support.messages import names


@pytest.fixture
def column(read):
    """Reads these cells as the second column of a table, and gives it with the warnings."""

    def column(cells, separator="\t", name="y", **options):
        rows = [f"x{separator}{name}", *(f"{row}{separator}{cell}" for row, cell in enumerate(cells))]
        table = read("\n".join(rows) + "\n", **options)
        return table.column("2"), " ".join(table.reading.warnings)

    return column


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["0.1D+01", "-2.5d-1", "0.1234-100"], [1, -0.25, 0.1234e-100], ""),
        (["1,5", "-2,25E2"], [1.5, -225], ""),
        (["1,234.5", "12,345,678", "1,200"], [1234.5, 12345678, 1200], ""),
        (["1.234,5", "1.200"], [1234.5, 1200], ""),
        (["1\xa0234,5", "2'000"], [1234.5, 2000], ""),
        (["−1.5", "(-2)", "3-", "１２"], [-1.5, -2, -3, 12], ""),
        (["$1,200", "-$3", "($4)"], [1200, -3, -4], "$"),
        (["980 mV", "1.001 V", "990mV", "20 µV"], [980, 1001, 990, 0.02], "mV"),
        (["1 kΩ", "470 Ohm", "2.2 MΩ"], [1, 0.47, 2200], "kΩ"),
        (["30 s", "45 s", "2 min", "1.5 h"], [30, 45, 120, 5400], "s"),
        (["0", "5 mg/L", "7 µg/mL", "2 g/L"], [0, 5, 7, 2000], "mg/L"),
        (["3 cm²", "50 mm^2"], [3, 0.5], "cm²"),
        (["5%", "6.5 %"], [5, 6.5], "%"),
        (["5 mm", "6mm", "7"], [5, 6, 7], "mm"),
        (["0.30000000000000004", "1e-320"], [0.30000000000000004, 1e-320], ""),
    ],
)
def test_numbers(column, cells, values, unit):
    read, _ = column(cells)
    assert (read.values.tolist(), read.unit, read.refusal) == (values, unit, "")


@pytest.mark.parametrize("mark", ".,")
def test_a_flag_changes_no_other_number(column, mark):
    """Without the flag, the cells are converted all at once."""
    cells = [cell.replace(".", mark) for cell in ("1.5", "-.25", "+7", "1e3", "2D3", "1.5d-2", "007", "")]
    plain, flagged = (column([*cells, last], ";")[0].values[:-1] for last in ("1", "OVRFLW"))
    for values in (plain, flagged):
        np.testing.assert_array_equal(values, [1.5, -0.25, 7, 1000, 2000, 0.015, 7, np.nan])


def test_flags_are_named_and_leave_the_column_numeric(column):
    read, _ = column(["1", "NA", "", "OVRFLW", "<0.05", "#DIV/0!", "inf", "1e999", "2"])
    assert read.kind == "number"
    assert np.isnan(read.values[1:-1]).all()
    assert read.unreadable == {3: "OVRFLW", 4: "<0.05", 5: "#DIV/0!", 6: "inf", 7: "1e999"}


@pytest.mark.parametrize("cells", [["5 mV", "6 mV", "1 approx"], ["1.5", "2.5", "3,5"], ["1", "2", "3 k"]])
def test_a_number_unlike_the_rest_is_left_out_with_a_warning(column, cells):
    read, said = column(cells)
    assert read.unreadable == {2: cells[2]}
    assert cells[2] in said


@pytest.mark.parametrize(
    ("cells", "separator", "readings"),
    [
        (["1,234", "2,345"], "\t", (2345, 2.345)),
        (["987", "1.234"], ";", (1.234, 1234)),
        (["1.000", "1.234"], ";", (1.234, 1234)),
        (["987", "1.234"], "\t", (1.234, 1234)),
        (['"1,234"', '"2,345"'], ",", (2345, 2.345)),
    ],
)
def test_a_mark_that_could_be_either_is_refused_until_it_is_given(column, cells, separator, readings):
    assert "--decimal" in column(cells, separator)[0].refusal
    as_point, as_comma = (column(cells, separator, decimal=mark)[0] for mark in ("point", "comma"))
    assert (as_point.values[1], as_comma.values[1]) == readings
    assert not as_point.refusal


def test_other_columns_settle_the_mark(read):
    assert read("x\ty\n0,5\t1,234\n1,5\t2,345\n").column("y").values.tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        ([315.7, 317.4, -99.99, 316.1], 1),
        ([5, 4000, -9999, 20000], 1),
        ([1.5, 2.5, 9.9e37, 999], 2),
        ([1.5, 99, 2.5, 99], 2),
        ([-80, -99.99, -60, -90], 0),
        ([-120, -99.99, 50], 0),
        ([10, 500, 999], 0),
        ([12, 15, 99.9], 0),
        ([1e28, 1e29, 1e30], 0),
    ],
)
def test_a_code_is_missing_only_where_it_stands_apart(column, cells, missing):
    read, said = column(cells)
    assert len(read.unreadable) == np.isnan(read.values).sum() == missing
    assert ("--missing none" in said) == bool(missing)
    assert not np.isnan(column(cells, missing="none")[0].values).any()


def test_codes_can_be_given(column):
    assert column([3, -1, 5, -9999], missing="-1")[0].unreadable == {1: "-1"}


def test_text(column):
    read, said = column(["e\u0301", "é", "NA", "None", "NONE", "a\x07"])
    assert read.levels == ("NONE", "None", "a\\x07", "é")
    assert [read.text(row) for row in range(3)] == ["é", "é", ""]
    assert "'NONE'" in said and "'None'" in said


def test_kinds_can_be_forced(column):
    assert column([1, 2, 1], as_text="Y")[0].levels == ("1", "2")
    assert column(["a", "b", "c", 4], as_number="2")[0].values[3] == 4
    with pytest.raises(InputError, match="'z'"):
        column([1, 2], as_text="z")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-01", "2024-03-14"],
        ["2024/03/01", "2024/3/14"],
        ["01/03/2024", "14/03/2024"],
        ["3/1/24", "3/14/24"],
        ["01.03.2024", "14.03.2024"],
        ["1 Mar 2024", "14-MAR-24"],
        ["March 1st, 2024", "Thu Mar 14 00:00:00 2024"],
        ["2024-03-01T05:30:00+05:30", "2024-03-13 19:00 -0500"],
        ["3/1/2024 12:00 AM", "3/14/2024 0:00"],
        ["20240301:0000", "20240314T000000Z"],
        ["00:00:00 01/03/2024", "12:00 AM 14/03/2024"],
        ["2024-02-29 17:00 MST", "2024-03-13 18:00 MDT"],
    ],
)
def test_dates(column, cells):
    read, _ = column(cells)
    assert (read.values.tolist(), read.label, read.refusal) == ([0, 13], "y (days since 2024-03-01)", "")


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/14/2024"]])
def test_dates_in_an_unknown_order_are_refused_until_it_is_given(column, cells):
    assert names(column(cells)[0].refusal, "--dates day-first month-first")
    read, _ = column(cells, dates="day-first")
    assert not read.refusal
    assert read.text(0).startswith("2024-02")


def test_dotted_dates_are_day_first_with_a_warning(column):
    read, said = column(["01.02.2024", "01.03.2024"])
    assert (read.values.tolist(), read.refusal) == ([0, 29], "")
    assert "--dates month-first" in said


def test_a_year_written_in_full_stays_beside_two_digit_ones(column):
    read, _ = column(["15 Jun 1950", "15 Jun 51"], years_from="2000")
    assert [read.text(row) for row in range(2)] == ["1950-06-15", "2051-06-15"]


def test_a_late_row_settles_the_order(column):
    read, _ = column(["03/01/2024"] * 3000 + ["03/14/2024"])
    assert (read.refusal, read.values[-1]) == ("", 13)


def test_the_unit_of_time_follows_the_spacing_unless_given(column):
    cells = ["2024-03-01 10:00", "2024-03-01 10:30"]
    assert column(cells)[0].values == pytest.approx([0, 30])
    assert column(cells, time_unit="h")[0].values.tolist() == [0, 0.5]
    assert column(["2024-03-01 10:00:00.001", "2024-03-01 10:00:00.003"])[0].values == pytest.approx(
        [0, 0.002]
    )


@pytest.mark.parametrize(
    ("cells", "options", "seconds", "said"),
    [
        (["0:00:22", "36:40:13", "1 day, 0:00:01"], {}, [22, 132013, 86401], ""),
        (["0 h", "0 h 5 min", "1 h", "1h30m", "2 h"], {}, [0, 300, 3600, 5400, 7200], ""),
        (["PT5M", "PT25H00M01.5S"], {}, [300, 90001.5], ""),
        (["0:00:01:250", "0:00:02:000"], {}, [1.25, 2], ""),
        (["1:04.5", "2:00.0"], {}, [64.5, 120], ""),
        (["08:00", "08:30"], {}, [28800, 30600], "--clock m:ss"),
        (["1:30", "2:00"], {"name": "t (h)"}, [5400, 7200], ""),
        (["1:30", "2:00"], {"clock": "m:ss"}, [90, 120], ""),
        (["1:30", "2:00"], {"name": "Time (mm:ss)"}, [90, 120], ""),
        (["23:59:59", "00:00:01"], {}, [86399, 86401], "--clock h:mm"),
        (["23:59:59", "00:00:01"], {"clock": "h:mm"}, [86399, 1], ""),
    ],
)
def test_durations(column, cells, options, seconds, said):
    read, warnings = column(cells, **options)
    assert (read.values.tolist(), read.unit) == (seconds, "s")
    assert said in warnings if said else not warnings


def test_a_date_and_a_time_of_day_are_also_offered_as_one(read):
    assert (
        read("Date,Time,y\n2024-03-01,23:59:00,1\n2024-03-02,00:01:00,2\n").column("Date Time").values[1] == 2
    )
    assert read("when y\n2024-03-01 23:59:00 1\n2024-03-02 00:01:00 2\n").column("when").values[1] == 2


@pytest.mark.parametrize("cells", [["1:30", "2:00"], ["00:00", "00:30", "01:00"], ["21:05", "18:32"]])
def test_hours_or_minutes_are_refused_until_it_is_said_which(column, cells):
    assert names(column(cells)[0].refusal, "--clock h:mm m:ss")
    assert not column(cells, clock="m:ss")[0].refusal


def test_a_time_after_a_date_is_a_time_of_day_up_to_24_00(read):
    table = read("Date,Time,y\n2024-03-01,23:00,1\n2024-03-01,24:00,2\n2024-03-02,1:00,3\n")
    assert table.column("Date Time").values.tolist() == [0, 1, 2]
    assert not table.column("Time").refusal


@pytest.mark.parametrize(("name", "days"), [("Date (MM/DD/YYYY)", 1), ("dd/mm/yyyy", 29)])
def test_a_name_can_state_the_order_of_dates(column, name, days):
    read, _ = column(["01/02/2024", "01/03/2024"], name=name)
    assert (read.values[1], read.refusal) == (days, "")


def test_eight_digits_are_dates_if_all_can_be(column):
    cells = [20240130, 20240131, 20240201]
    assert column(cells)[0].values.tolist() == [0, 1, 2]
    assert column(cells, as_number="y")[0].values.tolist() == cells
    assert column([*cells, 20240232])[0].kind == "number"


def test_a_column_of_mostly_flags_stays_numeric(column):
    assert column(["Undetermined", "Undetermined", "No Ct", 31.5])[0].values[3] == 31.5


@pytest.mark.parametrize("cells", [["2.5 ± 0.2", "3.5+/-0.1"], ["2.5(2)", "3.5(11)"]])
def test_an_uncertainty_beside_a_number_is_set_aside(column, cells):
    read, said = column(cells)
    assert read.values.tolist() == [2.5, 3.5]
    assert names(said, "y")


def test_the_header_gives_the_unit_of_bare_numbers(column):
    assert column(["1.5", "980 mV", "990 mV"], name="U (V)")[0].values.tolist() == [1.5, 0.98, 0.99]
    assert "'1.5'" in column(["1.5", "980 mV", "1.2 V"])[0].refusal


def test_units_that_do_not_convert_are_refused(column):
    cells = ["20 °C", "21 °C", "70 °F"]
    assert all(each in column(cells)[0].refusal for each in ("'70 °F'", "°C", "--convert no"))
    read, _ = column(cells, convert="no")
    assert (read.refusal, read.unreadable) == ("", {2: "70 °F"})


@pytest.mark.parametrize(("sign", "value"), [("negative", -10.2), ("positive", 10.2)])
def test_brackets_are_refused_until_their_sign_is_given(column, sign, value):
    assert names(column([8.1, "(10.2)", 12.3])[0].refusal, "--brackets negative positive")
    read, _ = column([8.1, "(10.2)", 12.3], brackets=sign)
    assert (read.values.tolist(), read.refusal) == ([8.1, value, 12.3], "")


@pytest.mark.parametrize("form", ["%d/%m/%y", "%d-%b-%y", "%m/%d/%y %H:%M"])
def test_two_digit_years_are_in_the_past(column, form):
    days = [datetime(year, 6, 15) for year in (1958, 1964, 1968, 1969, 1985, 2001)]
    read, said = column([format(day, form) for day in days])
    assert [read.text(row) for row in range(6)] == [str(day.date()) for day in days]
    assert "--years-from" in said


def test_two_digit_years_that_run_into_the_future_are_refused(column):
    days = [date(date.today().year + step, 6, 15) for step in range(-2, 6)]
    cells = [f"{day:%d %b %y}" for day in days]
    assert "--years-from" in column(cells)[0].refusal
    read, _ = column(cells, years_from="2000")
    assert (read.refusal, read.text(7)) == ("", str(days[7]))


@pytest.mark.parametrize(
    ("x", "y", "is_kept"),
    [
        ([0, 1, 2, 3, 4, 200], [1, 4, 11, 15, 21, 999], True),
        ([1, 2, 3, 4, 5, 100], [1.1, 3.9, 9.2, 16, 25, 9999], True),
        ([1, 2, 3, 4, 10], [2, 4.1, 7.9, 16, 999], True),
        ([1, 2, 3, 4, 100], [-9, -21, -30, -41, -999], True),
        ([1, 10, 100, 999], [5, 40, 48, 49], True),
        ([1, 2, 3, 4, 5, 6], [2, 4, 6, 8, 10, 999], False),
        ([1, 2, 3, 4, -999], [1.1, 2, 2.9, 4, -999], False),
    ],
)
def test_nines_on_the_trend_are_data(read, x, y, is_kept):
    table = read("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    assert [np.isfinite(each.values).all() for each in table.columns][1:] == [is_kept]
    assert not is_kept or table.column("x").values.tolist() == x


@pytest.mark.parametrize(("small", "large", "gap"), [("mV", "V", "--"), ("mVDC", "VDC", "")])
def test_a_field_of_units_converts_whatever_stands_in_its_gaps(read, small, large, gap):
    column = read(f"t,v,unit\n1,,{gap}\n2,950,{small}\n3,1.1,{large}\n4,1.2,{large}\n").column("v")
    assert (column.values[1:].tolist(), column.unit) == (pytest.approx([0.95, 1.1, 1.2]), large)


@pytest.mark.parametrize(("name", "one", "other"), [("site", "MW", "kW"), ("unit", "mg", "mL")])
def test_labels_that_look_like_units_and_units_that_do_not_convert_are_pointed_out(read, name, one, other):
    table = read(f"t,v,{name}\n1,900,{one}\n2,950,{one}\n3,1.1,{other}\n4,1.2,{other}\n")
    assert table.column("v").values.tolist() == [900, 950, 1.1, 1.2]
    assert all(each in table.reading.warnings[0] for each in (name, one, other))


def test_a_bare_number_among_percentages_is_pointed_out(read):
    assert "'0.3'" in read("x,y\n1,10%\n2,20%\n3,0.3\n4,40%\n").reading.warnings[0]
