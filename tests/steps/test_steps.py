"""Stack, join, let and bins, against pandas and numpy. All the data are invented."""

import csv
import json
import math
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import handfit as library
from handfit.analysis.steps import size
from handfit.store.opening import MAP_CHANGED
from support.messages import names

WIDE = "dose,a,b,c\n1,2.1,3.9,6.2\n2,4.2,8.1,11.8\n3,5.8,12.3,18.1\n"
WIDE += "4,8.3,15.8,24.4\n5,9.9,20.2,29.7\n6,12.2,,36.1\n"
PLATE = "od,1,2,3\nA,0.11,0.52,0.93\nB,0.09,0.71,1.32\n"
MAP = "role,1,2,3\nA,blank,sample,sample\nB,blank,sample,sample\n\nconc,1,2,3\nA,,1,3\nB,,2,4\n"
BLANKED = """fit plate.csv --plate --join map.csv --let 'net = od - mean(od where role == "blank")'"""
BLANKED += """ --where 'role == "sample"' -x conc -y net"""


@pytest.fixture(autouse=True)
def files(own_home):
    for name, text in {"wide.csv": WIDE, "plate.csv": PLATE, "map.csv": MAP}.items():
        Path(name).write_text(text)


def values(record):
    return [each["value"] for each in record["best"]["params"].values()]


def line_through(x, y):
    return approx(np.polyfit(x, y, 1)[::-1].tolist())


def records(ran):
    assert ran.status == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def prepared(handfit, line):
    ran = handfit(f"{line} --rows rows.csv --force")
    assert ran.status == 0, ran.err
    return pd.read_csv("rows.csv")


# Stack


def test_stacked_replicates_are_one_curve(handfit):
    long = pd.read_csv("wide.csv").melt("dose").dropna()
    record = handfit("fit wide.csv --stack a:c --json").json
    assert values(record) == line_through(long.dose, long.value)
    assert [(each["rows"], each["lines"]) for each in record["data"]["dropped"]] == [([6], [7])]


@pytest.mark.parametrize(
    "more",
    ["", "--exclude 2,4:b", "--split 0.3 --seed 4", "--split kfold:2", "--where 'y > 4'", "--share slope"],
)
def test_several_y_are_a_stack_and_its_groups(handfit, more):
    def fits(how):
        found = records(handfit(f"fit wide.csv -x dose {how} {more} --format jsonl"))
        return [(each.get("group"), values(each), each["best"]["sse"], each.get("test")) for each in found]

    assert fits("-y a:c") == fits("--stack a:c -y value --by name")


def test_headers_are_read_as_cells(handfit):
    Path("d.csv").write_text("t,buffer,50 nM,50 nM,200 nM,1 uM\n1,0,1,2,3,4\n2,1,2,3,4,5\n")
    rows = prepared(handfit, "fit d.csv --header 1 --stack conc=2-6 -x conc -y value")
    assert rows.conc[:5].tolist() == ["buffer", "50.0", "50.0", "200.0", "1000.0"]
    assert rows.value.tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4, 5] and rows.row.tolist() == [1] * 5 + [2] * 5


def test_a_pattern_passes_over_x_and_units_are_converted(handfit):
    Path("d.csv").write_text("t,u (mV),v (V)\n1,100,0.11\n2,210,0.2\n3,290,0.31\n")
    assert prepared(handfit, "fit d.csv --stack '*' -x t").value.tolist() == approx(
        [100, 110, 210, 200, 290, 310]
    )


def test_a_reading_beyond_a_limit_goes_through_every_step(handfit):
    Path("d.csv").write_text("dose,a,b,c\n1,<2.5,2.6,3\n2,4.2,3.7,OVRFLW\n3,5.8,6.3,6\n4,8.3,7.6,8.1\n")
    Path("m.csv").write_text("name,blank\na,1\nb,1\nc,1\n")
    raw, net = (
        handfit("fit d.csv --stack a:c -x dose --json", *more).json
        for more in (["-y", "value"], ["--join", "m.csv", "--let", "net = value - blank", "-y", "net"])
    )
    assert raw["data"]["censored"] == net["data"]["censored"] and net["best"]["n"] == 12
    assert values(net) == approx([values(raw)[0] - 1, values(raw)[1]], abs=1e-5)


def test_a_step_past_the_limit_is_refused(handfit, monkeypatch):
    monkeypatch.setattr(size, "MOST_CELLS", 29)
    assert handfit("fit wide.csv --stack a:c").refuses("18 3 29")
    Path("m.csv").write_text("dose,u,v\n1,2,3\n2,3,4\n")
    assert handfit("fit wide.csv --join m.csv").refuses("6 29")


# Join


def test_a_plate_with_its_map_and_blank(handfit):
    ran = handfit(BLANKED, "--json")
    assert values(ran.json) == line_through([1, 3, 2, 4], np.array([0.52, 0.93, 0.71, 1.32]) - 0.1)
    assert ran.note("exact summary").figures == {"summaries": ('mean(od where role == "blank")',)}


def test_a_blank_that_is_excluded_by_its_well_leaves_the_mean(handfit):
    with_both, with_one = (
        values(handfit(BLANKED, "--json", *more).json) for more in ([], ["--exclude", "a01"])
    )
    assert with_one == approx([with_both[0] + 0.01, with_both[1]])


def test_keys_match_by_meaning(handfit):
    Path("d.csv").write_text(
        "Well Position,dose (nM),id,y\nA01,100,007,1\nB2,300,x8,2\nB2,100,007,3\nC3,100,007,5\n"
    )
    Path("m.csv").write_text("well,Dose (uM),id,k\nB2,0.3,007,9\nB02,0.1,007,30\nA1,0.1,007,10\n")
    assert prepared(handfit, "fit d.csv --join m.csv -x k -y y").k.tolist() == approx(
        [10, math.nan, 30, math.nan], nan_ok=True
    )
    unmatched = handfit("fit d.csv --join m.csv -x dose -y y").note("unmatched").figures
    assert unmatched["count"] == 2 and names(unmatched["keys"], "B2 C3")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("well,k\nA1,1\nA01,2\n", "m.csv A01 2 3"),
        ("tube,k\n1,2\n2,3\n", "m.csv tube k well od"),
        ("well,k\nH1,1\nH2,2\n", "m.csv well A1 H1"),
    ],
)
def test_a_map_that_cannot_serve_is_refused(handfit, text, says):
    Path("m.csv").write_text(text)
    assert handfit("fit plate.csv --plate --join m.csv -x k -y od").refuses(says)


# Let and the summaries


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"g": random.choice(list("pqr"), 60), "h": random.integers(2, size=60), "t": range(60)}
    )
    frame["u"] = np.where(random.random(60) < 0.15, np.nan, random.normal(size=60).round(3))
    frame.to_csv("d.csv", index=False)
    return frame


def test_each_summary_agrees_with_pandas(handfit, frame):
    names = ["mean", "median", "sd", "sum", "count", "first", "last", "min", "max"]
    lets = " ".join(f"--let 'of_{name} = {name}(u where t > 5 per g, h)'" for name in names)
    rows = prepared(handfit, f"fit d.csv {lets} -x t -y u --exclude 20 --where 't < 50'")
    groups = frame.u.where((frame.t > 5) & (frame.t != 19)).groupby([frame.g, frame.h])
    for name in names:
        assert rows[f"of_{name}"].tolist() == approx(groups.transform(name.replace("sd", "std")).tolist())


@pytest.mark.parametrize(
    "how",
    [
        "--let 'v = u/max(u per g)' -y v",
        "-y 'u/max(u per g)'",
        "-y u -m 'y/max(y per g) = a + b*x'",
    ],
)
def test_a_summary_is_of_the_whole_table_wherever_it_stands(handfit, frame, how):
    frame["v"] = frame.u / frame.groupby("g").u.transform("max")
    found = records(handfit(f"fit d.csv -x t --by h --where 'y > min(y) or t > -1' {how} --json"))
    assert list(map(values, found)) == [
        line_through(each.t, each.v) for _, each in frame.dropna().groupby("h")
    ]


def test_a_cell_excluded_for_one_y_leaves_only_its_own_summary(handfit):
    line = "fit wide.csv -x dose -y a -y c --exclude 6:c -m 'y/max(y) = k + 0*x' --json"
    wide = pd.read_csv("wide.csv")
    means = [(wide.a / 12.2).mean(), (wide.c[:5] / 29.7).mean()]
    assert [values(each)[0] for each in records(handfit(line))] == approx(means)


def test_a_condition_gives_one_or_zero(handfit):
    Path("d.csv").write_text("n,cq,dose\n1,,blank\n2,Undetermined,1\n3,41,2\n4,30,3\n5,28,4\n")
    lets = ["a = not missing(cq)", "b = not missing(cq) and cq < 40", "c = cq < 40", 'd = dose == "blank"']
    rows = prepared(handfit, "fit d.csv -x n -y a " + " ".join(f"--let '{each}'" for each in lets))
    assert [rows[name].tolist() for name in "abd"] == [[0, 0, 1, 1, 1], [0, 0, 0, 1, 1], [1, 0, 0, 0, 0]]
    assert math.isnan(rows.c[0]) and "Undetermined" in rows.c[1]


@pytest.mark.parametrize(
    ("let", "says"),
    [
        ("z = mean(u where t > 99)", "t 99"),
        ("z = mean(u where t < 1 per g)", "g r p --exclude"),
        ("u = 2*u", "u u2"),
        ("2*u", "="),
        ("z = mean(u, t)", "CONDITION COLUMN"),
        ("z = mean(u per g + 1)", "+"),
        ("z = mean(g)", "g"),
        ("z = mena(u)", "mean"),
    ],
)
def test_a_let_that_has_no_meaning_is_refused(handfit, frame, let, says):
    assert handfit("fit d.csv -x t -y u --let", let).refuses(says)


def test_a_summary_says_when_it_has_used_test_rows(handfit, frame):
    def leaks(where):
        line = f"fit d.csv -x t -y 'u - mean(u where {where})' --where 't >= 10' --split 0.3 --json"
        return "leak" in handfit(line).kinds

    assert leaks("t >= 0") and not leaks("t < 10")


def test_a_summary_is_of_all_the_files(handfit):
    for name, top in (("p", 10), ("q", 20)):
        Path(f"{name}.csv").write_text(f"x,y\n0,{top}\n1,{top / 2}\n2,{top / 5}\n")
    whole, each = (
        records(handfit(f"fit p.csv q.csv -y 'y/max(y{per})' -m mean --json")) for per in ("", " per file")
    )
    assert [values(one)[0] for one in (*whole, *each)] == approx([17 / 60, 17 / 30, 17 / 30, 17 / 30])


# Bins


def test_bins_agree_with_numpy_in_each_group(handfit, frame):
    rows = prepared(handfit, "fit d.csv -x u --bins -2:3:0.5 --by h --where 't > 3' --exclude 30 -m mean")
    for label, own in frame[(frame.t > 3) & (frame.t != 29)].dropna().groupby("h"):
        counts, edges = np.histogram(own.u, np.arange(-2, 3.1, 0.5))
        assert rows[rows.h == label]["count"].tolist() == counts.tolist()
        assert rows[rows.h == label].u.tolist() == approx(edges[:-1] + 0.25)


@pytest.mark.parametrize("spec", ["0:2:0.1", "auto"])
def test_rounded_readings_fill_the_bins_evenly(handfit, spec):
    Path("d.csv").write_text("v\n" + "".join(f"{tenths / 10}\n" * 5 for tenths in range(20)))
    counts = prepared(handfit, f"fit d.csv --bins {spec} -m mean")["count"]
    assert counts.sum() == 100 and counts[:-1].nunique() == 1


@pytest.mark.parametrize("spec", ["0:1:0.3", "1:0:1", "0:1:1e-9", "1", "many", "50:60:1"])
def test_bins_that_cannot_serve_are_refused(handfit, frame, spec):
    assert handfit(f"fit d.csv -x u --bins {spec}").refuses(spec)


def test_bins_keep_the_options_of_the_noise(handfit):
    Path("d.csv").write_text("v,cage\n" + "0.5,a\n" * 4 + "1.5,b\n" * 36)

    def mean(options):
        (found,) = handfit(f"fit d.csv --bins 0:2:1 -m mean --json {options}").json["best"]["params"].values()
        return found["value"], found["stderr"]

    assert mean("--absolute-sigma") == approx((20, 10**0.5))
    assert mean("--sigma 'sqrt(count)'")[0] == approx(2 / (1 / 4 + 1 / 36))
    assert handfit("fit d.csv --bins 0:2:1 -m mean --subject cage").refuses("cage --by")


# S


def test_a_limit_of_detection_has_the_exact_interval_nearly(handfit):
    """slope/S follows a noncentral t."""
    from scipy import optimize, stats

    x, y = np.arange(1, 7), pd.read_csv("wide.csv").a
    line = stats.linregress(x, y)
    t, scale = line.slope / line.stderr, 3.3 * math.sqrt(np.sum((x - x.mean()) ** 2))
    ends = [
        scale / optimize.brentq(lambda at, p=p: stats.nct.cdf(t, 4, at) - p, 1, 3 * t) for p in (0.025, 0.975)
    ]
    lod = handfit("fit wide.csv -x dose -y a -m 'line; lod = 3.3*S/slope' --json").json["best"]["derived"][
        "lod"
    ]
    assert lod["value"] == approx(scale / t) and lod["ci95"] == approx(ends, rel=0.01)


def test_a_parameter_called_s_stays_one(handfit):
    best = handfit("fit wide.csv -x dose -y a -m 'S*x; twice = 2*S' --json").json["best"]
    assert best["derived"]["twice"]["value"] == approx(2 * best["params"]["S"]["value"])


# Steps are part of the analysis


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (BLANKED, "map.csv mean(od"),
        ("fit wide.csv --stack k=a:c --exclude 2:b", "a c k"),
        ("fit wide.csv -x c --bins 3", "c 3"),
    ],
)
def test_steps_are_saved_repeated_and_named(handfit, line, named):
    best = handfit(line, "--json", "--save", "w.handfit").json["best"]
    Path("moved").mkdir()
    for path in [*Path().glob("*.*")]:
        path.rename("moved" / path)
    again = shlex.split(handfit("fit moved/w.handfit --command").out)[1:]
    assert (
        handfit("fit moved/w.handfit --json").json["best"]
        == handfit("", *again, "--json").json["best"]
        == best
    )
    _, step, *others = handfit("fit moved/w.handfit --format methods").results[0].methods
    assert names(" ".join(each.text for each in (step, *others[:1])), named)


def test_a_changed_map_is_noticed_and_never_overwritten(handfit):
    handfit(BLANKED, "--save", "w.handfit")
    assert handfit(BLANKED, "--rows", "map.csv", "--force").status == 2
    Path("map.csv").write_text(MAP.replace("2,4", "2,5"))
    assert handfit("fit w.handfit").note("opening").text == MAP_CHANGED.format("map.csv")


def test_a_test_plate_has_its_own_blanks(handfit):
    Path("other.csv").write_text("od,1,2,3\nA,1.11,1.52,1.93\nB,1.09,1.71,2.32\n")
    record = handfit(BLANKED, "--test", "other.csv", "--json", "--rows", "rows.csv").json
    assert record["test"]["best"]["sse"] == approx(record["best"]["sse"])
    assert [row["set"] for row in csv.DictReader(Path("rows.csv").read_text().splitlines())].count(
        "test"
    ) == 4


def test_rows_to_predict_take_the_summaries_of_the_data(handfit):
    Path("new.csv").write_text("dose\n10\n20\n")
    line = "fit wide.csv --let 'centred = dose - mean(dose)' --let 'v = 2*a' -x centred -y v"
    found = pd.read_csv("wide.csv")
    handfit(line, "--predict-file", "new.csv", "-o", "out.csv")
    assert pd.read_csv("out.csv").iloc[:, :].predicted.tolist() == approx(
        np.polyval(np.polyfit(found.dose, 2 * found.a, 1), [10, 20])
    )


def test_from_python():
    wide = pd.read_csv("wide.csv")
    long = wide.melt("dose").dropna()
    result = library.fit(wide, stack=["a", "b", "c"], let={"v": "value/max(value per name)"}, x="dose", y="v")
    assert values(result.to_dict()) == line_through(
        long.dose, long.value / long.groupby("variable").value.transform("max")
    )
    assert library.fit({"v": [1, 2, 2, 3, 5]}, "mean", bins=(0, 6, 2)).to_dict()["best"]["n"] == 3
