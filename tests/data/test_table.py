"""Finding columns and rows, edits, and clocks."""

from dataclasses import fields

import numpy as np
import pytest

from handfit.data import READ_OPTIONS, Clock, ReadOptions, numbers_table, with_edits
from handfit.data.spelling import names
from handfit.errors import InputError

TEXT = "day,site,Mass (kg)\n2024-03-02,b,1.5\n2024-03-03,c,OVRFLW\n2024-03-05,b,3\n"
MARCH = Clock(1709251200.0, 86400.0, "days")


def test_every_option_is_offered_with_valid_examples():
    assert [option.field for option in READ_OPTIONS] == [field.name for field in fields(ReadOptions)]
    for option in READ_OPTIONS:
        for example in option.examples:
            ReadOptions(**{option.field: example})


@pytest.mark.parametrize(
    ("spec", "position"),
    [("V", 1), ("v", 2), ("1", 4), ("3", 3), ("body_mass", 3), ("BODY MASS [kg]", 3), ("v ", 2), ("9", None)],
)
def test_finding_a_column(read, spec, position):
    found = read("V,v,Body mass (kg),1\n1,2,3,4\n5,6,7,8\n").find(spec)
    assert (found and found.position) == position


@pytest.mark.parametrize(
    ("spec", "message"),
    [("t", r"'t \(s\)'.*'t \(ms\)'"), ("sinal", "'sinal'.*'signal'"), ("7", "3 'signal'")],
)
def test_a_missed_column_says_what_there_is(read, spec, message):
    with pytest.raises(InputError, match=message):
        read("t (s),t (ms),signal\n1,2,3\n").column(spec)


def test_marked_rows_are_found_again_when_levels_origin_and_order_change(read):
    before = read(TEXT)
    marks = [(row, before.row_key(row)) for row in range(3)]
    after = read("day,site,m\n2024-02-01 06:00,a,7\n2024-03-05,b,3\n2024-03-02,b,1.5\n2024-03-03,c,2\n")
    assert before.locate(marks) == [0, 1, 2]
    assert after.locate(marks) == [2, None, 1]
    assert after.fingerprint != before.fingerprint


def test_a_moved_row_with_a_twin_is_not_guessed_at(read):
    key = read("x,y\n1,2\n").row_key(0)
    assert read("x,y\n0,0\n1,2\n1,2\n").locate([(0, key), (2, key), (9, "junk")]) == [None, 2, None]


def test_row_keys_never_change(read):
    assert read(TEXT).row_key(0) == "161228e02ea72a21"


def test_edits(read):
    table = read(TEXT)
    corrected = with_edits(table, {(1, "Mass (kg)"): "2,5"}, [])
    assert corrected.columns[2].values.tolist() == [1.5, 2.5, 3]
    assert not corrected.columns[2].unreadable
    assert corrected.columns[0] is table.columns[0]
    assert np.isnan(table.columns[2].values[1])

    longer = with_edits(table, {(1, "site"): ""}, [{"day": "2024-03-01", "site": "a"}])
    assert longer.column("day").values[3] == -1
    assert longer.column("site").levels == ("a", "b")
    assert [longer.column("site").text(row) for row in range(4)] == ["b", "", "b", "a"]
    assert longer.lines(np.arange(4)).tolist() == [2, 3, 4, 0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("Mass", "lots", "'lots'.*Mass"), ("Mass", "1,234", "1.234.*1234"), ("day", "1/2/24", "2024-03-01")],
)
def test_an_edit_must_suit_its_column(read, name, text, message):
    with pytest.raises(InputError, match=message):
        with_edits(read(TEXT), {(0, name): text}, [])


def test_typing_into_an_empty_table():
    table = with_edits(numbers_table("new", {"x": np.empty(0), "y (V)": np.empty(0)}), {}, [{"x": "1"}])
    assert (len(table), table.column("y").unit, table.column("y").text(0)) == (1, "V", "")


@pytest.mark.parametrize(
    ("clock", "value", "text"),
    [
        (MARCH, 0, "2024-03-01"),
        (MARCH, 1.5, "2024-03-02 12:00"),
        (Clock(None, 1, "s"), -3862.5, "-1:04:22.5"),
    ],
)
def test_clocks_format_and_parse(clock, value, text):
    assert (clock.format(value), clock.parse(text), clock.parse("soon")) == (text, value, None)


@pytest.mark.parametrize(
    ("clock", "high", "labels"),
    [
        (MARCH, 1, ["Mar 1", "06:00", "12:00", "18:00", "Mar 2"]),
        (MARCH, 25, ["Mar 4", "Mar 11", "Mar 18", "Mar 25"]),
        (MARCH, 300, ["2024-04", "2024-07", "2024-10"]),
        (MARCH, 7000, ["2025", "2030", "2035", "2040"]),
        (Clock(None, 1, "s"), 3600, ["0:00:00", "0:15:00", "0:30:00", "0:45:00", "1:00:00"]),
    ],
)
def test_ticks_are_round(clock, high, labels):
    assert [label for _, label in clock.ticks(0, high, 4)] == labels


def test_clocks_survive_a_view_beyond_the_calendar():
    assert len(MARCH.ticks(-1e12, 1e12, 5)) <= 6
    assert MARCH.format(1e12) == "1e+12"


def test_lookups_do_not_go_through_every_column(monkeypatch):
    table = numbers_table("wide", {f"Well {number} (mV)": np.zeros(1) for number in range(500)})
    calls = []
    monkeypatch.setattr(
        names, "split_unit", lambda name, split=names.split_unit: calls.append(name) or split(name)
    )
    assert [table.column(f"well_{number}").position for number in range(500)] == list(range(1, 501))
    assert len(calls) == 500


def test_a_typed_number_is_converted_to_the_unit_of_its_column(read):
    assert with_edits(read(TEXT), {(0, "Mass"): "250 g"}, []).column("Mass").text(0) == "0.25"
