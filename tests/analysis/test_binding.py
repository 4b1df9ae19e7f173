"""Which columns x, y and the error bars are."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.user import User

T, COUNTS = np.arange(1.0, 7), np.array([12.0, 19, 33, 38, 54, 57])


@pytest.fixture
def data():
    Path("d.csv").write_text("t,counts\n" + "".join(f"{t},{n}\n" for t, n in zip(T, COUNTS, strict=True)))
    return "d.csv"


@pytest.mark.parametrize(
    ("options", "y", "sigma"),
    [
        ("--sigma sqrt(y)", COUNTS, np.sqrt(COUNTS)),
        ("--sigma 0.1*x+1", COUNTS, 0.1 * T + 1),
        ("--sigma y", COUNTS, COUNTS),
        ("-y counts --sigma counts", COUNTS, COUNTS),
        ("-m counts~t --sigma sqrt(y)", COUNTS, np.sqrt(COUNTS)),
        ("-y log(counts) --sigma sqrt(y)", np.log(COUNTS), 1 / np.sqrt(COUNTS)),
    ],
)
def test_error_bars_may_be_written_in_x_and_y(handfit, data, options, y, sigma):
    params = handfit(f"fit {data} {options} --json").json["best"]["params"]
    expected = np.polyfit(T, y, 1, w=1 / sigma)
    assert sorted(each["value"] for each in params.values()) == approx(sorted(expected))


def axes(user):
    return [user.session.analysis.binding.chosen[axis].name for axis in "xy"]


@pytest.mark.parametrize("bars", ["counts", "sqrt(y)"])
def test_choosing_error_bars_keeps_the_axes(data, bars):
    user = User(data).ask("E", bars)
    assert (axes(user), user.workspace.setup.objective.sigma) == (["t", "counts"], bars)


def test_error_bars_settle_the_axes_and_may_then_go():
    Path("d.csv").write_text("day,level,error\n2024-03-01,2,0.1\n2024-03-02,4,0.3\n2024-03-04,7,0.2\n")
    user = User("d.csv").ask("E", "error")
    assert axes(user) == ["day", "level"]
    assert axes(user.ask("E", "none")) == ["day", "level"]
