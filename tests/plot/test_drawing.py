import numpy as np
import pytest

from handfit.data import well_name
from handfit.digits import next_rung, number, to_error
from handfit.plot.arrangement import as_plate
from handfit.plot.axis import Axis, padded, ruler_for
from handfit.plot.canvas import Canvas, Style, braille, glyphs_of
from handfit.plot.curves import curve_layer, heavy
from handfit.plot.overlays import contours, squares
from handfit.plot.panel import Panel
from handfit.plot.points import bin_points

UNIT = Axis(0, 1)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (215.2597, "215.3"),
        (-0.0000123456, "-1.235e-5"),
        (38218.4, "38218"),
        (123456.7, "123457"),
        (5e9, "5e9"),
        (None, "undefined"),
    ],
)
def test_numbers_keep_four_digits(value, text):
    assert number(value) == text


def test_rounding_follows_the_error():
    assert [to_error(656.28137, 0.00123), to_error(1234.5678, 25), to_error(1.23456e-12, 2e-15)] == [
        "656.28137",
        "1234.6",
        "1.23456e-12",
    ]


def test_the_ladder():
    assert [next_rung(step, 1) for step in (0.1, 0.2, 0.5)] == [0.2, 0.5, 1]
    assert next_rung(1e-12, -1) == 5e-13


@pytest.mark.parametrize(
    "ends",
    [
        (0.172, 0.231),
        (1958, 2024),
        (-3e-12, 8e-12),
        (656.21, 656.34),
        (1.7e12, 1.7e12 + 3e5),
        (5, 5),
        (-1e300, 1e300),
    ],
)
def test_ticks_are_round_distinct_and_true(ends):
    ticks = Axis(*padded(*ends)).ticks(6)
    assert 2 <= len(ticks) <= 6
    assert [float(label) for _, label in ticks] == pytest.approx(
        [value for value, _ in ticks], rel=1e-14, abs=0
    )
    assert f"{ticks[1][0] - ticks[0][0]:.3e}"[:5] in ("1.000", "2.000", "5.000")


def test_plotext_puts_its_dots_where_numpy_bins_them():
    """This and the next fail if plotext's private names move."""
    for row in (0, 7, 19):
        dots = np.zeros((20, 24), dtype=bool)
        dots[row] = True
        layer = curve_layer(lambda x, row=row: np.full(len(x), 1 - (row + 0.5) / 20), UNIT, UNIT, 12, 5)
        assert np.array_equal(layer, braille(dots))


def test_a_tick_is_in_the_cell_of_its_value():
    canvas = Canvas.blank(47, 19)
    panel = Panel(canvas, Axis(-0.3, 10.4), Axis(2.6, 6.4))
    panel.mark(4, 4, "@", Style.PLAIN)
    lines = canvas.lines()
    (row,) = [line for line in lines if "@" in line]
    assert row.startswith(" 4┤")
    assert lines[-3][row.index("@")] == "┬"
    assert lines[-2][row.index("@")] == "4"


def test_a_pole_is_not_bridged():
    layer = curve_layer(lambda x: 0.5 + 0.0001 / (x - 0.503), UNIT, UNIT, 20, 11, arrows=False)
    steep = curve_layer(lambda x: 0.5 + 0.45 * np.tanh(900 * (x - 0.503)), UNIT, UNIT, 20, 11)
    step = curve_layer(lambda x: np.where(x < 0.503, 0.1, 0.9), UNIT, UNIT, 20, 11)
    assert layer[0].any() and layer[-1].any(), "each branch runs off the plot"
    assert steep[5].any() and not step[5].any()


def test_a_curve_off_the_plot_leaves_an_arrow():
    layer = curve_layer(lambda x: x + 1e200, UNIT, UNIT, 20, 6)
    assert layer[layer != 0].tolist() == [ord("↑")]


def test_no_curve_can_abort_plotext():
    random = np.random.default_rng(1)
    horrors = np.array([np.nan, np.inf, -np.inf, 1e308, -1e308, 0, 0.5, 1e7])
    for _ in range(60):
        share, scale = random.random(), 10 ** random.uniform(-3, 300)

        def wild(x, share=share, scale=scale):
            return np.where(
                random.random(len(x)) < share, random.choice(horrors, len(x)), scale * np.tan(40 * x)
            )

        assert curve_layer(wild, UNIT, Axis(1e-3, 1, log=share < 0.3), 17, 5).shape == (5, 17)


def scatter_of(x, y, curve=None):
    panel = Panel(Canvas.blank(46, 19), UNIT, UNIT)
    if curve:
        panel.stroke(heavy(panel.curve(curve)), Style.HAND)
    panel.scatter(bin_points([(np.array(x), np.array(y), 0)], (panel.x, panel.y), panel.width, panel.height))
    return panel


@pytest.mark.parametrize("rows", [10, 300])
def test_each_point_is_round_and_in_the_cell_of_its_row(rows):
    x, y = np.random.default_rng(0).random((2, rows))
    panel = scatter_of(x, y)
    drawn = np.argwhere(np.isin(panel.area.glyphs, glyphs_of("•●")))
    assert {(column, row) for row, column in drawn.tolist()} == set(map(panel.cell, x, y))


def test_too_many_rows_for_that_are_each_on_their_dot():
    x, y = np.random.default_rng(0).random((2, 900))
    panel = scatter_of(x, y)
    dots = np.zeros((4 * panel.height, 2 * panel.width), dtype=bool)
    dots[((1 - panel.y.share(y)) * len(dots)).astype(int), (panel.x.share(x) * dots.shape[1]).astype(int)] = (
        True
    )
    wanted = braille(dots) & 255
    assert np.array_equal(panel.area.glyphs & wanted, wanted)


def test_a_curve_erases_none_of_a_few_points():
    x = np.random.default_rng(1).random(40)
    y = 0.2 + 0.5 * x + 0.02 * np.sin(90 * x)
    assert np.array_equal(scatter_of(x, y).has_points, scatter_of(x, y, lambda x: 0.2 + 0.5 * x).has_points)


@pytest.mark.parametrize("rows", [300, 30_000])
def test_a_curve_is_unbroken_in_a_crowd(rows):
    x, y = np.random.default_rng(1).random((2, rows))
    alone, crowded = (scatter_of(x[:count], y[:count], lambda x: 0.2 + 0.5 * x).area for count in (0, rows))
    on_curve = alone.styles == Style.HAND
    assert on_curve.any(axis=0).all() and np.array_equal(crowded.glyphs[on_curve], alone.glyphs[on_curve])


def test_a_pile_of_rows_looks_heavier_than_one():
    panel = scatter_of([0.1, *[0.9] * 5], [0.5] * 6)
    assert "".join(panel.area.lines()).split() == ["•", "●"]


def test_rows_off_the_axes_are_counted():
    assert scatter_of([0.5, 2, np.nan, 1], np.full(4, 0.5)).cloud.outside == 2


def test_even_ticks_are_evenly_spaced_and_no_row_is_lost_for_it():
    random = np.random.default_rng(2)
    for _ in range(150):
        low, cells = random.uniform(-50, 50), int(random.integers(8, 120))
        high, log = low + 10 ** random.uniform(-2, 3), random.random() < 0.3
        low, high = (1e-3, 10 ** random.uniform(1, 6)) if log else (low, high)
        exact = Axis(low, high, log=log, is_exact=True)
        ruler = ruler_for(
            exact if cells % 2 else Axis(*padded(low, high, log), log=log, spanned=(low, high)), cells, 5
        )
        axis, ticks, cells = ruler.axis, ruler.ticks, ruler.cells
        places = np.floor(axis.share(np.array([value for value, _ in ticks])) * cells)
        assert len(places) >= 2 and len(set(np.diff(places))) == 1
        assert axis.low <= low and high <= axis.high and np.ptp(axis.share(np.array([low, high]))) > 0.65


def test_the_contours_of_a_bowl_are_labelled_with_their_heights():
    across, up = np.meshgrid(*[np.arange(-19.5, 20)] * 2)
    _, labels = contours(5 + across**2 + up**2, 40, 40)
    assert len(labels) > 4
    assert [np.sqrt(height - 5) for *_, height in labels] == pytest.approx(
        [19.5 - row for _, row, _ in labels], abs=0.8
    )


def test_a_square_is_as_wide_as_its_residual_is_long():
    one = np.ones(1)
    outline, _ = squares(0.2 * one, 0.74 * one, 0.24 * one, one < 0, 20, 10)  # 20 of 40 dots
    rows, columns = np.nonzero(outline)
    assert np.bitwise_count(outline & 255).sum() == 4 * 20
    assert (np.ptp(rows), np.ptp(columns)) == (5, 10)


def test_zero_has_a_place_before_the_break_in_a_log_axis():
    axis = Axis(0.01, 100, log=True, has_zero=True)
    zero, least, middle, most, negative = axis.share(np.array([0, 0.01, 1, 100, -1]))
    assert 0 < zero < least and middle == pytest.approx((least + most) / 2) and not negative >= 0
    assert axis.ticks(6)[0] == (0, "0")
    assert axis.at(middle) == pytest.approx(1)


def test_text_on_a_canvas_is_inert_and_keeps_to_its_room():
    canvas = Canvas.blank(12, 3)
    canvas.put(0, 0, "\x1b[1m[b]")
    canvas.put(0, 1, "名前名前名前名前")
    canvas.put(0, 2, "a very long name", room=6)
    assert canvas.lines() == ["\\x1b[1m[b]", "名前名前名前"[:5] + "……", "a ver…"]


def test_a_curve_erases_no_pile_of_replicates():
    x = np.linspace(0.05, 0.95, 12).repeat(8)
    assert scatter_of(x, 0.2 + 0.5 * x, lambda x: 0.2 + 0.5 * x).has_points.any(axis=0).sum() == 12


def test_the_largest_plate_keeps_its_shape():
    plate = as_plate([well_name((row, column)) for row in range(32) for column in range(48)])
    assert (plate.rows, plate.columns, plate.row_names[-1], plate.places[49]) == (32, 48, "AF", (1, 1))
