"""Prism's files and named arrays, and the formats that are only named."""

import io
import pickle
import zipfile

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from handfit.errors import InputError

X, Y = np.arange(1.0, 7), np.array([2.1, 3.9, 6.2, 7.8, 10.1, 12.2])


def written(write, *arguments, **keywords):
    write(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def hdf5(file, arrays, attributes=(), **options):
    with h5py.File(file, "w", **options) as root:
        for name, values in arrays.items():
            root[name] = values
        for name, each in dict(attributes).items():
            root[name].attrs.update(each)


def zipped(file, name):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, "1,2\n3,4\n")


def matlab_73(arrays):
    classes = {name: {"MATLAB_class": np.bytes_("double")} for name in arrays}
    content = written(hdf5, {name: each.T for name, each in arrays.items()}, classes, userblock_size=512)
    return b"MATLAB 7.3 MAT-file".ljust(512) + content[512:]


@pytest.mark.parametrize(
    ("content", "x", "y"),
    [
        (written(np.save, np.c_[X, Y].astype(">f8")), "1", "2"),
        (written(np.save, np.rec.fromarrays([X, Y], names="t,v")), "t", "v"),
        (written(np.savez_compressed, t=X, v=Y, gain=2, label=np.array(list("abcdef"))), "t", "v"),
        (written(np.savez, t=X, v=np.array([Y + 1, Y])), "t", "v.2"),
        (written(np.savez, z=X + 1j * Y), "z.real", "z.imag"),
        (written(savemat, {"t": X[:, None], "v": Y, "note": "text", "gain": 2}), "t", "v"),
        (written(savemat, {"run": {"t": X, "v": Y}}, do_compression=True), "t", "v"),
        (written(savemat, {"rows": np.rec.fromarrays([X, Y], names="t,v")}), "t", "v"),
        (written(savemat, {"m": np.c_[X, Y]}), "1", "2"),
        (matlab_73({"m": np.c_[X, Y]}), "1", "2"),
        (written(hdf5, {"run/t": X, "run/v": Y, "gain": 2}), "t", "v"),
        (
            written(
                hdf5,
                {"t": X, "v": np.rint(Y * 10 - 5).astype("i2")},
                {"v": {"scale_factor": 0.1, "add_offset": 0.5}},
            ),
            "t",
            "v",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_arrays(read, content, x, y):
    table = read(content)
    assert np.c_[table.column(x).values, table.column(y).values] == pytest.approx(np.c_[X, Y])
    assert table.reading.warnings == ()


def test_a_matrix_with_a_variable_in_each_row(read):
    content = written(np.save, np.array([X, Y]))
    assert "--transpose" in read(content).reading.advice
    assert read(content, transpose="yes").column("2").values.tolist() == Y.tolist()


def test_nothing_is_unpickled_and_no_other_file_is_read(read, monkeypatch):
    objects = np.array([{}, {}])
    alone, among = (
        written(np.save, objects),
        written(np.savez, t=X, v=Y, things=objects, cube=np.ones((2, 2, 2))),
    )
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(InputError, match="savez"):
        read(alone)
    assert all(name in read(among).reading.warnings[0] for name in ("'things'", "'cube'"))
    Y.tofile("other")
    with h5py.File(file := io.BytesIO(), "w") as root:
        root["t"] = X
        root.create_dataset("v", (6,), "f8", external=[("other", 0, 48)])
    assert [column.name for column in read(file.getvalue()).columns] == ["t"]


def prism(y_format, *data_sets, prologue=""):
    def column(tag, title, *subcolumns):
        cells = (
            "".join(f'<d Excluded="{int("*" in cell)}">{cell.strip("*_")}</d>' for cell in each.split())
            for each in subcolumns
        )
        inside = "".join(f"<Subcolumn>{each}</Subcolumn>" for each in cells)
        return f"<{tag}><Title><B>{title}</B></Title>{inside}</{tag}>"

    columns = column("XColumn", "dose", "1. 2.500 3") + "".join(
        column("YColumn", *each) for each in data_sets
    )
    return (
        f'<?xml version="1.0"?>{prologue}<GraphPadPrismFile xmlns="urn:example"><Table YFormat="{y_format}" '
        f'TableType="XY"><Title>Data 1</Title>{columns}</Table></GraphPadPrismFile>'
    )


def test_prism_replicates_are_rows_and_excluded_values_stay_out(read):
    table = read(prism("replicates", ("a", "10 20 30", "11 21* 31"), ("b", "4 _ 6", "5")))
    cells = [[column.text(row) for row in range(len(table))] for column in table.columns]
    assert cells == [["1", "1", "2.5", "3", "3"], ["10", "11", "20", "30", "31"], ["4", "5", "", "6", ""]]
    assert "1 value" in table.reading.warnings[0]


def test_prism_summaries_are_no_replicates(read):
    table = read(prism("SDN", ("a", "10 20 30", "1,5 2 3", "4 4 4")))
    assert [(each.name, each.values[0]) for each in table.columns[1:]] == [
        ("a", 10),
        ("a SD", 1.5),
        ("a N", 4),
    ]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (prism("SD", ("&e;", "1"), prologue='<!DOCTYPE a [<!ENTITY e "x">]>'), "entities"),
        (prism("SD")[:-30], "Prism"),
        (written(np.save, X)[:-9], "numpy"),
        (b"\x89HDF\r\n", "HDF5"),
        (pickle.dumps({"x": [1, 2]}), "pickle"),
        (b"$FL2@(#) SPSS", "SPSS"),
        (written(zipped, "word/document.xml"), "Word"),
        (written(zipped, "data/sheets/A1/sheet.json"), r"\.pzfx"),
        ('<?xml version="1.0"?>\n<rows><row x="1" y="2"/></rows>\n', "XML"),
        ("<html>\n<table>\n<tr><td>1</td><td>2</td></tr>\n</table>\n", "HTML"),
        ("<Run>\n<Cells>\n1\n2\n3\n4\n5\n</Cells>\n</Run>\n", "XML.*--lines"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_what_is_not_read_is_named(read, content, says):
    with pytest.raises(InputError, match=says):
        read(content).column("y")


def test_a_table_after_settings_in_tags_is_read(read):
    assert read("<Run>\n<Gain>2</Gain>\n</Run>\nx,y\n1,2\n2,3\n3,5\n").column("y").refusal == ""
