"""A file that goes through pandas gives what it would give line by line."""

import random
from datetime import datetime, timedelta

import pytest

from handfit.data import ReadOptions, read_table, written_rows
from handfit.data.formats import bulk, text_file
from handfit.progress import Cancelled

ROWS = 2500
START = datetime(2024, 3, 11, 22, 0)


@pytest.fixture
def both_ways(read, contents, monkeypatch):
    """Checks that the two ways agree, and returns how many lines pandas read."""
    taken = []
    append = bulk.BulkPart.append
    monkeypatch.setattr(bulk.BulkPart, "append", lambda *args: taken.append(append(*args)) or taken[-1])
    monkeypatch.setattr(text_file, "_BY_LINE_BYTES", 1500)
    monkeypatch.setattr(text_file, "_BULK_BYTES", 20_000)

    def both_ways(text, **options):
        monkeypatch.setattr(text_file, "_WORTH_PANDAS_BYTES", 10**9)
        by_line = contents(read(text, **options))
        monkeypatch.setattr(text_file, "_WORTH_PANDAS_BYTES", 0)
        assert contents(read(text, **options)) == by_line
        return sum(taken)

    return both_ways


def lines_of(row):
    chance = random.Random(1)
    return ["a,b,c", *(row(index, chance) for index in range(ROWS))]


def plain_row(index, chance):
    return f"s{index % 7},{chance.random()!r},{chance.gauss(0, 1e5):.3e}"


@pytest.mark.parametrize(
    "row",
    [
        plain_row,
        lambda i, chance: (
            f'"q, {i}", {chance.random()!r} ,{chance.choice(["NA", "", "OVRFLW", "1.5D3", "7"])}'
        ),
        lambda i, chance: f"{START + timedelta(seconds=71.25 * i):%Y-%m-%dT%H:%M:%S.%f}+01:00,{i},1.5",
        lambda i, chance: f"{START + timedelta(minutes=i):%m/%d/%Y %I:%M %p},{i},{i // 60}:{i % 60:02}:07.5",
        lambda i, chance: f'{chance.random():.9f} mm,"{1000 * i:,}.5",' + "x" * (i > 2400),
        lambda i, chance: (
            f"{START + timedelta(minutes=i):%Y%m%d:%H%M},{START + timedelta(seconds=77 * i):%Y%m%d%H%M%S},{i}"
        ),
    ],
    ids=["plain", "flags", "iso", "american", "units", "compact"],
)
def test_kinds_of_column(both_ways, row):
    assert both_ways("\n".join(lines_of(row)) + "\n") > 0.8 * ROWS


@pytest.mark.parametrize(
    ("separator", "mark", "line_end"), [(";", ",", "\r\n"), ("   ", ".", "\n\n"), ("\t", ".", "\r")]
)
def test_dialects(both_ways, separator, mark, line_end):
    lines = [line.replace(",", separator).replace(".", mark) for line in lines_of(plain_row)]
    assert both_ways(line_end.join(lines) + line_end) > 0.8 * ROWS


@pytest.mark.parametrize(
    "odd",
    [
        "s,1",
        "s,1,2,3",
        "s,oops,2",
        "s,True,inf",
        "a,b,c",
        "Total,1,2",
        "#s,1,2",
        ",,",
        "NA,NA,NA",
        "s,-9999,2",
        '"two\nlines",1,2',
        '"' + "a long\n" * 900 + '",1,2',
        "the end",
        "\nd,e\n1,2\n3,4",
    ],
)
def test_an_odd_line_far_down(both_ways, odd):
    lines = lines_of(plain_row)
    lines.insert(1900, odd)
    assert both_ways("\n".join(lines) + "\n") > 0.65 * ROWS


def test_a_range_of_lines(both_ways, read):
    text = "\n".join(lines_of(plain_row)) + "\n"
    both_ways(text, lines="2200-2400")
    assert len(read(text, lines="2200-2400").column("b").values) == 201


def test_a_long_read_reports_progress_and_can_be_cancelled():
    data = b"x,y\n" + b"1.25,2.5\n" * 600_000
    shares = []
    assert len(read_table(data, "t", progress=shares.append)) == 600_000
    assert shares == sorted(shares)
    assert 0.8 < shares[-1] <= 1

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_table(data, "t", progress=cancel)


def test_cells_that_pandas_read_come_back_as_written(both_ways, read):
    lines = ["id,code,y", *(f"{2**53 + row},0{row},{row}.50" for row in range(ROWS))]
    text = "\r\n".join([*lines[:1500], "", *lines[1500:], ""])
    assert both_ways(text) > 0.8 * ROWS
    rows = written_rows(read(text), text.encode(), ReadOptions())
    assert [",".join(row) for row in rows] == lines[1:]


def test_the_dialect_is_that_of_rows_that_come_after_a_long_log():
    log = b"the run goes on, as it should, and nothing is wrong\n" * 10_000
    table = read_table(log + b"x;y\n" + b"1,5;2,25\n" * 200, "t")
    assert len(table) == 200 and table.column("y").values[0] == 2.25
