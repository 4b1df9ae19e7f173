"""Inversion and cross-validation."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import curve_fit

from handfit.errors import FitError
from handfit.fitting import invert
from handfit.fitting.inference.inversion import invert_each
from support.fits import fit_of, held_out, problem_of

RANDOM = np.random.default_rng(3)
X, NOISE, SIGMA = np.linspace(1, 10, 24), RANDOM.normal(0, 0.05, 24), RANDOM.uniform(0.5, 2, 24)


def fitted(text, y, x=X, sigma=None):
    return fit_of(text, x, y, sigma)


@pytest.mark.parametrize(
    ("text", "y", "reading", "solutions"),
    [
        ("line", 2 * X, 1e7, [5e6]),
        ("origin", 2 * X, 0, [0]),
        ("line", 0 * X + 1, 1, []),
        ("quadratic", (X - 5) ** 2, 400, [-15, 25]),
        ("quadratic", (X - 5.1) ** 2, 1e-8, [5.0999, 5.1001]),
        ("quadratic", (X - 5) ** 2, -1, []),
        ("log", np.log(X), -100, [np.exp(-100)]),
        ("a*sqrt(x - m)", np.sqrt(X - 0.3), 1e-4, [0.3 + 1e-8]),
        ("michaelis-menten", X / (2 + X), 0.5, [2]),
        ("michaelis-menten", X / (2 + X), 2, [-4]),
        ("a*exp(-k*x)", np.exp(-X), 0, []),
        ("a*atan(b/(x - m))", np.arctan(1 / (X + 1)), 0, []),
        ("sine", np.sin(X), 0.5, np.pi / 6 * np.array([1, 5, 13, 17, 25])),
    ],
)
def test_every_solution_is_found_and_none_at_a_pole(text, y, reading, solutions):
    found = invert(fitted(text, y), "x", reading, (1, 10))
    assert [each.x for each in found] == approx(solutions, rel=1e-7, abs=0)
    assert [each.extrapolated for each in found] == [not 1 <= x <= 10 for x in solutions]


def test_a_weak_slope_or_a_plateau_leaves_the_interval_unbounded():
    (weak,) = invert(fitted("line", np.cos(3 * X) + 0.01 * X), "x", 0.0, (1, 10))
    assert weak.ci95 == (None, None)
    fit = fitted("decay", 3 * np.exp(-X / 2) + NOISE)
    (late,) = invert(fit, "x", fit.values["offset"] + 0.02, (1, 10))
    assert late.ci95[0] < late.x
    assert late.ci95[1] is None


def test_many_readings_each_get_the_interval_of_their_own_error_bars():
    fit = fitted("origin", 2 * X + NOISE, sigma=SIGMA)
    ((slope, error),) = [(fit.values[name], fit.stderr[name]) for name in fit.free]
    levels, bars = np.linspace(3, 19, 300), np.tile([0.5, 1.0, 1.7], 100)
    readings = [[{"sigma": bar}] * (1 + number % 2) for number, bar in enumerate(bars)]
    solved = invert_each(fit, "x", levels, (1, 10), readings)
    for level, own, (found,) in zip(levels, readings, solved, strict=True):
        # Fieller: (y - slope x)² = reach² (error² x² + the variance of the readings' mean)
        reach, variance = fit.scale.reach, (fit.noise * own[0]["sigma"]) ** 2 / len(own)
        ends = np.roots([slope**2 - (reach * error) ** 2, -2 * slope * level, level**2 - reach**2 * variance])
        assert (found.x, *found.ci95) == approx((level / slope, *sorted(ends)), rel=1e-8)


def test_a_reading_without_its_sigma_has_no_interval():
    assert invert(fitted("line", X + NOISE, sigma=SIGMA), "x", 5, (1, 10))[0].ci95 is None


@pytest.mark.parametrize("count", [4, 24])
@pytest.mark.parametrize("sigma", [None, SIGMA], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("text", "curve"),
    [
        ("quadratic", lambda x, a, b, c: a + b * x + c * x**2),
        ("michaelis-menten", lambda x, top, half: top * x / (half + x)),
    ],
)
def test_held_out_rows_are_predicted_as_by_refitting(text, curve, sigma, count):
    y, folds = 3 * X / (2 + X) + NOISE, np.arange(24) % count
    expected = np.empty(24)
    for kept in (folds != fold for fold in range(count)):
        values = curve_fit(curve, X[kept], y[kept], sigma=None if sigma is None else sigma[kept], ftol=1e-14)[
            0
        ]
        expected[~kept] = curve(X[~kept], *values)
    assert held_out(problem_of(text, X, y, sigma), fitted(text, y, sigma=sigma), folds).fitted == approx(
        expected
    )


@pytest.mark.parametrize("folds", [np.arange(4), np.array([0, 0, 1, 1])])
def test_a_fold_that_cannot_be_fitted_is_named(folds):
    x, y = np.array([1.0, 1, 1, 2]), np.arange(4.0)
    with pytest.raises(FitError, match=r"fold \d\b.*\bx\b"):
        held_out(problem_of("line", x, y), fitted("line", y, x), folds)
