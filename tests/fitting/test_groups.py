"""Fits of several groups, against one dense least-squares problem in scipy. All data is invented."""

from functools import partial

import numpy as np
import pytest
from scipy import optimize, stats

from handfit.errors import FitError
from handfit.fitting import (
    GroupProblem,
    Problem,
    Sample,
    contrast_trees,
    cross_validate,
    difference,
    intervals,
    scatter_check,
    solve,
    solve_group,
)
from handfit.fitting.objectives import OBJECTIVES, LeastSquares, Robust
from handfit.model import parse_model
from support.fits import intervals_of, kinds

SATURATION = "y = vmax*x/(km + x)"


def posed(text, rows, objective=None):
    model = parse_model(text, {"x": None, "y": None})
    return {
        f"g{index}": GroupProblem.of(model, Sample({"x": x}, y), objective or LeastSquares())
        for index, (x, y) in enumerate(rows)
    }


def together(text, rows, shared, objective=None):
    problem = Problem(posed(text, rows, objective)).sharing(shared)
    return problem, solve(problem)


def ends(problem, fit):
    return {
        group: {name: each.ci95 for name, each in own.estimates.items()}
        for group, own in intervals(problem, fit).groups.items()
    }


def saturations(count, noise=0.4, seed=0):
    random = np.random.default_rng(seed)
    doses = [np.geomspace(0.2, 20, 7 + index % 4) for index in range(count)]
    return [(x, random.uniform(6, 12) * x / (2 + x) + random.normal(0, noise, len(x))) for x in doses]


def sse_given_km(rows, km, vmax=None):
    """Each group's vmax is solved by algebra, unless it is given by group."""
    total = 0.0
    for index, (x, y) in enumerate(rows):
        shape = x / (km + x)
        total += ((y - (vmax or {}).get(index, shape @ y / (shape @ shape)) * shape) ** 2).sum()
    return total


def least(function, low=0.3, high=10):
    return optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-10})


@pytest.mark.parametrize("count", [3, 30])
def test_a_shared_fit_has_the_values_errors_and_profiles_of_the_dense_problem(count):
    rows = saturations(count)
    problem, fit = together(SATURATION, rows, ["km"])

    def residuals(p):
        return np.concatenate([y - v * x / (p[0] + x) for v, (x, y) in zip(p[1:], rows, strict=True)])

    dense = optimize.least_squares(residuals, [2, *[9] * count], "3-point", xtol=1e-14, ftol=1e-14)
    df = len(dense.fun) - count - 1
    variance = 2 * dense.cost / df
    covariance = variance * np.linalg.inv(dense.jac.T @ dense.jac)
    assert fit.df == df
    assert fit.groups["g1"].values == pytest.approx({"km": dense.x[0], "vmax": dense.x[2]}, rel=1e-6)
    assert fit.groups["g1"].stderr["vmax"] == pytest.approx(covariance[2, 2] ** 0.5, rel=1e-5)
    assert fit.covariance["km"]["vmax[g2]"] == pytest.approx(covariance[0, 3], rel=1e-5)
    assert fit.covariance["vmax[g0]"].get("vmax[g1]") == (
        pytest.approx(covariance[1, 2], rel=1e-5) if count == 3 else None
    )

    profiles, rise = ends(problem, fit), stats.t.ppf(0.975, df) ** 2
    for end in profiles["g0"]["km"]:
        assert (sse_given_km(rows, end) - 2 * dense.cost) / variance == pytest.approx(rise, rel=2e-3)
    for end in profiles["g1"]["vmax"]:
        held = least(lambda km, end=end: sse_given_km(rows, km, {1: end})).fun
        assert (held - 2 * dense.cost) / variance == pytest.approx(rise, rel=2e-3)

    apart = sum(least(lambda km, each=each: sse_given_km([each], km)).fun for each in rows)
    f = (2 * dense.cost - apart) / (count - 1) / (apart / (df - count + 1))
    test = difference(problem, fit, "km")
    assert (test.f, test.p) == pytest.approx((f, stats.f.sf(f, count - 1, df - count + 1)), rel=1e-5)
    assert difference(*together(SATURATION, rows, []), "km").f == pytest.approx(f, rel=1e-5)


@pytest.mark.parametrize(("km", "at_once"), [(40, 10_000), (400, 10_000), (400, 60)])
def test_many_groups_that_share_a_weak_parameter_have_the_profiles_of_brute_force(km, at_once, monkeypatch):
    """Alone, many of these groups fit best with km beyond infinity."""
    monkeypatch.setattr("handfit.fitting.inference.profiles._BLOCKS_AT_ONCE", at_once)
    random, x = np.random.default_rng(1), np.arange(1.0, 25, 3)
    heights = random.uniform(0.6, 1.4, 12) * (km + 24) / 24
    rows = [(x, each * x / (km + x) + random.normal(0, 0.02, len(x))) for each in heights]
    problem, fit = together(SATURATION, rows, ["km"])
    cut = fit.scores.sse * (1 + stats.t.ppf(0.975, fit.df) ** 2 / fit.df)
    for index, own in enumerate(ends(problem, fit).values()):
        assert own["vmax"][0] < fit.groups[f"g{index}"].values["vmax"] < own["vmax"][1]
        for end in own["vmax"]:
            held = least(partial(sse_given_km, rows, vmax={index: end}), km / 5, km * 10)
            assert held.fun == pytest.approx(cut, rel=1e-4)

    def alone(each):  # by 1/km, in which infinity is an ordinary place
        return least(lambda inverse: sse_given_km([each], 1 / inverse), -0.03, 0.1).fun

    assert difference(problem, fit, "km").f == pytest.approx(
        (fit.scores.sse / sum(map(alone, rows)) - 1) * (fit.df - 11) / 11, rel=1e-4
    )


def test_a_ratio_between_groups_has_its_profile_interval():
    rows = saturations(3)
    problem, fit = together(f"{SATURATION}; twice = 2*vmax; ratio = twice[g0]/twice[g2]", rows, ["km"])
    ratio = intervals(
        problem, fit, contrasts=contrast_trees(fit.first.model, fit.groups, ["vmax"])
    ).contrasts["ratio"]
    assert ratio.value == pytest.approx(fit.groups["g0"].values["vmax"] / fit.groups["g2"].values["vmax"])
    for end in ratio.ci95:
        held = optimize.minimize(
            lambda p, end=end: sse_given_km(rows, p[0], {0: end * p[1], 2: p[1]}), [2, 9]
        )
        rise = (held.fun - fit.scores.sse) / fit.first.noise**2
        assert rise == pytest.approx(stats.t.ppf(0.975, fit.df) ** 2, rel=2e-3)


def test_parallel_lines_far_from_zero_match_the_algebra():
    random = np.random.default_rng(1)
    steps = [np.arange(12.0) + 5 * index for index in range(3)]
    rows = [(1.7e9 + x, index + 0.5 * x + random.normal(0, 0.1, 12)) for index, x in enumerate(steps)]
    _problem, fit = together("line", rows, ["slope"])
    centred = np.concatenate([x - x.mean() for x in steps])
    slope = centred @ np.concatenate([y for _, y in rows]) / (centred @ centred)
    assert fit.first.values["slope"] == pytest.approx(slope, rel=1e-9)
    assert fit.first.stderr["slope"] == pytest.approx(fit.first.noise / np.sqrt(centred @ centred), rel=1e-7)


def test_bounds_hold_in_every_group_and_on_what_is_shared():
    rows = saturations(4)
    problem, fit = together(f"{SATURATION}; vmax < 8", rows, ["km"])

    def capped(km):
        shapes = [x / (km + x) for x, _ in rows]
        own = [shape @ y / (shape @ shape) for shape, (_, y) in zip(shapes, rows, strict=True)]
        return sse_given_km(rows, km, dict(enumerate(np.minimum(own, 8))))

    assert fit.first.values["km"] == pytest.approx(least(capped).x, rel=1e-5)
    assert {each.values["vmax"] for each in fit.groups.values() if each.at_bound} == {8.0}
    problem, fit = together(f"{SATURATION}; km > 3", rows, ["km"])
    assert fit.scores.sse == pytest.approx(sse_given_km(rows, 3), rel=1e-7)
    assert ends(problem, fit)["g0"]["km"][0] == 3


def test_counts_are_compared_by_their_likelihood_ratio():
    random, x = np.random.default_rng(2), np.arange(30.0)
    rows = [(x, random.poisson(size * np.exp(-x / tau)).astype(float)) for size, tau in ((40, 9), (25, 12))]
    problem, fit = together("y = a*exp(-x/tau)", rows, ["tau"], OBJECTIVES["counts"]())

    def loss(tau, groups):
        shape = np.exp(-x / tau)
        return sum(-2 * stats.poisson.logpmf(y, y.sum() / shape.sum() * shape).sum() for _, y in groups)

    shared = least(lambda tau: loss(tau, rows), 3, 30)
    apart = sum(least(lambda tau, each=each: loss(tau, [each]), 3, 30).fun for each in rows)
    assert fit.first.values["tau"] == pytest.approx(shared.x, rel=1e-5)
    assert difference(problem, fit, "tau").p == pytest.approx(stats.chi2.sf(shared.fun - apart, 1), rel=1e-4)


def test_a_robust_shared_fit_discounts_a_wild_row():
    rows = saturations(4, noise=0.1)
    clean = together(SATURATION, rows, ["km"])[1].first
    rows[1][1][3] += 30
    robust = together(SATURATION, rows, ["km"], OBJECTIVES["robust"]())[1].first
    assert robust.values["km"] == pytest.approx(clean.values["km"], abs=1.5 * clean.stderr["km"])


def test_groups_too_small_to_fit_alone_take_part_and_a_hopeless_one_is_named():
    rows = [*saturations(2), (np.array([3.0]), np.array([5.0])), (np.zeros(3), np.zeros(3))]
    _problem, fit = together(SATURATION, rows, ["km"])
    assert list(fit.failures) == ["g3"]
    assert fit.groups["g2"].curve({"x": np.array([3.0])}) == pytest.approx(5)
    assert fit.first.values["km"] == pytest.approx(least(lambda km: sse_given_km(rows[:2], km)).x, rel=1e-6)


def test_a_shared_parameter_that_runs_to_infinity_is_distrusted_or_with_no_noise_refused():
    x = np.arange(1.0, 9)
    fit = together(f"{SATURATION}; km > 0", [(x, size * x**1.1) for size in (1, 2)], ["km"])[1]
    assert not fit.trusted and fit.first.runaways == {"km", "vmax"}
    with pytest.raises(FitError, match=r"\bkm\b"):
        together(SATURATION, [(x, size * x) for size in (1, 2)], ["km"])


@pytest.mark.parametrize("count", [2, 20])
def test_cross_validation_refits_what_is_shared(count):
    rows = saturations(count)
    problem, fit = together(SATURATION, rows, ["km"])

    def predicted(kept):
        left = [(x[keep], y[keep]) for (x, y), keep in zip(rows, kept, strict=True)]
        km, (x, y) = least(lambda km: sse_given_km(left, km)).x, left[0]
        shape = x / (km + x)
        return shape @ y / (shape @ shape) * rows[0][0][-1] / (km + rows[0][0][-1])

    folds = {name: np.arange(len(x)) % 3 for name, (x, _) in zip(fit.groups, rows, strict=True)}
    by_folds = predicted([each != folds["g0"][-1] for each in folds.values()])
    assert cross_validate(problem, fit, folds)["g0"].fitted[-1] == pytest.approx(by_folds, rel=1e-6)
    by_row = predicted([slice(-1), *[slice(None)] * (count - 1)])
    assert cross_validate(problem, fit, None)["g0"].fitted[-1] == pytest.approx(by_row, rel=1e-4)


def test_unequal_scatter_is_remarked_on():
    assert scatter_check(*together(SATURATION, saturations(6), ["km"])) is None
    rows = [*saturations(5, noise=0.1), *saturations(1, noise=1.5, seed=3)]
    assert scatter_check(*together(SATURATION, rows, ["km"])).figures["widest"] == "g5"


@pytest.mark.parametrize("seed", [8, 58])
def test_a_peak_at_the_edge_meets_the_dip_that_rivals_it_as_it_would_alone(seed):
    random, x = np.random.default_rng(seed), np.linspace(0, 1, 36)
    shapes = [(0.5, 0.2), *zip(random.uniform(0.5, 1, 5), random.uniform(0.15, 0.5, 5), strict=True)]
    rows = [(x, 0.2 + np.exp(-((x - c) ** 2) / (2 * w * w)) + random.normal(0, 0.03, 36)) for c, w in shapes]
    problems = posed("gaussian", rows)
    for name, fit in solve(Problem(problems)).groups.items():
        alone = solve_group(problems[name])
        assert fit.scores.sse == pytest.approx(alone.scores.sse)
        assert kinds(alone) == [each for each in kinds(fit) if each not in ("dip", "extrapolation")]


@pytest.mark.parametrize("seed", [50, 117])
def test_a_group_that_is_nearly_straight_misleads_neither_the_shared_fit_nor_its_test(seed):
    """Alone it has a negative km: beyond the rows for one seed, and a pole among them for the other."""
    random, x = np.random.default_rng(seed), np.repeat([1.0, 3, 6, 12, 24, 48], 2)
    rows = [(x, 80 * x / (km + x) + random.normal(0, 0.6, 12)) for km in (30, random.uniform(400, 3000))]
    problem, fit = together(SATURATION, rows, ["vmax"])

    def misses(values):
        return np.concatenate(
            [values[0] * x / (km + x) - y for km, (_, y) in zip(values[1:], rows, strict=True)]
        )

    least = 2 * optimize.least_squares(misses, [80, 30, 1000], x_scale="jac").cost
    assert fit.scores.sse == pytest.approx(least, rel=1e-6)
    assert 0.5 < difference(problem, fit, "vmax").p < 1  # both have a vmax of 80


def test_no_group_ends_worse_than_alone_and_its_intervals_are_the_same():
    random, x = np.random.default_rng(3), np.linspace(0, 20, 60)

    def peak(center):
        return np.exp(-((x - center) ** 2) / 0.8)

    # In some groups a taller peak stands far from the one that the first group lends.
    curves = [3 * peak(5 + 0.1 * index) + (index % 4 == 3) * 5 * peak(15) for index in range(11)] + [0 * x]
    problems = posed("gaussian", [(x, curve + random.normal(0, 0.1, 60)) for curve in curves])
    fit = solve(Problem(problems))
    fits, profiles = fit.groups, ends(Problem(problems), fit)
    assert not fits["g11"].trusted and "chance" in kinds(fits["g11"])  # it is pure noise
    for name in ("g1", "g3", "g6", "g7"):
        alone = solve_group(problems[name])
        assert fits[name].values == pytest.approx(alone.values, rel=1e-5, abs=1e-7)
        wanted = intervals_of(problems[name], alone)
        for each in alone.free:
            assert profiles[name][each] == pytest.approx(wanted[each], abs=0.01 * alone.stderr[each])


@pytest.mark.parametrize(("text", "has_bars"), [("decay", True), ("quadratic", False)])
def test_robust_groups_have_the_fits_and_intervals_that_each_has_alone(text, has_bars):
    random, x = np.random.default_rng(5), np.linspace(0, 10, 25)
    model, sigma, problems = parse_model(text, {}), 1 + x / 10 if has_bars else None, {}
    for index, size in enumerate((1, 1e3, 1e-3)):
        y = size * (1 + 5 * np.exp(-x / (2 + index)) + random.normal(0, 0.1, len(x)))
        y[random.choice(len(x), 2 * index, replace=False)] += 4 * size
        problems[f"g{index}"] = GroupProblem.of(model, Sample({"x": x}, y, sigma), Robust("s" * has_bars))
    fit = solve(Problem(problems))
    profiles = ends(Problem(problems), fit)
    for name, found in fit.groups.items():
        alone = solve_group(problems[name])
        assert found.objective.s == pytest.approx(alone.objective.s, rel=1e-6)
        assert found.values == pytest.approx(alone.values, rel=1e-6)
        assert found.stderr == pytest.approx(alone.stderr, rel=1e-5)
        wanted = intervals_of(alone.refitting(problems[name]), alone)
        for each in alone.free:
            assert profiles[name][each] == pytest.approx(wanted[each], abs=0.01 * alone.stderr[each])


def test_waves_and_twins_take_one_form_in_every_group():
    random, x = np.random.default_rng(4), np.linspace(0.2, 10, 30)
    rows = [(x, np.sin(omega * x + 3) + random.normal(0, 0.1, 30)) for omega in (1.9, 2, 2.1)]
    for fit in together("sine", rows, ["omega"])[1].groups.values():
        assert fit.values["amplitude"] > 0 and abs(fit.values["phase"]) <= np.pi
    rows = [(x, np.exp(-x / 4) - np.exp(-ka * x) + random.normal(0, 0.01, 30)) for ka in np.linspace(1, 3, 8)]
    fits = solve(Problem(posed("y = a*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))", rows))).groups.values()
    assert all(fit.values["ka"] > fit.values["ke"] and kinds(fit) == ["twins"] for fit in fits)


@pytest.mark.parametrize("seed", range(3))
def test_sharing_that_forces_a_step_is_still_tested_on_one_degree_of_freedom(seed):
    text, random = "y = top/(1 + (x/half)^hill)", np.random.default_rng(seed)
    x = np.repeat([2.0, 5, 10, 20, 40, 80, 160, 320], 4)
    truths = [(4, 33, 6), (4, 70, 2.5)]

    def curve(x, top, half, hill):
        return top / (1 + (x / half) ** hill)

    def sse(y, start):
        return ((y - curve(x, *optimize.curve_fit(curve, x, y, start)[0])) ** 2).sum()

    rows = [(x, curve(x, *each) + random.normal(0, 0.1, len(x))) for each in truths]
    apart = sum(sse(y, start) for (_, y), start in zip(rows, truths, strict=True))
    problem, shared = together(text, rows, ["half"])
    assert not shared.trusted and "hill" in shared.groups["g0"].runaways
    expected = (shared.scores.root_loss**2 - apart) / (apart / 58)
    for each in ((problem, shared), together(text, rows, [])):
        test = difference(*each, "half")
        assert (test.extra, test.df) == (1, 58)
        assert test.f == pytest.approx(expected, rel=1e-3)
