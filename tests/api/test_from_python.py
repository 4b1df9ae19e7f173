import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import handfit as library
from handfit.store import recovery
from support.messages import names
from support.terminal import RIGHT, Pty

X, Y = np.arange(8.0), np.array([1.2, 2.9, 5.1, 7.0, 9.3, 10.8, 13.1, 14.9])
DATA = {"t": X, "v": Y}


def test_importing_loads_nothing_heavy():
    script = "import sys, handfit; print({'numpy', 'click', 'textual'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    "kind", [dict, pd.DataFrame, lambda data: pd.Series(Y, pd.Index(X, name="t"), name="v")]
)
def test_a_line_agrees_with_numpy(kind):
    result = library.fit(kind(DATA), x="t", y="v")
    (slope, intercept), covariance = np.polyfit(X, Y, 1, cov=True)
    half = 2.446911851 * covariance[0, 0] ** 0.5  # R's qt(0.975, 6)
    assert result.params["slope"].ci95 == approx((slope - half, slope + half))
    assert result.predict([1, 20]) == approx(intercept + slope * np.array([1, 20]))
    assert result.predict(3) == approx(intercept + slope * 3)
    assert (result.n, result.data.x) == (8, "t")


def test_keywords_are_the_options_of_the_command(handfit):
    pd.DataFrame(DATA).to_csv("d.csv", index=False)
    line = (
        "fit d.csv -m quadratic --fix b0=1 --exclude 2,3 --split 0.25 --seed 4 --predict 2.5 --sigma sqrt(y)"
    )
    options = {"fix": {"b0": 1}, "exclude": [2, 3], "split": 0.25, "seed": 4, "predict": np.array([2.5])}
    result = library.fit(Path("d.csv"), "quadratic", sigma="sqrt(y)", relative_sigma=False, **options)
    assert result.to_dict() == handfit(line, "--json").json
    assert f"{result}\n" == handfit(line).out


def test_values_arrive_as_they_are():
    frame = pd.DataFrame({"t": [0, None, 2, 3, 4, 5], "v": [1, None, 5, 7, -999, 11 + 1e-13]})
    result = library.fit(frame, exclude=5)
    assert [each.rows for each in result.data.dropped] == [[2], [5]]
    assert result.params["slope"].value == approx(2)
    assert library.fit(frame).params["slope"].value == approx(np.polyfit(*frame.dropna().to_numpy().T, 1)[0])


@pytest.mark.parametrize(
    "y", [[3, None, 7, 9], pd.array([3, None, 7, 9]), np.ma.array([3, 0, 7, 9], mask=[0, 1, 0, 0])]
)
def test_every_kind_of_gap_is_a_missing_cell(y):
    result = library.fit({"x": [1, 2, 3, 4], "y": y})
    assert (result.data.dropped[0].rows, result.params["slope"].value) == ([2], approx(2))


def test_predicting_from_dates_and_from_several_columns():
    days = pd.date_range("2024-03-01", periods=8, freq="7D")
    result = library.fit({"day": days, "v": 1 + 2 * X})
    assert result.predict(days[2:4]) == approx([5, 7])
    assert result.predict("2024-03-08") == approx(3)
    frame = pd.DataFrame({"t": X + 1, "lot": pd.Categorical([1, 2] * 4)})
    frame["v"] = 3 * np.log(frame.t) + 5 * (frame.lot == 2)
    result = library.fit(frame, "v ~ log(t) + lot")
    assert result.predict(frame) == approx(frame.v.to_numpy(), abs=1e-9)
    with pytest.raises(library.InputError, match=r"lot.*3"):
        result.predict({"t": [1], "lot": [3]})


@pytest.mark.parametrize("kind", ["duration", "date", "zoned", "objects"])
def test_times_keep_their_nanoseconds(kind):
    steps = pd.to_timedelta(X * 100 - 300, "ns")
    dates = pd.Timestamp("2024-03-01 12:00") + steps
    x = {"duration": steps, "date": dates, "zoned": dates.tz_localize("CET"), "objects": list(steps)}[kind]
    frame = pd.DataFrame({"x": x, "y": 2 * X + 1})
    frame.to_parquet("d.parquet")
    for data in ({"x": x, "y": frame.y}, "d.parquet"):
        result = library.fit(data)
        assert (result.n, result.params["slope"].value) == (8, approx(2e7, rel=1e-4))
        assert result.predict(x[2:4]) == approx([5, 7], rel=1e-4)


@pytest.mark.parametrize(
    "labels",
    [
        ["NA", "EU"],
        [10, 2],
        [0.5, 2.0],
        [True, False],
        list(pd.to_datetime(["2024-03-01", "2024-03-08"])),
        list(pd.to_timedelta(["90min", "2h"])),
    ],
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_a_group_is_found_by_its_label_and_a_missing_one_is_none(labels, dtype):
    frame = pd.DataFrame({"x": np.tile(X, 3), "y": np.r_[Y, 2 * Y, 3 * Y], "site": "a"})
    frame["g"] = pd.Series([each for each in (*labels, None) for _ in X], dtype=dtype)
    result, slope = library.fit(frame, x="x", y="y", by="g"), np.polyfit(X, Y, 1)[0]
    assert [result[each].params["slope"].value for each in labels] == approx([slope, 2 * slope])
    assert len(result.keys()) == 2
    assert library.fit(frame, x="x", y="y", by=["site", "g"])["a", labels[1]].n == 8


@pytest.mark.parametrize("order", [["low", 'mid, "or so"; x=1', "high"], ["A10", "A2", "A3"], [10, 1, 2]])
def test_categories_keep_their_order_in_a_workspace_too(order):
    frame = pd.DataFrame({"x": np.tile(X, 3), "y": np.tile(Y, 3)})
    frame["g"] = pd.Categorical(np.repeat(order[::-1], 8), order, ordered=True)
    result = library.fit(frame, x="x", y="y", by="g", save="w.handfit")
    assert result.keys() == library.fit("w.handfit").keys() == list(map(str, order))


def test_groups_and_files():
    results = library.fit("puromycin", "michaelis-menten", by="state")
    assert results["treated"].params["km"].value == approx(0.0641212818951)  # R's nls
    library.fit(DATA, save="w.handfit", output="report.json")
    assert json.loads(Path("report.json").read_text())["best"] == library.fit("w.handfit").to_dict()["best"]


@pytest.mark.parametrize(
    ("data", "options", "kind", "says"),
    [
        ({**DATA, "w": Y}, {}, library.InputError, "-x -y t v w"),
        ({"t": X, "v": Y[1:]}, {}, library.InputError, "v 7 t 8"),
        ({"x": [1, 1, 1], "y": [1, 2, 3]}, {}, library.FitError, "x intercept slope"),
        (DATA, {"sigmas": "v"}, TypeError, "sigmas sigma"),
        (DATA, {"x": X}, TypeError, "x"),
        ([1, 2], {}, TypeError, "DataFrame"),
    ],
)
def test_refusals(data, options, kind, says):
    with pytest.raises(kind) as caught:
        library.fit(data, **options)
    assert names(caught.value, says)


def test_exploring_needs_a_terminal():
    with pytest.raises(library.InputError, match=r"handfit\.fit"):
        library.explore(DATA)


_EXPLORING = """
import gc, os, signal, sys, handfit
def state():
    handlers = [signal.getsignal(number) for number in sorted(signal.valid_signals())]
    return handlers, dict(os.environ), gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()
signal.signal(signal.SIGTERM, print)
before = state()
result = handfit.explore({"t": [1, 2, 3, 4, 5], "v": [3, 5, 70, 9, 11]}, y="v")
print("slope", round(result.params["slope"].value, 6), "hand", bool(result.hand), "same", state() == before)
"""


def test_exploring_returns_what_was_left_and_changes_nothing_else():
    with Pty([sys.executable, "-c", _EXPLORING]) as terminal:
        terminal.expect("slope").type(f" dr3\r{RIGHT}q")
        terminal.expect("slope 2.0 hand True same True")
        assert (terminal.status(), terminal.is_as_found) == (0, True)
    assert recovery.recovered() == []


def test_exploring_can_be_suspended():
    Path("script.py").write_text(_EXPLORING)
    with Pty(["bash", "--norc"]) as terminal:
        terminal.type(f"{sys.executable} script.py\r")
        terminal.expect("quit").type("\x1a")
        terminal.expect("Stopped").type("fg\r")
        terminal.expect("quit").type(" dr3\rq")
        terminal.expect("slope 2.0 hand False same True")
        assert b"Warning" not in terminal.received


def test_a_fit_that_cannot_be_trusted_is_not_returned_in_silence():
    assert library.fit(DATA).is_trusted
    noise = {"t": np.arange(40.0), "v": np.random.RandomState(1).normal(size=40)}
    with pytest.warns(UserWarning) as caught:
        result = library.fit(noise, "sine")
    assert not result.is_trusted and result.warnings[0] in str(caught.pop(UserWarning).message)


def test_a_value_for_one_group_and_an_end_that_is_left_out():
    fixed = {"vmax[treated]": 200}
    result = library.fit("puromycin", "michaelis-menten", by="state", fix=fixed, x_range=(None, 0.5))
    assert [result[each].params["vmax"].fixed for each in ("treated", "untreated")] == [True, False]
