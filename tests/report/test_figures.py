import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from handfit import fit
from handfit.report.figure.wording import typeset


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
    assert re.search(r"\blog\b.* 2 means", plot)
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


def texts_of(path="f.svg"):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def curves_of(figure):
    """The fitted ones, which are the heaviest."""
    lines = [each for each in figure.axes[0].lines if each.get_linestyle() != "None"]
    return [each for each in lines if each.get_linewidth() == max(line.get_linewidth() for line in lines)]


@pytest.fixture
def two_lines():
    """Invented: y = 1 + 2x from 0 to 9 with one stray row, and y = 50 - x from 20 to 29."""
    rows = [f"a,{x},{1 + 2 * x + 0.1 * (-1) ** x + 9 * (x == 4)}" for x in range(10)]
    rows += [f"b,{x},{50 - x + 0.1 * (-1) ** x}" for x in range(20, 30)]
    Path("two.csv").write_text("\n".join(["g,time_s,k [uM^-1]", *rows, ""]))
    return "two.csv"


@pytest.mark.parametrize("layout", ["--overlay", "--panels"])
def test_groups_have_every_mark_of_a_lone_fit(handfit, two_lines, layout):
    handfit(f"fit {two_lines} --by g --noise robust --predict 5 {layout} --figure f.svg")
    wanted = {"a", "b", "discounted", "95% prediction", "95% confidence", "predicted", "time (s)", "k (µM⁻¹)"}
    assert wanted - set(texts_of()) == set()


def test_a_plot_of_groups_has_their_warnings(handfit, two_lines):
    assert re.search(
        r"Warning: .*\ba: .*[Rr]ow\s5", handfit(f"fit {two_lines} --by g --plot -o r.txt").out, re.S
    )


def test_each_curve_is_its_group_s_and_stops_near_its_rows(two_lines):
    first, second = curves_of(fit(two_lines, by="g", exclude="5").figure())
    for curve, ends, line in ((first, (0, 9), (2, 1)), (second, (20, 29), (-1, 50))):
        x, y = curve.get_data()
        assert (x[0], x[-1]) == pytest.approx(ends, abs=0.7)
        assert y == pytest.approx(np.polyval(line, x), abs=0.15)


@pytest.mark.parametrize("options", [{}, {"by": "c", "share": "all"}])
def test_a_global_fit_has_a_curve_for_each_condition_in_ordered_colours(options):
    doses, times = 2.0 ** np.arange(7), np.arange(10.0)
    c, t = (each.ravel() for each in np.meshgrid(doses, times))
    data = {"t": t, "c": c, "y": 3 * t + 2 * c + 0.01 * np.sin(7 * t + c)}
    curves = curves_of(fit(data, model="y = a*t + b*c", **options).figure())
    assert [np.interp(5, *each.get_data()) for each in curves] == pytest.approx(15 + 2 * doses, abs=0.02)
    lightness = [np.dot(to_rgb(each.get_color()), (0.2126, 0.7152, 0.0722)) for each in curves]
    assert (np.diff(lightness) > 0.05).all()


def test_parts_size_and_style_are_kept_and_repeated(handfit, doses):
    Path("s.mplstyle").write_text("font.size: 11\n")
    options = "--show estimates,equation --hide residuals,band --size 4x3in --style s.mplstyle --title T"
    repeated = handfit(f"fit {doses} {options} --figure f.svg --save w.handfit --command").out
    handfit(f"{repeated.removeprefix('handfit ')} --figure g.svg")
    handfit("fit w.handfit --figure h.svg")
    drawing = Path("f.svg").read_text()
    assert drawing == Path("g.svg").read_text() == Path("h.svg").read_text()
    assert 'width="288pt" height="216pt"' in drawing and "11px" in drawing and "@font-face" in drawing
    assert "residual" not in texts_of() and "95% confidence" not in texts_of()
    printed = re.search(r"slope = (\S+) \((\S+) to (\S+)\)", drawing.replace("−", "-")).groups()
    slope = handfit(f"fit {doses} --json").json["best"]["params"]["slope"]
    assert list(map(float, printed)) == pytest.approx([slope["value"], *slope["ci95"]], abs=0.006)


@pytest.mark.parametrize(
    "options",
    [
        "--size 85",
        "--size 1x1mm",
        "--show bands",
        "--show filtered",
        "--show band --hide band",
        "--style d.csv",
        "--style none",
    ],
)
def test_a_bad_choice_for_a_figure_is_refused_in_a_line(handfit, doses, options):
    ran = handfit(f"fit {doses} {options} --figure f.svg")
    assert (ran.status, ran.err.count("\n"), Path("f.svg").exists()) == (2, 1, False)


def test_rows_outside_the_filter_are_shown_and_not_fitted(two_lines):
    figure = fit(two_lines, x="time_s", where="time_s >= 20", show="filtered").figure()
    grey = next(each for each in figure.axes[0].lines if each.get_color() == "#b0b0b0")
    assert grey.get_xdata().tolist() == list(range(10)) and figure.axes[0].get_xlim()[0] < 0
    assert curves_of(figure)[0].get_xdata()[0] > 19


def test_a_dose_has_a_log_axis_unless_told_otherwise(handfit, doses):
    command = f"fit {doses} -m dose-response --plot"
    assert "log scale" in handfit(command).out and "log scale" not in handfit(f"{command} --linear-x").out


def test_two_methods_get_the_identity_and_their_differences_the_limits_of_agreement(handfit):
    Path("m.csv").write_text(
        "old (mM),new (mM)\n" + "".join(f"{x},{x + 1 + (-1) ** x}\n" for x in range(10, 30))
    )
    handfit("fit m.csv --figure f.svg")
    assert "y = x" in texts_of()
    handfit("fit m.csv -x 1 -y '`new (mM)` - `old (mM)`' -m mean --figure g.svg")
    assert "−1.01 to 3.01" in "".join(texts_of("g.svg"))  # 1 ± 1.96 √(20/19)


def test_too_many_panels_are_refused_before_the_fit(handfit, monkeypatch):
    Path("d.csv").write_text("g,x,y\n" + "".join(f"g{g},{x},{x}\n" for g in range(401) for x in range(3)))
    monkeypatch.setattr("handfit.analysis.core.solve", None)
    ran = handfit("fit d.csv --by g --figure f.svg")
    assert ran.status == 2 and "401" in ran.err


def test_a_figure_keeps_its_settings_to_itself_in_any_thread(doses):
    before, result = dict(matplotlib.rcParams), fit(doses)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: result.figure().savefig(name), ["a.svg", "b.svg", "c.svg"]))
    assert dict(matplotlib.rcParams) == before and "best fit" in texts_of("c.svg")


def test_the_axis_names_every_response():
    t = np.arange(8.0)
    data = {"t": t, "up": 2 * t + 0.1 * (-1) ** t, "down": 5 - 2 * t + 0.1 * np.sin(t)}
    assert fit(data, model="up = k*t; down = c - k*t").figure().axes[0].get_ylabel() == "up, down"


def test_only_a_whole_power_is_raised():
    assert typeset("x^2 + x^12 + x^2.5 + x^2^3 + x^n") == "x² + x¹² + x^2.5 + x^2^3 + x^n"
