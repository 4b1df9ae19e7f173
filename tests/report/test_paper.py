"""The methods paragraph and the LaTeX table."""

import re
from pathlib import Path

import pytest
from pytest import approx

import handfit as package
from support.messages import names, numbers_in
from support.user import User


def test_the_methods_name_the_model_noise_rows_intervals_and_version(handfit):
    text = handfit("fit muons -m decay --noise counts --exclude 3,4 --where 'x<15' --format methods").prose
    assert "y = amplitude*exp(-x/tau) + offset" in text
    assert names(text, f"muons Poisson x<15 excluded profile handfit {package.__version__}")
    assert {28, 10, 2} <= set(numbers_in(text))  # rows that were fitted, filtered out and excluded


def test_the_methods_say_what_groups_share(handfit):
    line = "fit puromycin -m michaelis-menten --by state --format methods"
    apart, shared = handfit(line).prose, handfit(line, "--share", "km").prose
    assert (names(apart, "sharing"), names(shared, "sharing km")) == (False, True)
    assert {23, 20} <= set(numbers_in(shared))  # rows, and degrees of freedom


def test_a_column_given_by_position_is_named(handfit):
    Path("d.csv").write_text("x,y,wobble\n1,2,1\n2,4.5,1\n3,5.5,1\n4,8,1\n")
    assert names(handfit("fit d.csv --sigma 3 --format methods").out, "wobble")


def test_the_latex_table_holds_the_estimates_and_escapes_names(handfit):
    Path("d.csv").write_text(
        "g,x,y\n" + "".join(f"{g},{x},{y}e-9\n" for g in ("a_1&%", "b") for x, y in enumerate((1, 3, 2, 6)))
    )
    rows = [line.split(" & ") for line in handfit("fit d.csv --by g --format latex").out.splitlines()]
    slope = next(row for row in rows if row[0] == r"slope[a\_1\&\%]")
    mantissa, exponent = re.fullmatch(r"\$(\S+) \\times 10\^\{(\S+)\}\$", slope[1]).groups()
    assert float(f"{mantissa}e{exponent}") == approx(7 / 5 * 1e-9, rel=1e-3, abs=0)  # Sxy / Sxx


def test_both_are_exported_by_key(handfit):
    user = User("lizards").ask("e", "methods", "m.txt").ask("e", "results", "latex", "p.tex")
    assert "p.tex" in user.prose
    assert Path("m.txt").read_text() == handfit("fit lizards --format methods").out
    assert Path("p.tex").read_text() == handfit("fit lizards --format latex").out


def test_every_excluded_row_is_counted(handfit):
    Path("d.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + x % 7}\n" for x in range(3000)))
    assert names(handfit("fit d.csv --exclude 1-1200").out, "1,200")
    for output in ("", "--full", "--format methods"):
        assert 17 in numbers_in(handfit(f"fit d.csv -x y --bins 10 --exclude 101-117 {output}").prose)


@pytest.mark.parametrize(
    ("options", "test"),
    [("", "Forsythe"), ("--limits ,190", "likelihood ratio"), ("--subject conc", "between subjects")],
)
def test_the_methods_name_the_test_that_compared_the_groups(handfit, options, test):
    text = handfit(f"fit puromycin --by state --share slope --format methods {options}").prose
    assert [each for each in ("Forsythe", "likelihood ratio", "between subjects") if each in text] == [test]


def test_the_methods_name_every_y(handfit):
    text = handfit("fit anscombe -x x4 -y y1 -y y2 --format methods").out
    assert names(text.partition("fitted")[0], "y1 y2")
