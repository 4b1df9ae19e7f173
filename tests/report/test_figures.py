import shlex
from pathlib import Path

import matplotlib
import pytest


@pytest.fixture
def doses():
    """Invented."""
    rows = [
        f"{dose},{100 / (1 + dose) + turn},{group}"
        for dose in (0, 0.1, 1, 10, 100)
        for turn, group in enumerate(("_blank", "$a$", "_blank"))
    ]
    Path("d.csv").write_text("\n".join(["x,y,kind", *rows, ""]))
    return "d.csv"


def test_a_figure_names_every_kind_of_row(handfit, doses):
    options = "--colour kind --exclude 2 --split 0.2 --log-x --predict 3 --replicates sd --figure f.svg"
    assert handfit(f"fit {doses} {options}").status == 0
    drawing = Path("f.svg").read_text()
    wanted = "_blank<", "$a$<", "mean ± SD", "excluded", "test rows", "predicted", "95% confidence", "//"
    assert [text for text in wanted if f">{text}" not in drawing] == []


def test_the_user_s_settings_make_no_mathtext(handfit, doses):
    settings = {"axes.formatter.use_mathtext": True, "text.parse_math": True, "text.usetex": True}
    with matplotlib.rc_context(settings):
        assert handfit(f"fit {doses} --title '$a$' --figure f.svg").status == 0
    drawing = Path("f.svg").read_text()
    assert ">$a$<" in drawing and "mathdefault" not in drawing


def test_axes_change_only_the_picture_and_are_repeated(handfit, doses):
    options = f"fit {doses} --log-x --x-range 0.5, --y-range=-5,60 --replicates sem"
    assert handfit(f"{options} --json").json == handfit(f"fit {doses} --json").json
    plot = handfit(f"{options} --plot").out
    assert "x, log scale" in plot and "2 means off the axes" in plot
    repeated = shlex.split(handfit(f"{options} --command").out)[1:]
    assert handfit(shlex.join([*repeated, "--plot"])).out == plot


@pytest.mark.parametrize(
    "options", ["--x-range 5", "--x-range 5,1", "--y-range a,b", "--log-x --x-range=-1,5"]
)
def test_a_range_that_is_none_is_refused(handfit, doses, options):
    ran = handfit(f"fit {doses} {options} --plot")
    assert ran.status == 2 and "Traceback" not in ran.err


def test_a_second_predictor_at_few_levels_gives_a_curve_for_each(handfit):
    rows = [
        f"{s},{i},{10 * s / (2 * (1 + i / 5) + s) + 0.05 * (-1) ** s}"
        for i in (0, 2.5, 10)
        for s in range(1, 9)
    ]
    Path("d.csv").write_text("\n".join(["S,I,v", *rows, ""]))
    assert handfit("fit d.csv -m 'v = vmax*S/(km*(1 + I/ki) + S)' --figure f.svg").status == 0
    drawing = Path("f.svg").read_text()
    assert [text for text in ("I = 0", "I = 2.5", "I = 10", "S", "v") if f">{text}<" not in drawing] == []
    assert "predicted" not in drawing


@pytest.mark.parametrize(("rows", "has_bars"), [(30, True), (400, False)])
def test_implied_bars_are_left_off_where_they_would_hide_the_curve(handfit, rows, has_bars):
    Path("d.csv").write_text("x,y\n" + "".join(f"{x},{3 + x * 7 % 5}\n" for x in range(rows)))
    assert handfit("fit d.csv --noise counts --figure f.svg").status == 0
    assert ("LineCollection" in Path("f.svg").read_text()) == has_bars
