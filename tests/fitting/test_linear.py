"""Figures given as literals are from R's lm, predict and uniroot on the same rows."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from handfit.errors import FitError
from handfit.fitting import (
    Fit,
    GroupProblem,
    LeastSquares,
    QuadraticLoss,
    Sample,
    WeightedLeastSquares,
    bands,
    compare_with_mean,
    correlation,
    estimates,
    invert,
    score,
    solve_group,
)
from handfit.fitting.linear.qr import r_factor
from handfit.model import parse_model
from support.fits import fit_of
from support.messages import names

X = np.array([1, 2, 3, 4.5, 6, 7, 9, 12])
Y = np.array([2.3, 2.9, 4.4, 5.1, 7.6, 7.9, 10.8, 12.7])
SIGMA = np.array([0.1, 0.2, 0.1, 0.3, 0.2, 0.4, 0.3, 0.5])
ROWS = Sample({"x": X}, Y)
LINE = parse_model("line", {})


def test_a_line():
    fit = solve_group(GroupProblem.of(LINE, ROWS))
    slope = estimates(fit)["slope"]
    assert (slope.value, slope.stderr, slope.t) == approx((0.9930210016155, 0.04796856224284, 20.70149604627))
    assert slope.p == approx(8.268757878462e-07, rel=1e-9, abs=0)
    assert slope.ci95 == approx((0.8756461581811, 1.110395845050))
    scores = fit.scores
    assert (scores.sse, scores.s(2), scores.r2) == approx((1.3352891760905, 0.4717501415104, 0.9861926746433))
    assert compare_with_mean(fit, ROWS).f == approx(428.5519385537845)
    assert correlation(X, Y) == approx(0.9930723410927)


def test_prediction_and_inversion():
    fit = solve_group(GroupProblem.of(LINE, ROWS))
    band = bands(fit, {"x": np.array([5.0, 20.0])})
    assert band.ci95[0] == approx([5.740502062036, 19.306189706036])
    assert band.pi95[1] == approx([7.380057481587, 23.139864275853])
    (found,) = invert(fit, "x", 6.0, (1, 12))
    assert found.ci95 == approx((3.590188603049, 6.07946349782), rel=1e-10)


def test_relative_sigma_rescales_the_errors():
    rows = Sample({"x": X}, Y, SIGMA)
    fit = solve_group(GroupProblem.of(LINE, rows, WeightedLeastSquares(scaling="relative")))
    assert fit.values == approx({"intercept": 1.256457493763, "slope": 1.015060678676})
    assert (fit.stderr["slope"], fit.scores.loss) == approx((0.04420255070645, 17.57173352884))
    assert compare_with_mean(fit, rows).f == approx(527.33833890720)
    band = bands(fit, {"x": np.array([5.0])})
    assert (band.ci95[0][0], band.pi95) == (approx(6.00037947251), None)


def test_absolute_sigma_uses_normal_quantiles():
    slope = estimates(fit_of(LINE, X, Y, SIGMA, WeightedLeastSquares(scaling="absolute")))["slope"]
    assert slope.stderr == approx(0.02582947933657)
    assert slope.ci95[1] - slope.value == approx(1.959963985 * 0.02582947933657)


def test_the_covariance_is_r_s():
    covariance = Fit({"": fit_of(LINE, X, Y)}).covariance
    assert covariance["slope"] == approx({"intercept": -0.0127992177353, "slope": 0.00230098296365})


def test_a_text_predictor():
    rows = Sample({"x": X, "g": np.arange(8.0) % 3}, Y)
    fit = solve_group(GroupProblem.of(parse_model("y ~ x + g", {"g": ("a", "b", "c")}), rows))
    level = estimates(fit)["g_b"]
    assert (level.value, level.stderr, level.p) == approx(
        (-0.16229357798165, 0.47781643678334, 0.7512002472811)
    )
    assert compare_with_mean(fit, rows).p == approx(3.361586627765e-04)


def test_fixed_parameters():
    fit = fit_of(LINE, X, Y, fixed={"intercept": 2})
    assert (fit.values["slope"], fit.stderr["slope"], fit.df) == approx(
        (0.8881626724764, 0.03417404110917, 7)
    )
    assert estimates(fit)["intercept"].fixed
    assert compare_with_mean(fit, ROWS).f is None
    held = fit_of(LINE, X, Y, fixed={"intercept": 1, "slope": 1})
    by_algebra = QuadraticLoss(held, ROWS).scores(held.values)
    assert [held.scores.sse, by_algebra.sse] == approx([((1 + X - Y) ** 2).sum()] * 2)


def exact_least_squares(columns, y):
    """The normal equations, in fractions."""
    rows = [[sum(a * b for a, b in zip(c, d, strict=True)) for d in [*columns, y]] for c in columns]
    for i in range(len(rows)):
        rows[i] = pivot = [value / rows[i][i] for value in rows[i]]
        rows = [r if r is pivot else [a - r[i] * b for a, b in zip(r, pivot, strict=True)] for r in rows]
    return [row[-1] for row in rows]


@pytest.mark.parametrize(
    ("powers", "start", "step"),
    [(range(11), -9, 0.125), (range(4), 1.7e9, 120), ((0, 1, 3), 1.7e9, 1), ((1, 2), 1e8, 1)],
)
def test_ill_conditioned_polynomials_keep_their_digits(powers, start, step):
    x, y = start + step * np.arange(50.0), np.sin(np.arange(50) / 9) + np.cos(np.arange(50) ** 2) / 20
    columns = [[Fraction(value) ** power for value in x] for power in powers]
    exact = exact_least_squares(columns, [Fraction(value) for value in y])
    curve = [float(sum(b * c for b, c in zip(exact, row, strict=True))) for row in zip(*columns, strict=True)]
    fit = solve_group(
        GroupProblem.of(parse_model(" + ".join(f"b{k}*x^{k}" for k in powers), {}), Sample({"x": x}, y))
    )
    assert list(fit.values.values()) == approx([float(b) for b in exact], rel=1e-8, abs=0)
    assert fit.curve({"x": x}) == approx(curve, abs=1e-9)


def test_many_rows_are_solved_in_chunks():
    random = np.random.default_rng(0)
    x, sigma = random.uniform(1e3, 1e3 + 1, 50_000), random.uniform(1, 2, 50_000)
    y = 3 * x + random.normal(0, sigma)
    fit = solve_group(GroupProblem.of(LINE, Sample({"x": x}, y, sigma)))
    assert [fit.values["slope"], fit.values["intercept"]] == approx(
        np.polyfit(x, y, 1, w=1 / sigma), rel=1e-7
    )


def test_what_is_undefined():
    flat = Sample({"x": X}, np.full(8, 0.1))
    fit = solve_group(GroupProblem.of(LINE, flat))
    assert (fit.values["slope"], fit.scores.r2, correlation(X, flat.y)) == (approx(0, abs=1e-15), None, None)
    assert estimates(fit)["slope"].p is compare_with_mean(fit, flat).p is None
    two = solve_group(GroupProblem.of(LINE, ROWS.take(slice(2))))
    assert two.scores.s(2) is two.stderr["slope"] is bands(two, {"x": X}).ci95 is None
    assert score(LeastSquares(), ROWS, lambda _: np.r_[np.nan, Y[1:]]).sse is None
    assert score(LeastSquares(), ROWS, lambda _: Y * 1e200).sse is None


@pytest.mark.parametrize(
    ("text", "variables", "says"),
    [
        ("line", {"x": np.full(8, 2.5)}, "x vary"),
        ("cubic", {"x": X // 5}, "x 3 4"),
        ("poly:9", {"x": X}, "8 10"),
        ("p*x + q*f + r + d*x^2", {"x": X, "f": 1.8 * X + 32}, "p q r"),
        ("p*x + q*(2*x + 1) + r", {"x": X}, "p q r"),
        ("y ~ g", {"g": X // 7}, "g c"),
    ],
)
def test_refusals_name_the_cause(text, variables, says):
    with pytest.raises(FitError) as caught:
        solve_group(
            GroupProblem.of(parse_model(text, {"f": None, "g": ("a", "b", "c")}), Sample(variables, Y))
        )
    assert names(caught.value, says) and not names(caught.value, "d")


def test_a_line_does_not_wait_for_scipy():
    script = """
import sys, numpy
from handfit.fitting import GroupProblem, QuadraticLoss, Sample, equation, solve_group, solve_auto
from handfit.model import parse_model
model, rows = parse_model("line", {}), Sample({"x": numpy.arange(3.0)}, numpy.array([1.0, 2, 4]))
fit = solve_group(GroupProblem.of(model, rows))
fit.stderr, QuadraticLoss(fit, rows).solve_auto(fit.values, ["slope"])
solve_auto(GroupProblem.of(model, rows), {}, ["slope"])
equation(model, fit.values, rows, fit)
sys.exit("scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("apart", [1, 1e-3, 1e-6, 1e-12, 0])
def test_the_factor_of_a_tall_block_is_householders_however_near_its_columns_are(apart):
    random = np.random.default_rng(0)
    block = (random.normal(size=3_000) + apart * random.normal(size=(2, 4, 3_000))) * [
        [1],
        [1e9],
        [1e-9],
        [1],
    ]
    wanted = np.abs(np.linalg.qr(block.mT, mode="r"))
    assert np.all(np.abs(np.abs(r_factor(block)) - wanted) <= 1e-13 * wanted.max(axis=1, keepdims=True))
