"""Choosing among tables and columns, bringing tables to one unit, and giving cells back as written."""

import re

import numpy as np
import pandas as pd
import pytest

from handfit.data import (
    ReadOptions,
    in_units_of,
    numbers_table,
    only_second_is_set,
    read_tables,
    table_holding,
    written_rows,
)
from handfit.errors import InputError

TWO_TABLES = "time,temp\n0,20\n1,21\n2,23\n3,22\n\nConc (mM),signal\n1,3.5\n2,4.5\n"


@pytest.mark.parametrize(
    ("names", "number"),
    [
        (["conc", "signal"], "2"),
        (["signal", "a", "conc", "b"], "2"),
        (["time", "2"], ""),
        (["time", "signal"], ""),
        (["nothing"], ""),
    ],
)
def test_the_table_that_holds_the_named_columns(read, names, number):
    assert table_holding(read(TWO_TABLES), names) == number


def test_every_table_of_a_file():
    tables = read_tables(TWO_TABLES.encode(), "file", ReadOptions(table="all"))
    seen = {
        label: (len(table), table.reading.number, table.reading.warnings) for label, table in tables.items()
    }
    assert seen == {"table 1": (4, 1, ()), "table 2": (2, 2, ())}


NOISY = [7.6, 8.1, 6.9, 5.2, 2.4, 1.1]


@pytest.mark.parametrize(
    ("first", "second", "is_toss_up"),
    [
        (NOISY, [1, 2, 3, 4, 5, 6], True),
        (NOISY, [0.3, 0.1, 0.5, 0.2, 0.6, 0.4], True),
        (NOISY, [0, 0, 1.9, 1.9, 7.5, 7.5], True),
        (NOISY, [0, 1, 10, 100, 1000, 10000], True),
        ([1, 2, 3, 4, 6, 7], [2, 4, 6, 8, 10, 12], False),
        ([1, 2, 3, 4, 5, 6], NOISY, False),
        (NOISY, [0, 0, 1, 0, 1, 1], False),
        (NOISY, [3, 5, 4, 4, 6, 7], False),
        (NOISY[:3], [1, 2, 3], False),
        ([], [], False),
    ],
)
def test_only_the_second_column_looks_set_by_design(first, second, is_toss_up):
    table = numbers_table("t", {"a": np.array(first, float), "b": np.array(second, float)})
    assert only_second_is_set(*table.columns) is is_toss_up


@pytest.mark.parametrize(
    "other", ["x,U\n1,250 mV\n2,1500 mV\n", "x,U (mV)\n1,250\n2,1500\n", "x,U\n1,0.25\n2,1.5\n"]
)
def test_a_second_table_takes_the_units_of_the_first(read, other):
    table = in_units_of(read(other), read("x,U (V)\n1,0.2\n2,0.4\n"))
    assert table.column("U (V)").values == pytest.approx([0.25, 1.5])


@pytest.mark.parametrize(("cell", "said"), [("5 mA", "mA.*V"), ("2024-03-01", "dates")])
def test_units_that_do_not_convert_are_refused(read, cell, said):
    table = in_units_of(read(f"x,U\n1,{cell}\n2,{cell}\n"), read("x,U\n1,2 V\n2,3 V\n"))
    assert re.search(said, table.column("U").refusal)
    assert not table.column("x").refusal


@pytest.mark.parametrize(("same_origin", "seconds"), [(True, [3600, 3720]), (False, [0, 120])])
def test_two_logs_count_time_in_one_unit(read, same_origin, seconds):
    fast = read("t,y\n2024-03-01 09:00:00,1\n2024-03-01 09:00:30,2\n")
    slow = in_units_of(read("t,y\n2024-03-01 10:00,1\n2024-03-01 10:02,2\n"), fast, same_origin)
    assert slow.column("t").values == pytest.approx(seconds)
    assert slow.column("t").text(1) == "2024-03-01 10:02"


@pytest.mark.parametrize(
    "data",
    [
        b"Title\nid,code,y\n9007199254740993,01007,1.234\n2,01008,2.5\nTotal,9\n",
        b'[{"id": 9007199254740993, "code": "01007", "y": 1.234}, {"id": 2, "code": "01008", "y": 2.5}]',
        pd.DataFrame({"id": [2**53 + 1, 2], "code": ["01007", "01008"], "y": [1.234, 2.5]}).to_parquet(),
    ],
    ids=["text", "json", "parquet"],
)
def test_cells_come_back_as_written(read, data):
    rows = list(written_rows(read(data), data, ReadOptions()))
    assert rows == [["9007199254740993", "01007", "1.234"], ["2", "01008", "2.5"]]


def test_written_rows_match_the_table_though_the_file_has_grown(read):
    data = b"g,y\na,1.0\nb,NA\nc,2.0\nSubtotal,3\nd,\n"
    rows = list(written_rows(read(data), data + b"e,5\n", ReadOptions()))
    assert rows == [["a", "1.0"], ["b", "NA"], ["c", "2.0"], ["d", ""]]
    with pytest.raises(InputError, match="changed"):
        written_rows(read(data), data.replace(b"a", b"z"), ReadOptions())
