"""Fits whose best curve is a limit of the model, against scipy's fit of that limit. All data is invented."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import optimize

from handfit.fitting import Problem, intervals, solve, solve_group
from handfit.fitting.inference.checks import run_checks
from handfit.fitting.inference.trace import Place, Target, Trace
from handfit.fitting.objectives import Relative
from support.fits import allowed, fit_of, intervals_of, kinds, noise, problem_of

DOSES, TIMES = np.geomspace(0.01, 10, 12), np.linspace(0, 10, 14)


def power_law(x, a, b, exponent):
    return a + b * x**exponent


def exponential(x, a, b, rate):
    return a + b * np.exp(rate * x)


def parabola(x, a, b, centre):
    return a + b * (x - centre) ** 2


def least_sse(residuals, start):
    return 2 * optimize.least_squares(residuals, start, xtol=1e-14, ftol=1e-14).cost


@pytest.mark.parametrize(
    ("text", "x", "limit", "truth", "seed"),
    [
        ("dose-response", DOSES, power_law, (0.5, 0.1, 1), 0),
        ("dose-response", DOSES, power_law, (1.5, -0.1, 1), 3),
        ("dose-response", DOSES, power_law, (0.5, 0.05, -0.7), 5),
        ("stretched-decay", DOSES, power_law, (1.5, -0.3, 0.5), 1),
        ("boltzmann", TIMES, exponential, (0.5, 0.05, 0.3), 0),
        ("gaussian", TIMES, parabola, (1.5, -0.03, 5), 4),
    ],
)
def test_rounding_does_not_pass_for_a_better_fit(text, x, limit, truth, seed):
    y = limit(x, *truth) + noise(seed, 0.03, len(x))
    fit = solve(Problem({"": problem_of(text, x, y)})).first
    assert fit.scores.sse == approx(least_sse(lambda p: limit(x, *p) - y, truth), rel=1e-5)
    assert "runaway" in kinds(fit) and not fit.trusted


def sse_with(rows, **held):
    """Of rising sigmoids with one ec50 and hill, written so that no digits cancel. `held` is of the first."""

    def residuals(p):
        ec50, hill = held.get("ec50", np.exp(min(p[0], 40))), held.get("hill", 1 + np.tanh(p[1]))
        found = []
        for index, y in enumerate(rows):
            share = 1 / (1 + (ec50 / DOSES) ** hill)
            if index == 0 and "top" in held:
                columns, y = (1 - share)[:, None], y - held["top"] * share
            else:
                columns = np.c_[np.ones(len(y)), share / share.max()]
            found.append(y - columns @ np.linalg.lstsq(columns, y)[0])
        return np.concatenate(found)

    return min(least_sse(residuals, [start, 0]) for start in (2, 15))


@pytest.mark.parametrize("count", [1, 3])
def test_a_plateau_that_was_not_reached_has_a_lower_end_and_leaves_the_slope_both(count):
    rows = [power_law(DOSES, 0.5, 0.1, 1) * (1 + 0.2 * index) for index in range(count)]
    rows = np.array(rows) + noise(0, 0.03, (count, len(DOSES)))
    groups = {str(name): problem_of("dose-response", DOSES, y) for name, y in enumerate(rows)}
    problem = Problem(groups).sharing(["ec50", "hill"]) if count > 1 else Problem(groups)
    fit = solve(problem)
    assert fit.scores.sse == approx(sse_with(rows), rel=1e-5)
    assert fit.first.runaways == {"top", "ec50"}

    found, cut = intervals(problem, fit).groups["0"].parameters, allowed(fit.scores.sse, fit.df)
    for name in ("top", "ec50"):
        assert found[name].ci95[1] is None
        assert sse_with(rows, **{name: found[name].ci95[0]}) == approx(cut, rel=1e-3)
    assert [sse_with(rows, hill=-end) for end in found["hill"].ci95] == approx([cut, cut], rel=1e-3)


def test_a_likelihood_runs_away_as_least_squares_does():
    y = power_law(DOSES, 0.5, 0.05, -0.7) * (1 + noise(0, 0.03, len(DOSES)))
    problem = problem_of("dose-response", DOSES, y, objective=Relative())
    fit = solve(Problem({"": problem})).first

    def deviance_residuals(p):
        ratio = y / power_law(DOSES, *p)
        return np.sign(ratio - 1) * np.sqrt(2 * (ratio - 1 - np.log(ratio)))

    assert fit.scores.loss == approx(least_sse(deviance_residuals, (0.5, 0.05, -0.7)), rel=1e-5)
    assert "runaway" in kinds(fit)
    low, high = intervals_of(problem, fit)["ec50"]
    assert low is None and 1e-4 < high < DOSES[0]


@pytest.mark.parametrize("seed", [0, 1])
def test_typed_rates_that_can_meet_have_the_intervals_of_the_preset(seed):
    """With the first seed they do meet, where the formula is 0/0."""
    x = TIMES[1:]
    y = 1.2 * x * np.exp(-0.4 * x) + noise(seed, 0.03, len(x))
    typed, preset = (
        problem_of(text, x, y) for text in ("scale*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))", "oral")
    )
    own, theirs = (intervals_of(each, solve(Problem({"": each})).first) for each in (typed, preset))
    assert np.ravel([*own.values()]) == approx(np.ravel([theirs[name] for name in own]), rel=2e-3)


@pytest.mark.parametrize("stops_short", [False, True])
def test_an_end_is_not_relied_on_after_descents_that_stopped_short(stops_short):
    """The profile is flat, then cut at 90. A descent that stops short finds too high a loss at first."""
    trace, tried = Trace(Target(None, value=0, error=1, reach=2, noise=1), sign=1), set()
    while not trace.done:
        is_short = stops_short and max(tried, default=0) < trace.aim < 85
        tried.add(trace.aim)
        trace.arrive(
            Place(trace.aim, 9 if is_short else 1 + max(trace.aim - 80, 0) / 10), on_constraint=False
        )
    assert (trace.end, trace.is_unreliable) == (pytest.approx(90, rel=0.01), stops_short)


def screen(seed, count):
    """One potent inhibitor and weak ones, some of which show no lower plateau."""
    random, x = np.random.default_rng(seed), np.repeat(10 / 3.0 ** np.arange(8), 2)
    potencies = [0.3, *10 ** random.uniform(0.5, 1.7, count - 1)]
    return x, [5 + 95 / (1 + x / each) + random.normal(0, 3, len(x)) for each in potencies]


def sse_below(top, x, y):
    """Of a falling sigmoid: the best of a grid, polished. Its drop is linear, so an ec50 can be infinite."""

    def residuals(log_ec50, log_hill):
        log_share = -np.logaddexp(0, np.exp(np.minimum(log_hill, 6)) * (log_ec50 - np.log(x)))
        share = np.exp(log_share - log_share.max(axis=-1, keepdims=True))
        return top - y - share * (np.vecdot(share, top - y) / np.vecdot(share, share))[..., None]

    grid = np.reshape(np.meshgrid([*np.linspace(-4, 6, 40), 60], np.linspace(-2, 4, 25)), (2, -1, 1))
    start = grid[:, (residuals(*grid) ** 2).sum(axis=1).argmin(), 0]
    return least_sse(lambda p: residuals(*p), start)


def sharing(text, x, rows, name):
    return Problem({str(group): problem_of(text, x, y) for group, y in enumerate(rows)}).sharing([name])


@pytest.mark.parametrize(("seed", "count"), [(1, 2), (4, 2), (6, 2), (3, 9)])
def test_groups_that_run_away_do_not_cut_short_the_interval_of_what_they_share(seed, count):
    x, rows = screen(seed, count)
    fit = solve(problem := sharing("dose-response", x, rows, "top"))
    top = intervals(problem, fit).groups["0"].parameters["top"]
    below, here, above = (sum(sse_below(each, x, y) for y in rows) for each in sorted([*top.ci95, top.value]))
    assert fit.scores.sse == approx(here, rel=1e-5)
    assert [below - here, above - here] == approx([allowed(here, fit.df) - here] * 2, rel=0.01)


def test_straight_groups_do_not_lead_a_shared_vmax_astray():
    """Alone, many of them bend upwards, with a negative km that no descent can bring back."""
    x, constants = np.repeat([1.0, 2, 5, 10, 20, 35, 50], 2), [100, 700, 3000, 3500, 4000, 4500, 5000]
    rows = np.array([100 * x / (km + x) for km in constants]) + noise(10, 0.2, (len(constants), len(x)))
    fit = solve(sharing("michaelis-menten", x, rows, "vmax"))
    least = least_sse(lambda p: np.ravel(p[0] * x / (p[1:, None] + x) - rows), [100, *constants])
    assert fit.scores.sse == approx(least, rel=1e-6)


@pytest.mark.parametrize("seed", [0, 13])
def test_a_group_that_runs_away_stays_in_a_shared_fit(seed):
    rows = [exponential(TIMES, 0.5, 0.02, rate) for rate in (0.4, 0.5)] + noise(seed, 0.05, (2, len(TIMES)))
    fit = solve(sharing("boltzmann", TIMES, [rows[0], rows[1] + 0.2], "bottom"))
    assert not fit.failures and fit.df == rows.size - 7
    assert any("runaway" in kinds(each) for each in fit.groups.values()) and not fit.trusted


def test_weak_binding_has_no_pole_among_the_rows():
    """Without its bound, kd would be negative, to fit one row's noise."""
    x = np.linspace(0.5, 10, 14)
    y = 4 * x / (0.7 + x) + 0.25 * x + noise(2, 0.5, len(x))
    free, fit = (fit_of(each, x, y) for each in ("a*x/(kd + x) + b*x + c", "total-binding"))
    designs = (np.c_[x / (kd + x), x, np.ones(len(x))] for kd in np.geomspace(1e-4, 1e4, 2000))
    assert -10 < free.values["kd"] < -0.5 and fit.values["kd"] >= 0
    assert fit.scores.sse == approx(min(np.linalg.lstsq(each, y)[1][0] for each in designs), rel=1e-3)


def test_the_checks_outlast_a_slope_that_is_infinite_at_one_row():
    x = np.arange(12.0)
    y = 2 * np.sqrt(x) + noise(0, 0.05, len(x)) + 3 * (x == 7)
    problem = problem_of("a*sqrt(x - x0)", x + 1, y)
    at_the_cusp = replace(fit := solve_group(problem), values={**fit.values, "x0": 1.0})
    assert np.isinf(fit.design.gradients(problem.sample.variables, at_the_cusp.values)).any()
    assert "outlier" in [each.kind for each in run_checks(at_the_cusp, problem.sample)]
