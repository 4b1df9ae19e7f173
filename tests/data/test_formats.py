"""Packing, encodings, workbooks, JSON, Parquet and R files, and input that is no table."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from handfit.data import ReadOptions, column_names, limits, looks_like_table, read_table, with_edits
from handfit.errors import InputError

R_SAMPLE = Path(__file__).parent / "samples" / "mixed.RData"
TEXT = "Zeit (µs),T (°C)\n1,2.5\n2,3.5\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        *(module.compress(TEXT.encode()) for module in (gzip, bz2, lzma)),
        zipped({"data.csv": TEXT}),
    ],
    ids=range(9),
)
def test_encodings_and_packings(read, data):
    assert read(data).column("T (°C)").values.tolist() == [2.5, 3.5]


def test_an_encoding_can_be_given(read):
    assert read("время,y\n1,2\n".encode("cp1251"), encoding="cp1251").columns[0].name == "время"


def test_other_files_in_an_archive_are_named(read):
    assert "'notes.txt'" in read(zipped({"notes.txt": "hi", "data.csv": TEXT})).reading.warnings[0]


def test_workbook(read):
    book = openpyxl.Workbook()
    book.active.title = "Blanks"
    for row in (["x", "y"], [1, 2], [3, 4]):
        book.active.append(row)
    sheet = book.create_sheet("Run")
    sheet.append(["Standards"])
    sheet.append([None, "day", "wait", "signal"])
    for day in (1, 2, 3):
        sheet.append([None, date(2024, 1, day), timedelta(hours=20 * day), day + 0.125])
    sheet.append([None, "Total", None, 6.375])
    saved = io.BytesIO()
    book.save(saved)

    table = read(saved.getvalue())
    assert [(column.position, column.values.tolist()) for column in table.columns] == [
        (2, [0, 1, 2]),
        (3, [72000, 144000, 216000]),
        (4, [1.125, 2.125, 3.125]),
    ]
    assert "Blanks" in table.reading.warnings[0]
    assert len(read(saved.getvalue(), table="blanks")) == 2


@pytest.mark.parametrize(
    "text",
    [
        '[{"x": 1, "y": 1.234}, {"y": "2.5", "x": 2, "more": {"a": null}}]',
        '{"x": 1, "y": 1.234}\n{"x": 2, "y": 2.5}\n',
        '{"meta": {"by": "me"}, "result": {"x": [1, 2], "y": [1.234, 2.5]}}',
        '{"rows": [{"x": 1, "y": 1.234},\n {"x": 2, "y": 2.5}]}',
        '{"columns": ["x", "y"], "data": [[1, 1.234], [2, 2.5]]}',
        '{"x": {"0": 1, "1": 2}, "y": {"0": 1.234, "1": 2.5}}',
        '```json\n[["x", "y"], [1, 1.234], [2, 2.5]]\n```',
    ],
)
def test_json(read, text):
    table = read(text)
    assert table.column("y").values.tolist() == [1.234, 2.5]
    assert table.reading.warnings == ()


def test_a_broken_json_line_is_named(read):
    assert "line 3" in read('{"x": 1}\n{"x": 2}\n{"x"').reading.warnings[0]


def test_parquet(read):
    when = pd.to_datetime(["2024-03-01T01:00+01:00", None, "2024-03-03T01:00+01:00"])
    frame = pd.DataFrame(
        {"when": when, "n": pd.array([1, None, 3]), "site": pd.Categorical(["b", "a", None])}
    )
    table = read(frame.to_parquet())
    assert [[column.text(row) for row in range(3)] for column in table.columns] == [
        ["2024-03-01", "", "2024-03-03"],
        ["1", "", "3"],
        ["b", "a", ""],
    ]


def test_r_files(tmp_path):
    import rdata

    frame = pd.DataFrame({"x": [1.0, 2.0], "site": pd.Categorical(["b", "a"])})
    rdata.write_rds(tmp_path / "one.rds", frame)
    rdata.write_rda(tmp_path / "two.RData", {"short": frame[:1], "long": frame})
    assert [column.text(1) for column in read_table(tmp_path / "one.rds", "r").columns] == ["2", "a"]
    assert len(read_table(tmp_path / "two.RData", "r")) == 2
    assert len(read_table(tmp_path / "two.RData", "r", ReadOptions(table="short"))) == 1


@pytest.mark.parametrize(("library", "data"), [("pyarrow", b"PAR1\x15"), ("rdata", b"RDX3\nX\n")])
def test_a_missing_extra_gets_its_command(read, monkeypatch, library, data):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setitem(sys.modules, f"{library}.parquet", None)
    with pytest.raises(InputError, match=f"-m pip install {library}"):
        read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"x,y\n", "'x,y'"),
        (b"Dear reader,\nthis is 1 letter.\n", "--separator"),
        (bytes(range(256)) * 4, "--encoding"),
        (b"\0" * 100, "--encoding"),
        (b"%PDF-1.7", "PDF"),
        (b"FCS3.1          58    1024", "FCS"),
        (gzip.compress(TEXT.encode())[:-9], "gzip"),
        (b"PK\x03\x04 and no more", "zip"),
        (zipped({"[Content_Types].xml": ""}), "workbook"),
        (b"PAR1\x15 and no more", "Parquet"),
        (b"RDX3\nX\n", "R file"),
        (b'[{"x": 1},]', "line 1, column 1[01]"),
        (b"[" * 100_000, "nested"),
        (b"1," * 30_000 + b"\n", "30,001 columns"),
        (gzip.compress(b"1" * 9_000_000), "4 MB"),
    ],
    ids=range(16),
)
def test_bad_input_gets_its_cause(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_compressed_file_may_not_grow_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match=r"0\.0001 GB"):
        read(gzip.compress(b"1,2\n" * 100_000))


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path, "here")
    with pytest.raises(InputError, match=r"'gone\.csv'"):
        read_table(tmp_path / "gone.csv", "gone.csv")


@pytest.mark.parametrize(
    "option",
    ["lines=9-2", "header=0", "separator=ab", "decimal=dot", "dates=us", "time_unit=weeks", "encoding=zip"],
)
def test_bad_options_name_their_flag(read, option):
    field, value = option.split("=")
    with pytest.raises(InputError, match=f"--{field.replace('_', '-')}.*'{value}'"):
        read(TEXT, **{field: value})


def test_names_and_suffixes_for_completion(tmp_path):
    path = tmp_path / "run.CSV.gz"
    path.write_bytes(gzip.compress(b"title\nx,y\n" + b"1,2.5\n" * 50_000))
    assert column_names(path) == ["x", "y"]
    assert column_names(tmp_path) == []
    assert looks_like_table(path)
    assert not looks_like_table(tmp_path / "code.tar.gz")


def test_a_small_file_needs_no_heavy_library():
    script = (
        "import sys; from handfit.data import read_table; read_table(b'x,y\\n' + b'1,2\\n' * 20000, 't');"
        "print(*{'pandas', 'scipy', 'pyarrow', 'python_calamine'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == []
    )


def test_times_in_a_sheet_run_on_past_one_day(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["t", "y"])
    for row in range(4):
        book.active.append([row / 2, row])
        book.active.cell(row + 2, 1).number_format = "h:mm:ss"
    book.save(saved)
    assert read(saved.getvalue()).column("t").values.tolist() == [0, 43200, 86400, 129600]


def test_json_of_any_depth(read):
    record = '{"a":' * 10 + '{"x": %d, "y": 2.5}' + "}" * 10
    assert read(f"[{record % 1}, {record % 2}]").column("a." * 10 + "x").values.tolist() == [1, 2]
    assert len(read('{"a":' * 10 + '[{"x": 1}, {"x": 2}]' + "}" * 10)) == 2


@pytest.mark.parametrize("options", [{}, {"missing": "-99.99"}])
def test_a_code_in_single_precision(read, options):
    frame = pd.DataFrame({"x": range(5), "y": [1.5, 2.5, -99.99, 3.5, 4.5]}, dtype="float32")
    assert read(frame.to_parquet(), **options).column("y").unreadable == {2: "-99.99"}


@pytest.mark.parametrize("index", [[1990, 1995, 2010], pd.RangeIndex(1990, 2020, 10)])
def test_an_unnamed_parquet_index_is_kept(read, index):
    frame = pd.DataFrame({"a": [1.5, 2, 4], "b": [3, 5, 6]}, index=index)
    beside_two, beside_one = read(frame.to_parquet()).columns[2], read(frame[["a"]].to_parquet()).columns[0]
    assert beside_two.values.tolist() == beside_one.values.tolist() == list(index)
    assert (beside_two.is_index, beside_one.is_index) == (True, False)
    assert len(read(frame.reset_index(drop=True).to_parquet()).columns) == 2


def test_an_r_workspace_with_models_functions_and_series():
    table = read_table(R_SAMPLE, "r")
    cells = {column.name: [column.text(row) for row in range(4)] for column in table.columns}
    assert cells == {
        "x": ["1", "2", "3", "4"],
        "y": ["1", "3", "", "5"],
        "grade": ["low", "high", "", "mid"],
        "batch": ["10", "2", "2", "10"],
        "z": ["-1", "0", "", "1"],
        "big": ["5", "-7", "", "4294967296"],
        "day": ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"],
    }
    assert (table.column("grade").levels, table.column("batch").levels) == (
        ("low", "mid", "high"),
        ("2", "10"),
    )
    assert read_table(R_SAMPLE, "r", ReadOptions(as_number="batch")).column("batch").values[0] == 10
    series = read_table(R_SAMPLE, "r", ReadOptions(table="series"))
    assert series.column("time").values == pytest.approx([2000 + quarter / 4 for quarter in range(8)])
    assert read_table(R_SAMPLE, "r", ReadOptions(table="grid")).column("b").values.tolist() == [3, 4]


def test_an_edit_keeps_the_order_of_a_factor():
    edited = with_edits(read_table(R_SAMPLE, "r"), {(2, "grade"): "extra"}, [])
    assert edited.column("grade").levels == ("low", "mid", "high", "extra")


def test_data_frames_in_a_list_beside_nested_byte_code():
    table = read_table(R_SAMPLE.with_name("awkward.RData"), "r")
    assert {column.name: [column.text(row) for row in (0, 2, 4)] for column in table.columns} == {
        "x": ["5", "3", "1"],
        "y": ["2", "6", "9"],
        "when": ["2024-03-01 10:00:30", "2024-03-01 10:02:30", ""],
        "until": ["1970-01-01", "", "1970-01-05"],
        "note": ["b", "", "b"],
    }
    assert "runs.short" in table.reading.tables[1]


def test_json_records_that_only_wrap_the_data_are_searched(read):
    table = read('[{"name": "a", "points": [{"x": 1, "y": 2}, {"x": 2, "y": 4}, {"x": 3, "y": 7}]}]')
    assert table.column("y").values.tolist() == [2, 4, 7]
