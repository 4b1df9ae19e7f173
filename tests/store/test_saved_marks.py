"""Rows that the first release marked are found, also in files that are now read otherwise."""

import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from handfit.data import ReadOptions
from handfit.store.opening import open_workspace


def sheet(rows, number_format="General", merged=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["g", "x", "y"], *rows]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 3).number_format = number_format
    if merged:
        book.active.merge_cells(merged)
    book.save(file)
    return file.getvalue()


def parquet(y, index=None):
    return pd.DataFrame({"x": [1, 2, 3, 4], "y": y}, index=index).to_parquet()


# Each source, with the key that commit 7d7c73f gave its third row, and the row that this is now.
SOURCES = {
    "prefix": ("x,y\n1,250 mV\n2,980 mV\n3,1.26 V\n", "8b6af7419053e578", 2),
    "brackets": ("x,y\n1,8.1\n2,9.3\n3,(10.2)\n", "75afa7afb6e1d901", 2),
    "nines": ("x,y\n0,2\n1,11\n100,999\n2,19\n5,52\n", "a6cc91e070445346", 2),
    "years": (
        "day,at,y\n15/06/75,10:00:00,1\n15/06/70,11:00:00,2\n15/06/55,12:00:00,3\n",
        "16a570d07cff2704",
        2,
    ),
    "level": ("g,x,y\nPoor,1,2\nFair,2,4\nAverage,3,6\nGood,4,8\nGreat,5,9\n", "072d2cfbde7edcc2", 3),
    "total": ("g,x,y\na,1,2\nb,2,4\nc,3,7\nTotal,6,13\n", "2a3019f92458ad15", 2),
    "stamp": ("[09:15:00] 1 2\n[09:15:05] 2 4\n[09:15:10] 3 7\n", "f5cdd64565f484b4", 2),
    "stamp and comma": ("x,y\n[09:15:00] 1,2\n[09:15:05] 2,4\n[09:15:10] 3,7\n", "0d291f5bc1cf0baa", 2),
    "stamp with a date": (
        "".join(f"[2024-05-02 09:15:0{n}] {n * n}\n" for n in range(4)),
        "eea230053ce3b4e5",
        2,
    ),
    "seconds since boot": ("".join(f"[   {n}.250000] {n * n}\n" for n in range(4)), "52b6dae615ee059c", 2),
    "long note": ('x,y,note\n1,2,a\n2,4,b\n3,7,"' + "so\n" * 60 + '"\n4,8,c\n', "686e509e55d28492", 2),
    "hours": (sheet([["a", 1, 1.25], ["b", 2, 1.5], ["c", 3, 2.75]], "h:mm:ss"), "8eb52ef70b5f011c", 2),
    "percent": (sheet([["a", 1, 0.1], ["b", 2, 0.2], ["c", 3, 1 / 3]], "0%"), "776ee8eb8c5d068c", 2),
    "merged": (sheet([["a", 1, 2], ["b", 2, 4], [None, 3, 7]], merged="A3:A4"), "f0d2d70f0844070a", 2),
    "single": (parquet(pd.array([1.5, 2.5, -99.99, 3.5], "float32")), "6efde1bcb86b6e5a", 2),
    "index": (parquet([2, 4, 7, 8], index=[5, 6, 8, 9]), "e8c3d1ca78e12e5a", 2),
    "clone": ("g,x,y\n3D7,1,2\n3D7,2,4\n4D5,3,7\n", "fee64ae246239437", 2),
    "factor": (parquet(pd.Categorical(["10", "2", "2", "10"])), "c73732a068650854", 2),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_saved_mark_finds_its_row(name):
    content, key, row = SOURCES[name]
    Path("data").write_bytes(content.encode() if isinstance(content, str) else content)
    marks = [{"row": 2, "key": key}, {"row": 1, "key": "0" * 16}]
    body = {
        "source": {"kind": "file", "name": "data"},
        "problem": {"excluded": marks},
        "kept": [{"name": "a", "problem": {"excluded": marks}, "hand": None}],
        "edits": {"corrections": [{"mark": each, "column": "y", "text": "1"} for each in marks]},
    }
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 1, "workspace": body}))
    opened = open_workspace(Path("w.handfit"), ReadOptions())
    now = opened.workspace
    for found in (
        now.setup.excluded,
        now.kept[0].setup.excluded,
        [each.mark for each in now.edits.corrections],
    ):
        assert opened.table.locate([(each.row, each.key) for each in found]) == [row, None]


def test_a_column_keeps_its_name_where_a_clock_in_brackets_is_now_a_column(handfit):
    Path("log").write_text("".join(f"[09:15:0{n}] {n},{n},{3 * n}\n" for n in range(5)))
    body = {"source": {"kind": "file", "name": "log"}, "problem": {"x": "column2", "y": "column3"}}
    Path("w.handfit").write_text(json.dumps({"handfit_workspace": 1, "workspace": body}))
    assert handfit("fit w.handfit --json").json["best"]["params"]["slope"]["value"] == pytest.approx(3)
