"""Which columns x, y and the error bars are."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from handfit.report.command_line import fit_arguments
from support.messages import names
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


@pytest.mark.parametrize("bars", ["0.1*counts", "sqrt(y)"])
def test_choosing_error_bars_keeps_the_axes(data, bars):
    user = User(data).ask("noise", bars)
    assert (axes(user), user.workspace.setup.objective.sigma) == (["t", "counts"], bars)


def test_error_bars_settle_the_axes_and_may_then_go():
    Path("d.csv").write_text("day,level,error\n2024-03-01,2,0.1\n2024-03-02,4,0.3\n2024-03-04,7,0.2\n")
    user = User("d.csv").ask("noise", "error")
    assert axes(user) == ["day", "level"]
    assert axes(user.ask("noise", "none")) == ["day", "level"]


@pytest.fixture
def doses():
    """Invented: the response comes first, and the dose is set in triplicate."""
    dose = np.repeat([1, 2, 4, 8], 3)
    response = 20 - 2 * dose + np.tile([-0.31, 0.07, 0.24], 4)
    Path("d.csv").write_text(
        "response,dose\n" + "".join(f"{y},{x}\n" for x, y in zip(dose, response, strict=True))
    )
    return "d.csv"


def test_fit_does_not_toss_up(handfit, doses):
    for line in ("fit d.csv", "fit d.csv d.csv", "d.csv"):
        assert handfit(line).refuses("-x dose response")
    for choice in ("-x dose", "-y response", "-m response=slope*dose+b"):
        assert handfit(f"fit d.csv {choice} --json").json["best"]["params"]["slope"]["value"] == approx(-2)


def test_the_explorer_asks_about_a_toss_up(doses):
    user = User(doses)
    assert user.session.prompt
    assert axes(user.answer("")) == ["dose", "response"]


def test_a_toss_up_that_was_left_alone_is_repeated_as_it_was_seen(handfit, doses):
    user = User(doses)
    user.session.prompt = None
    assert fit_arguments(user.session.analysis) == ["d.csv", "-x", "response"]
    user.ask("w", "w.handfit")
    assert handfit("fit w.handfit --json").json["data"]["x"] == "response"
    assert User("w.handfit").session.prompt is None


@pytest.mark.parametrize(
    ("options", "n"),
    [
        ("-x conc -y signal", 4),
        ("-y log(signal)", 4),
        ("-m signal~conc", 4),
        ("-m signal=k*x", 4),
        ("-m conc*x+signal", 30),  # parameters
        ("-x 1 -y 2", 30),
    ],
)
def test_the_table_with_the_named_columns_is_read(handfit, options, n):
    log = "".join(f"{t},{20 + t + t % 3}\n" for t in range(30))
    Path("d.csv").write_text(f"time,temp\n{log}\nconc,signal\n1,2.1\n2,3.9\n3,6.2\n4,8\n")
    assert handfit(f"fit d.csv {options} --json").json["best"]["n"] == n
    assert ("--table 2" in handfit(f"fit d.csv {options} --command").out) == (n == 4)


def test_variables_in_rows(handfit):
    Path("d.csv").write_text("t,0,1,2,3,4,5,6,7\nv,1,3,5,7,9,11,13,15\n")
    assert "--transpose" in handfit("fit d.csv").err
    assert handfit("fit d.csv --transpose --json").json["best"]["params"]["slope"]["value"] == approx(2)
    assert handfit("fit d.csv --transpose --command").out == "handfit fit d.csv --transpose\n"
    assert axes(User("d.csv").answer("yes")) == ["t", "v"]
    assert User("d.csv").answer("no").session.prompt


def test_several_files_share_their_units(handfit):
    """Both rise by 1 mV each second."""
    Path("a.csv").write_text("t,v\n" + "".join(f"2024-03-01T09:00:{s:02},{s} mV\n" for s in range(0, 50, 5)))
    Path("b.csv").write_text(
        "t,v\n" + "".join(f"2024-03-05T{h:02}:00:00,{3.6 * h:.1f} V\n" for h in range(20))
    )
    Path("c.csv").write_text("t,v\n" + "".join(f"2024-03-05T{h:02}:00:00,{h} kg\n" for h in range(20)))
    a, b, c = map(json.loads, handfit("fit a.csv b.csv c.csv --json").out.splitlines())
    assert [each["best"]["params"]["slope"]["value"] for each in (a, b)] == approx([1, 1])
    assert names(c["error"], "kg mV")


@pytest.mark.parametrize(
    "test_file",
    [
        "t,v (mV)\n5,10000\n6,12000\n",
        "t,v\n5,10000 mV\n6,12000 mV\n",
        "a,b,c\n" + "1,2,3\n2,3,5\n" * 9 + "\nt,v (kV)\n5,0.010\n6,0.012\n",
    ],
)
def test_a_test_file_is_scored_in_the_units_of_the_fit(handfit, test_file):
    Path("d.csv").write_text("t,v (V)\n1,2\n2,4\n3,6\n")
    Path("t.csv").write_text(test_file)
    scores = handfit("fit d.csv --test t.csv --json").json["test"]["best"]
    assert (scores["n"], scores["rmse"]) == (2, approx(0, abs=1e-9))
    Path("t.csv").write_text("t,v (mA)\n5,10\n6,12\n")
    assert handfit("fit d.csv --test t.csv").refuses("t.csv mA V")


def test_the_column_that_a_formula_leaves_is_y(handfit, data):
    params = handfit(f"fit {data} -m 'y = k*t + c' --json").json["best"]["params"]
    assert [params[name]["value"] for name in "kc"] == approx(np.polyfit(T, COUNTS, 1))


@pytest.mark.parametrize("noise", ["", "--noise constant", "--sigma 'sqrt(y + 1)'"])
def test_the_command_repeats_the_noise_of_bins(handfit, noise):
    line = f"fit penguins -x bill_depth_mm --bins 12 {noise}"
    repeated = handfit(f"{line} --command").out.removeprefix("handfit")
    assert handfit(f"{repeated} --json").json == handfit(f"{line} --json").json
