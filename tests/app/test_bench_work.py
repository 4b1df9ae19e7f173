"""What a scientist must find and read at 80x24. Puromycin's figures are R's; other data is invented."""

import re
from pathlib import Path

import pytest
from pytest import approx

from support.user import User, figures_after


def puromycin():
    return User("puromycin").ask("m", "michaelis-menten").ask("g", "state")


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("ec50", "dose-response"),
        ("4PL", "dose-response"),
        ("half-life", "decay"),
        ("vmax", "michaelis-menten"),
        ("enzyme kinetics", "michaelis-menten"),
        ("melting", "melt"),
        ("boltz", "boltzmann"),
    ],
)
def test_a_model_is_found_by_what_it_estimates(typed, first):
    prompt = User("penguins").press("m").session.prompt
    prompt.type(typed)
    assert prompt.answer == first


@pytest.mark.parametrize("formula", ["top-x", "a + b*x", "vmax*x"])
def test_a_formula_is_not_taken_for_a_search(formula):
    prompt = User("penguins").press("m").session.prompt
    prompt.type(formula)
    assert prompt.answer == formula


def test_a_ratio_between_groups_is_offered_and_shown_in_the_pane():
    user = puromycin().ask(":", "ratio")
    assert "ratio = " in user.screen and "[treated]" in user.screen
    assert re.search(
        r"treted.*\btreated", user.answer("ratio = vmax[treted]/vmax[untreated]").session.prompt.error
    )
    user.answer("ratio = vmax[treated]/vmax[untreated]")
    assert figures_after("ratio", user.screen)[0] == approx(212.684 / 160.280, abs=1e-3)


def test_deriving_a_quantity_keeps_a_fixed_value():
    Path("d.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.1\n4,7.9\n")
    user = User("d.csv").press("tab").ask("enter", "0").press("f")
    user.ask("derive", "twice = 2*slop")
    assert re.search(r"slop\b.*slope", user.session.prompt.error)
    user.answer("twice = 2*slope")
    assert user.best("twice") == approx(2 * 59.8 / 30, abs=1e-3)


def test_the_line_under_the_groups_cuts_no_estimate_and_follows_tab():
    user = User("puromycin").ask("m", "michaelis-menten; first = 1/km; second = 2/km; third = 3/km")
    user.ask("g", "state").press("9")
    assert "more)" in user.screen
    lines = user.press("tab tab tab").screen.splitlines()[-3:-1]
    assert "…" not in "".join(lines) and "third" in "".join(lines)


def test_the_errors_named_after_a_column_are_offered_for_it():
    Path("d.csv").write_text("u,err_u,w,err_w\n1,.1,2.1,.2\n2,.1,3.9,.3\n3,.2,6.1,.2\n4,.1,7.9,.2\n")
    user = User("d.csv")
    user.session.prompt = None
    user.ask("x", "u")
    user.session.prompt = None
    user.ask("y", "w").ask("noise", "errors in x")
    assert user.session.prompt.answer == "err_w"


def test_a_control_among_doses_is_a_group(handfit):
    slopes = {"100 µM": 1, "control": 4, "5 µM": 3, "20 µM": 2, "NA": 9}
    rows = [f"{x},{slope * x + 0.1 * (-1) ** x},{dose}" for dose, slope in slopes.items() for x in range(5)]
    Path("d.csv").write_text("\n".join(["t,od,dose", *rows, ""]))
    report = handfit("fit d.csv -x t -y od --by dose").prose
    assert re.findall(r"slope\[(\w+)", report) == ["control", "5", "20", "100"]
    assert re.search(r"\b5 rows[^.]*dose", report)
    user = User("d.csv")
    user.session.prompt = None
    user.session.change(user.workspace.with_setup(x="t", y="od"))
    assert user.ask("g", "dose").best("slope") == approx(4)
    assert "control" in user.press("9 estimates_as_data").workspace.source.content
    assert "3 groups" in handfit("fit d.csv -x t -y od --by dose --missing control").prose


def test_an_interval_does_not_jump_the_pole_of_a_barely_determined_ki(handfit):
    """A profile interval of km is the same whether the formula has ki or its inverse."""
    design = [(s, i) for s in (12.5, 25, 50, 100, 200) for i in (0, 10, 25, 50, 100)]
    rows = [
        f"{s},{i},{22 * s / (29 * (1 - i / 900) + s * (1 + i / 70)) + error}"
        for s, i in design
        for error in (-0.7, 0.7)
    ]
    Path("d.csv").write_text("\n".join(["S,I,v", *rows, ""]))
    with_ki, with_inverse = (
        handfit(f"fit d.csv -m 'v = vmax*S/(km*(1 + {term}) + S*(1 + I/kiu))' --json").json["best"]["params"]
        for term in ("I/ki", "I*a")
    )
    assert with_ki["km"]["ci95"] == approx(with_inverse["km"]["ci95"], rel=1e-3)


def test_enter_takes_the_likely_y_and_groups_of_a_table_of_numbers():
    rows = [f"{kelvin},{t},{kelvin * t / 100 + t % 2}" for kelvin in (290, 300, 310) for t in range(6)]
    Path("d.csv").write_text("\n".join(["kelvin,t,amount", *rows, ""]))
    user = User("d.csv")
    assert "Press x" not in user.screen  # the dialog is open, and would take the letter
    user.answer("t", "").ask("g", "")
    setup = user.workspace.setup
    assert (setup.x, setup.y, setup.grouping.by) == ("t", "amount", ("kelvin",))


def test_a_long_equation_is_not_broken_inside_a_number():
    rows = [
        f"{kelvin},{3e6 * 2.718281828 ** (-45000 / 8.314 / kelvin):.4f}" for kelvin in range(290, 340, 10)
    ]
    Path("d.csv").write_text("\n".join(["kelvin,k", *rows, ""]))
    assert "(8.314462618*x))" in User("d.csv").ask("m", "arrhenius").screen
