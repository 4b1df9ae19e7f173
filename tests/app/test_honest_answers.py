"""Bounds, derived quantities, noise and warnings, as they reach the user. The data are invented."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

from support.user import User


def table(header, *columns):
    Path("d.csv").write_text(
        header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
    )
    return "d.csv"


def test_a_nudge_stops_at_a_bound_and_a_derived_quantity_follows():
    user = User("lizards").ask("m", "y = a + b*x; a >= 0; b <= 0.5; twice = 2*b")
    while user.session.selected != "b":
        user.press("tab")
    user.press("right " * 60)
    assert (user.yours("b"), user.yours("twice")) == (0.5, 1)
    assert "b ≤ 0.5" in user.status


def test_counts_are_chosen_by_key_and_their_interval_is_drawn():
    user = User("muons").ask("m", "decay").ask("noise", "cou")
    assert user.best("tau") == approx(2.1652172, abs=1e-3)  # R: optim of dpois
    assert user.yours("deviance") == user.best("deviance") < user.press("right").yours("deviance")
    # R: uniroot of the profiled deviance, cut at Pearson's χ²/df (1.154) times qt(0.975, 37)^2.
    assert user.press("3").status_figures[-2:] == [1.714, 2.729]


def test_errors_in_both_axes_are_chosen_by_key():
    # With equal errors on both axes, the line is the first principal axis.
    x, y = np.array([1.0, 2.2, 2.9, 4.1, 5.2]), np.array([1.3, 1.8, 3.4, 3.7, 5.6])
    user = User(table("x,y,sx,sy", x, y, [0.3] * 5, [0.3] * 5))
    while user.session.prompt:
        user.answer("")
    user.ask("noise", "errors in x", "sy", "sx")
    axis = np.linalg.eigh(np.cov(x, y))[1][:, 1]
    assert user.press("B").best("slope") == approx(axis[1] / axis[0], abs=1e-3)


def test_a_wild_row_is_marked_and_then_discounted():
    y = 2.0 * np.arange(20) + np.random.default_rng(1).normal(0, 0.3, 20)
    y[7] += 25
    user = User(table("x,y", range(20), y)).press("B")
    assert "!" in user.screen
    assert "robust" in user.press("5").prose
    assert "◦ discounted" in user.press("1").ask("noise", "robust").prose
    assert user.best("slope") == approx(2, abs=0.04)


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        ([3, -1, 2, 5], "--noise counts", "row 2"),
        ([3, 1, 2.5, 5], "--noise counts", "row 3"),
        ([3, 1, 12, 5], "--noise proportion --trials n", "row 3"),
        ([3, 1, 2, 5], "--noise proportion", "--trials"),
        ([3, 1, 2, 5], "--sigma n-10", "row 1"),
        ([3, 1, 2, 5], "--x-sigma n", "--sigma"),
        ([3, 1, 2, 5], "--trials n --noise counts", "--trials"),
        ([3, 1, 2, 5], "--absolute-sigma --relative-sigma --sigma n", "--absolute-sigma"),
        ([0, 0, 1, 1], "--noise proportion -m 1/(1+exp(-a-b*x))", "separat"),
    ],
)
def test_bad_input_to_a_noise_model_is_named(handfit, y, options, words):
    ran = handfit(f"fit -x x -y y {options}", table("x,y,n", range(4), y, [10] * 4))
    assert ran.status
    assert words in ran.err + ran.out


def test_every_export_of_a_fit_to_noise_carries_its_warning(handfit):
    data = table("x,y", range(40), np.random.default_rng(3).normal(size=40))
    line = f"fit {data} -m sine"
    with_files = "--json --rows rows.csv --figure f.svg"
    for options in ("--format csv", "--format markdown", with_files, "--equation python", "--plot -o r.txt"):
        ran = handfit(f"{line} {options}")
        assert (ran.status, "chance" in ran.out) == (1, True), options
    assert "chance" in Path("rows.csv").read_text(encoding="utf-8")
    assert "chance" in "".join(ElementTree.parse("f.svg").getroot().itertext())
