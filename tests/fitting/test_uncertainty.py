"""Profile intervals, derived quantities, bounds, twins and doubts."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from handfit.errors import FitError
from handfit.fitting import (
    Fit,
    WeightedLeastSquares,
    aicc,
    correlation,
    derived_in_part,
    estimates,
    intervals,
    solve_auto,
    solve_group,
)
from handfit.fitting.solving import refit_group
from support.fits import alone, fit_of, intervals_of, problem_of

X = np.array([1, 2, 3, 4.5, 6, 7, 9, 12])
Y = np.array([3.9, 4.6, 7.1, 7.0, 8.9, 8.2, 9.9, 9.4])
LONG_X, NOISE = np.linspace(0, 10, 60), np.random.default_rng(2).normal(0, 0.02, 60)


def reported(text, x=X, y=Y, **options):
    problem = problem_of(text, x, y, **options)
    fit = solve_group(problem)
    profiles = intervals_of(problem, fit)
    return estimates(fit, profiles) | derived_in_part(fit, Fit({"": fit}), profiles)


def ends_by_brute_force(shape, estimate, reach):
    """For a curve that is an amplitude times `shape(value)`, where the amplitude is plain algebra."""

    def sse(value):
        column = shape(value)
        return Y @ Y - (column @ Y) ** 2 / (column @ column)

    limit = sse(estimate) * (1 + stats.t.ppf(0.975, 6) ** 2 / 6)
    return tuple(optimize.brentq(lambda value: sse(value) - limit, estimate, far) for far in reach)


def test_a_profile_interval_is_where_the_refitted_sse_has_risen_enough():
    km = reported("michaelis-menten")["km"]
    assert km.ci95 == approx(ends_by_brute_force(lambda k: X / (k + X), km.value, (0.01, 100)), rel=1e-5)
    assert km.ci95[1] - km.value > 1.3 * (km.value - km.ci95[0])


def test_a_derived_quantity_is_reported_as_if_it_were_a_parameter():
    derived = reported("michaelis-menten; efficiency = vmax/km")["efficiency"]
    direct = reported("efficiency*km*x/(km + x)")["efficiency"]
    assert (derived.value, derived.stderr, *derived.ci95) == approx(
        (direct.value, direct.stderr, *direct.ci95), rel=1e-5
    )


def test_a_ratio_of_linear_parameters_has_fieller_s_interval():
    fit = fit_of("line", X, Y)
    (a, b), v, t2 = fit.values.values(), Fit({"": fit}).covariance, stats.t.ppf(0.975, 6) ** 2
    roots = np.roots(
        [
            b * b - t2 * v["slope"]["slope"],
            2 * (a * b - t2 * v["slope"]["intercept"]),
            a * a - t2 * v["intercept"]["intercept"],
        ]
    )
    assert reported("line; zero = -intercept/slope")["zero"].ci95 == approx(sorted(roots), rel=1e-5)


def test_an_end_that_is_never_reached_is_none():
    bent = np.array([1.2, 1.7, 3.4, 3.9, 6.1, 6.0, 8.3, 9.6])
    low, high = reported("michaelis-menten", y=bent + np.resize([0.4, -0.4], 8))["km"].ci95
    assert (low > 0, high) == (True, None)
    assert None in reported("line; zero = -intercept/slope", y=np.resize([5, 6.5, 4.0], 8))["zero"].ci95


def test_on_many_rows_the_quadratic_interval_serves():
    x = np.linspace(0, 10, 50_000)
    problem = problem_of("decay", x, np.exp(-x / 2) + np.random.default_rng(0).normal(0, 0.01, len(x)))
    assert (
        not intervals(*alone(problem, refit_group(problem, {"amplitude": 1, "tau": 2, "offset": 0})))
        .groups[""]
        .are_profiled
    )


def test_aicc_counts_sigma_only_where_it_is_estimated():
    sigma, line = np.linspace(0.5, 1.5, 8), np.polyval(np.polyfit(X, Y, 1), X)
    plain = problem_of("line", X, Y)
    assert aicc(*alone(plain, solve_group(plain))) == approx(
        -2 * stats.norm.logpdf(Y, line, np.std(Y - line)).sum() + 6 + 24 / 4
    )
    known = problem_of("line", X, Y, sigma)
    weighted = np.polyval(np.polyfit(X, Y, 1, w=1 / sigma), X)
    assert aicc(*alone(known, solve_group(known))) == approx(
        -2 * stats.norm.logpdf(Y, weighted, sigma).sum() + 4 + 12 / 5
    )


def test_bars_that_are_far_too_small_are_scaled_unless_insisted_on():
    bars, plain = np.full(8, 0.05), fit_of("line", X, Y).stderr["slope"]
    assert fit_of("line", X, Y, bars).stderr["slope"] == approx(plain)
    insisted = fit_of("line", X, Y, bars, WeightedLeastSquares(scaling="absolute"))
    assert insisted.stderr["slope"] == approx(0.05 / np.sqrt(((X - X.mean()) ** 2).sum()))


@pytest.mark.parametrize(
    ("text", "curve", "bounds", "bound"),
    [
        ("line; slope <= 0.3", lambda x, a, b: a + b * x, ([-99, -99], [99, 0.3]), "slope"),
        ("michaelis-menten; 3 < km < 5", lambda x, a, b: a * x / (b + x), ([0, 3], [99, 5]), "km"),
        ("michaelis-menten; vmax < 10", lambda x, a, b: a * x / (b + x), ([0, 0], [10, 99]), "vmax"),
    ],
)
def test_a_bound_that_binds_gives_scipy_s_bounded_fit(text, curve, bounds, bound):
    found = reported(text)
    expected = optimize.curve_fit(curve, X, Y, bounds=bounds, xtol=1e-14, ftol=1e-14)[0]
    assert [each.value for each in found.values()] == approx(expected, rel=1e-6)
    assert [name for name, each in found.items() if each.at_bound] == [bound]
    assert found[bound].value in found[bound].ci95


def test_an_order_that_binds_makes_its_parameters_equal():
    fit, column = fit_of("line; slope > intercept", X, Y), 1 + X
    assert list(fit.values.values()) == approx([column @ Y / (column @ column)] * 2)
    assert fit.at_bound == {"slope", "intercept"}


def test_bounds_choose_another_minimum():
    y = np.sin(3 * LONG_X) + 0.7 * np.sin(7 * LONG_X)
    assert fit_of("sine; 5 < omega < 9", LONG_X, y).values["omega"] == approx(7, abs=0.1)
    y = -2 * np.exp(-((LONG_X - 3) ** 2)) + np.exp(-2 * (LONG_X - 8) ** 2) + NOISE
    assert fit_of("gaussian; amplitude > 0; width < 1", LONG_X, y).values["center"] == approx(8, abs=0.2)


def test_a_bound_stops_a_parameter_from_running_away():
    y = X + np.resize([0.1, -0.1], 8) + 0.01 * X**2
    fit = fit_of("michaelis-menten; 0 < km < 50", X, y)
    assert (fit.values["km"], fit.trusted) == (50, True)


def test_auto_parameters_keep_their_bounds():
    problem = problem_of("line; intercept <= 2", X, Y)
    assert solve_auto(problem, {"slope": 0.1}, ["intercept"]) == approx({"slope": 0.1, "intercept": 2})


@pytest.mark.parametrize("rates", [(2, 0.3), (0.3, 2)])
def test_twins_are_named_and_always_take_one_branch(rates):
    oral, (a, b) = "ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", rates
    y = a / (a - b) * (np.exp(-b * LONG_X) - np.exp(-a * LONG_X))
    fit = fit_of(oral, LONG_X, y + NOISE / 100)
    assert (fit.values["ka"], fit.values["ke"]) == approx((2, 0.3), rel=0.01)
    assert "; ka > ke" in fit.notes[0].remedy
    chosen = fit_of(f"{oral}; ka < ke", LONG_X, y + NOISE / 100)
    assert (chosen.values["ka"], chosen.notes) == (approx(0.3, rel=0.01), ())


def test_twins_that_have_an_order_get_no_note_where_they_meet():
    x = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])
    y = 30 * x * np.exp(-0.4 * x) + 1.5 * np.random.default_rng(2).normal(size=12)
    fit = fit_of("oral", x, y.round(2))
    assert fit.values["ka"] == approx(fit.values["ke"], rel=1e-3)
    assert [note.kind for note in fit.notes] == ["bound"]


def test_an_order_overrules_the_convention_for_like_terms():
    y = np.exp(-LONG_X / 4) + 2 * np.exp(-LONG_X)
    fit = fit_of("a*exp(-x/s) + b*exp(-x/t); s > t", LONG_X, y)
    assert (fit.values["s"], fit.active) == (approx(4), ())


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("gaussian", NOISE),
        ("decay", 5 + NOISE),
        ("logistic", 5 + NOISE),
        ("logistic", np.full(60, 5.0)),
        ("logistic", (LONG_X > 4.1) + NOISE),
    ],
)
def test_a_fit_to_nothing_is_not_trusted(text, y):
    try:
        fit = fit_of(text, LONG_X + 1, y)
    except FitError:
        return
    assert (fit.trusted, bool(fit.notes)) == (False, True)


@pytest.mark.parametrize("size", [1e-170, 1e-280, 1e170, 1e300])
@pytest.mark.parametrize("text", ["mean", "line", "quadratic", "michaelis-menten", "decay"])
def test_the_size_of_y_changes_only_the_units(text, size):
    plain, scaled = fit_of(text, X, Y), fit_of(text, X, Y * size)
    name = plain.free[0]
    assert scaled.stderr[name] / size == approx(plain.stderr[name], rel=1e-5)
    assert (scaled.scores.r2, scaled.scores.s(2) / size) == approx(
        (plain.scores.r2, plain.scores.s(2)), abs=1e-9
    )
    assert np.divide(reported(text, y=Y * size)[name].ci95, size) == approx(
        reported(text)[name].ci95, rel=1e-4
    )
    assert correlation(X * size, Y * size) == approx(np.corrcoef(X, Y)[0, 1])


def test_a_sigmoid_that_may_be_a_step_has_its_midpoint_between_two_doses():
    """A steep curve fits the dose of 16 for any midpoint just below it, and for none above."""
    x = np.repeat([0, 1, 2, 4, 8, 16, 32, 64.0], 3)
    y = np.repeat([10, 10, 10, 10, 9.1, 1.6, 0, 0], 3) + np.tile([-0.8, 0, 0.8], 8)
    problem = problem_of("dose-response", x, y)
    low, high = intervals_of(problem, solve_group(problem))["ec50"]
    assert (low > 8, high) == (True, approx(16))
