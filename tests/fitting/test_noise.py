"""The noise models, on invented rows. Literals are from R 4.2: glm, confint, nls and robustbase's lmrob."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

from benchmarks import noise
from handfit.errors import FitError
from handfit.fitting import (
    GroupProblem,
    Problem,
    Sample,
    aicc,
    bands,
    estimates,
    intervals,
    run_checks,
    solve,
    solve_group,
)
from handfit.fitting.objectives import Counts, OrthogonalDistance, Proportion, Relative, Robust
from handfit.model import parse_model
from support.fits import alone, held_out, intervals_of
from support.messages import names

X = np.arange(1.0, 13)
COUNTS = np.array([21.0, 14, 15, 8, 9, 3, 5, 2, 0, 2, 0, 1])
FANNING = np.array([2.1, 4.3, 5.6, 8.9, 9.2, 13.1, 13.0, 17.8, 16.1, 22.5, 19.9, 26.0])
WON = np.array([0.0, 1, 1, 3, 4, 8, 9, 13, 15, 18, 17, 20])
LOGISTIC = "1/(1 + exp(-k*(x - x0)))"
SMALL_SAMPLE = 2 * 2 * 3 / (12 - 3)  # what AICc adds to AIC


def posed(text, objective, y, x=X, sigma=None, **given):
    sample = objective.prepared(Sample({"x": x}, y, sigma, given))
    return GroupProblem.of(parse_model(text, {}), sample, objective)


def figures(fit, name):
    return fit.values[name], fit.stderr[name], fit.scores.loss


def test_counts_are_fitted_as_by_glm():
    fit = solve_group(problem := posed("exp", Counts(), COUNTS))
    assert (*figures(fit, "rate"), aicc(*alone(problem, fit)) - SMALL_SAMPLE) == approx(
        (-0.31815009, 0.043892619, 9.5622844, 49.190108), rel=1e-6
    )
    assert intervals_of(problem, fit)["rate"] == approx((-0.40836367, -0.23577374), rel=2e-4)
    assert figures(solve_group(posed("line", Counts(), COUNTS[:8], X[:8])), "slope") == approx(
        (-2.2687507, 0.40207356, 4.214849), rel=1e-6
    )


def test_counts_that_scatter_too_much_are_fitted_as_by_quasipoisson():
    fit = solve_group(
        problem := posed("exp", Counts(), np.array([60.0, 14, 45, 8, 29, 3, 15, 22, 0, 9, 0, 4]))
    )
    assert figures(fit, "rate")[:2] == approx((-0.23614279, 0.070341257), rel=1e-6)
    assert "bars" in [each.kind for each in run_checks(fit, problem.sample)]


def test_proportions_are_fitted_as_by_glm():
    fit = solve_group(problem := posed(LOGISTIC, Proportion("n"), WON, trials=np.full(12, 20.0)))
    assert (*figures(fit, "k"), aicc(*alone(problem, fit)) - SMALL_SAMPLE) == approx(
        (0.63606256, 0.076031193, 4.8752357, 37.461523), rel=1e-6
    )
    single = solve_group(posed(LOGISTIC, Proportion(), np.array([0.0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1])))
    assert figures(single, "k") == approx((0.28633111, 0.20316897, 14.224798), rel=1e-6)


def test_relative_noise_is_reweighting_until_it_settles():
    assert figures(solve_group(posed("line", Relative(), FANNING)), "slope") == approx(
        (2.0141767, 0.08082138, 0.092797682), rel=1e-6
    )
    rates = np.array([3.1, 5.2, 6.0, 7.4, 7.3, 8.6, 8.2, 9.4, 8.6, 9.9, 9.0, 10.2])
    assert figures(solve_group(posed("michaelis-menten", Relative(), rates)), "km")[:2] == approx(
        (2.8319596, 0.26649533), rel=1e-6
    )


def test_a_reading_across_zero_still_counts_under_relative_noise():
    y = np.r_[FANNING[:5], -1.0, FANNING[6:]]
    fit = solve_group(posed("line", Relative(), y))
    weights = 1 / fit.curve({"x": X})
    assert [fit.values["slope"], fit.values["intercept"]] == approx(np.polyfit(X, y, 1, w=weights), rel=1e-5)


def test_a_robust_line_resists_far_rows_as_lmrob_s_does():
    fit = solve_group(problem := posed("line", Robust(), np.r_[FANNING, 3, 2.5, 4], np.r_[X, 30, 31, 32]))
    assert (*fit.values.values(), fit.objective.s) == approx((-0.063435147, 2.0444082, 2.3240617), rel=1e-3)
    assert [each.rows for each in run_checks(fit, problem.sample) if each.kind == "outlier"] == [(12, 13, 14)]


@pytest.mark.parametrize(("text", "name", "truth"), [("decay", "tau", 2), ("gaussian", "center", 4)])
def test_spikes_do_not_move_a_robust_curve(text, name, truth):
    x, random = np.linspace(0, 10, 80), np.random.default_rng(0)
    clean = np.exp(-x / 2) if text == "decay" else np.exp(-((x - 4) ** 2))
    y = clean + random.normal(0, 0.02, 80) + 30 * (np.arange(80) % 11 == 5)
    assert solve_group(posed(text, Robust(), y, x)).values[name] == approx(truth, rel=0.03)


def test_errors_in_x_give_york_s_line():
    """Pearson's (1901) points with York's (1966) weights, and the solution of York and others (2004)."""
    x = np.array([0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4])
    y = np.array([5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5])
    x_sigma = np.array([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]) ** -0.5
    sigma = np.array([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]) ** -0.5
    for scaling, error in (("absolute", 0.0580), ("default", 0.0580 * (11.866 / 8) ** 0.5)):
        objective = OrthogonalDistance("s", x_sigma="t", scaling=scaling)
        fit = solve_group(posed("line", objective, y, x, sigma, x_sigma=x_sigma))
        assert (*figures(fit, "slope"), fit.values["intercept"]) == approx(
            (-0.4805, error, 11.866, 5.4799), abs=5e-4
        )


def test_errors_in_x_for_a_curve_match_a_fit_of_every_true_x():
    y, sigma, x_sigma = COUNTS + 0.5, np.full(12, 1.5), np.full(12, 0.4)
    fit = solve_group(posed("exp", OrthogonalDistance("s", x_sigma="t"), y, X, sigma, x_sigma=x_sigma))
    full = optimize.least_squares(
        lambda p: np.r_[(y - p[0] * np.exp(p[1] * p[2:])) / sigma, (X - p[2:]) / x_sigma],
        [25, -0.3, *X],
        xtol=1e-14,
        ftol=1e-14,
    )
    error = np.sqrt(np.linalg.inv(full.jac.T @ full.jac)[1, 1])
    assert figures(fit, "rate") == approx((full.x[1], error, 2 * full.cost), rel=1e-4)


@pytest.mark.parametrize("objective", [Counts(), Relative(), Robust()], ids=lambda each: each.kind)
def test_every_noise_takes_bounds_derived_quantities_and_folds(objective):
    y = COUNTS + 1
    fit = solve_group(problem := posed("exp; rate > -0.1; half = -log(2)/rate", objective, y))
    problem = GroupProblem.of(problem.model, problem.sample, fit.objective)
    assert estimates(fit)["rate"].at_bound
    assert intervals_of(problem, fit)["half"][0] == approx(10 * np.log(2))
    free = solve_group(problem := posed("exp", objective, y))
    problem = GroupProblem.of(problem.model, problem.sample, free.objective)
    without = solve_group(problem.on(problem.sample.take(slice(1, None))))
    assert held_out(problem, free, np.arange(12)).fitted[0] == approx(
        without.curve({"x": X[:1]})[0], rel=1e-5
    )


@pytest.mark.parametrize(
    ("text", "objective", "y", "says"),
    [
        (LOGISTIC, Proportion(), 1.0 * (X > 5), "separate"),
        (LOGISTIC, Proportion(), 0 * X, "failed"),
        ("exp", Counts(), 0 * X, "count 0"),
        ("a*(x - 6)", Counts(), COUNTS, "positive"),
    ],
)
def test_what_has_no_fit_is_named(text, objective, y, says):
    with pytest.raises(FitError) as caught:
        solve_group(posed(text, objective, y))
    assert names(caught.value, says)


@pytest.mark.parametrize("kind", ["counts", "proportion"])
def test_sound_whole_numbers_are_covered_and_seldom_remarked_on(kind):
    """In 80 runs, with limits of three standard errors."""
    random, truth, covered, remarked = np.random.default_rng(0), noise.KINDS[kind][2], Counter(), 0
    for _ in range(80):
        fit = solve_group(problem := noise.simulated(kind, 40, random))
        remarked += bool(run_checks(fit, problem.sample))
        for name, estimate in estimates(fit, intervals_of(problem, fit)).items():
            low, high = estimate.ci95
            covered[name] += low <= truth[name] <= high
    assert min(covered[name] for name in truth) >= 70
    assert remarked <= 10


RISE = stats.chi2.ppf(0.95, 1)
DOSES, BREAKS = np.arange(8.0), np.array([0.0, 2, 3, 7, 8, 9, 13, 14])


def count_deviance(intercept, slope):
    mean = intercept + slope * DOSES
    return 2 * (special.xlogy(BREAKS, BREAKS) - special.xlogy(BREAKS, mean) - BREAKS + mean).sum()


def lowest(function):
    return optimize.minimize_scalar(function, bounds=(0, 5), options={"xatol": 1e-10}).fun


@pytest.mark.parametrize("text", ["line", "line; intercept >= 0"])
def test_a_curve_that_is_held_at_zero_has_the_intervals_of_its_likelihood(text):
    fit = solve_group(problem := posed(text, Counts(), BREAKS, DOSES))
    assert fit.values == approx({"intercept": 0, "slope": BREAKS.sum() / DOSES.sum()})
    level, found = count_deviance(0, 2) + RISE, intervals_of(problem, fit)
    highest = optimize.brentq(lambda a: lowest(lambda b: count_deviance(a, b)) - level, 0, 3)
    slopes = [
        optimize.brentq(lambda b: lowest(lambda a: count_deviance(a, b)) - level, *ends)
        for ends in ((1, 2), (2, 3))
    ]
    assert (*found["intercept"], *found["slope"]) == approx((0, highest, *slopes), rel=1e-3)
    low, high = bands(fit, {"x": np.array([-1.0, 0.0])}).ci95
    assert np.isnan([low[0], high[0]]).all()
    assert low[1] == 0 and highest / 2 < high[1] < 2 * highest


def test_the_row_that_holds_a_curve_at_zero_is_named():
    fit = solve_group(problem := posed("line", Counts(), BREAKS, DOSES))
    (check,) = run_checks(fit, problem.sample)
    assert (check.kind, check.figures["edges"], check.rows) == ("influence", ("0",), (0,))


def test_groups_that_are_held_at_zero_have_intervals_too():
    problems = {name: posed("line", Counts(), BREAKS, DOSES) for name in "ab"}
    problem = Problem(problems).sharing(["slope"])

    def profile(intercept):
        return lowest(lambda b: count_deviance(intercept, b) + lowest(lambda a: count_deviance(a, b)))

    highest = optimize.brentq(lambda a: profile(a) - 2 * count_deviance(0, 2) - RISE, 0, 3)
    assert intervals(problem, solve(problem)).groups["a"].parameters["intercept"].ci95 == approx(
        (0, highest), rel=2e-2
    )


def test_proportions_that_reach_none_and_all_have_the_interval_of_their_likelihood():
    dose, dead = np.array([0.0, 1, 2, 4, 8, 16, 32, 64]), np.array([0.0, 0, 2, 7, 13, 19, 20, 20])
    fit = solve_group(problem := posed("dose-response", Proportion("n"), dead, dose, trials=np.full(8, 20.0)))

    def profile(ec50):
        """By the curve's two ends, whose limits are plain bounds."""

        def loss(point):
            first, last, hill = point
            share = dose**hill / (dose**hill + ec50**hill)
            return -2 * stats.binom.logpmf(dead, 20, first + (last - first) * share / share[-1]).sum()

        limits = [(1e-12, 0.3), (0.7, 1 - 1e-12), (0.5, 9)]
        return optimize.minimize(loss, [0.01, 0.99, 2.5], bounds=limits).fun

    level = profile(fit.values["ec50"]) + RISE
    ends = [optimize.brentq(lambda ec50: profile(ec50) - level, *each) for each in ((3, 5.5), (5.5, 9))]
    assert intervals_of(problem, fit)["ec50"] == approx(ends, rel=1e-3)
    assert "outlier" not in [each.kind for each in run_checks(fit, problem.sample)]


def test_a_long_empty_tail_does_not_hide_that_counts_come_in_clumps():
    x, random = np.arange(200.0), np.random.default_rng(0)
    clumps = [3.0 * random.poisson(100 * np.exp(-x / 5)) for _ in range(12)]
    noises = [solve_group(posed("exp", Counts(), y, x)).noise for y in clumps]
    assert np.median(noises) == approx(3**0.5, rel=0.15)
