"""Models that are not formulas, and groups whose models, fixed values or bounds differ. Data is invented."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import optimize, stats

from handfit.fitting import Problem, bands, cross_validate, intervals, solve, solve_auto, solve_group
from handfit.fitting.objectives import Counts, LeastSquares
from handfit.model import parse_model
from handfit.model.tree import Computed, Parameter, Variable, add
from support.fits import held_out, intervals_of, problem_of


@dataclass(frozen=True)
class Decay:
    outputs = ("left",)
    precision = 1e-12

    def __call__(self, operands, by):
        x, size, rate = np.broadcast_arrays(*operands)
        left = np.exp(-rate * x)
        slopes = [-rate * size * left, left, -x * size * left]
        return np.array([[size * left, *(slopes[index] for index in by)]])


@pytest.mark.parametrize("objective", [LeastSquares(), Counts()])
def test_a_computed_model_gives_what_its_formula_does(objective):
    x = np.linspace(0, 5, 12)
    y = np.random.default_rng(0).poisson(400 * np.exp(-0.8 * x) + 50).astype(float)
    text, start = "y = size*exp(-rate*x) + floor; half = log(2)/rate", {"size": 200, "rate": 2, "floor": 10}
    written = problem_of(text, x, y, objective=objective, start=start)
    tree = add(Computed(Decay(), (Variable("x"), Parameter("size"), Parameter("rate"))), Parameter("floor"))
    computed = replace(written, model=replace(written.model, tree=tree))
    expected, found = solve_group(written), solve_group(computed)

    assert not computed.model.is_formula
    assert found.values == pytest.approx(expected.values, rel=1e-5)
    for name, ends in intervals_of(written, expected).items():
        assert intervals_of(computed, found)[name] == pytest.approx(ends, rel=1e-3)
    for folds in (np.arange(12), np.arange(12) % 3):
        assert held_out(computed, found, folds).raw == pytest.approx(
            held_out(written, expected, folds).raw, abs=1e-3
        )
    assert np.array(bands(found, {"x": x}).ci95) == pytest.approx(
        np.array(bands(expected, {"x": x}).ci95), rel=1e-4
    )
    by_hand = {**expected.values, "size": 300.0}
    assert solve_auto(computed, by_hand, ["rate"]) == pytest.approx(
        solve_auto(written, by_hand, ["rate"]), rel=1e-4
    )


X = np.linspace(0.2, 8, 10)
UNLIKE = {
    "models": (
        [("y = a*exp(-k*x) + c", {}), ("y = a*(1 - exp(-k*x)) + d*x", {})],
        ["a", "k", "c", "d"],
        lambda a, k, c, d: [a * np.exp(-k * X) + c, a * (1 - np.exp(-k * X)) + d * X],
        {"a": 5, "k": 0.7, "c": 1, "d": 0.2},
    ),
    "fixed own": (
        [("y = a*exp(-k*x)", {"a": 4.5}), ("y = a*exp(-k*x)", {})],
        ["k"],
        lambda k, a: [4.5 * np.exp(-k * X), a * np.exp(-k * X)],
        {"k": 0.7, "a[1]": 8},
    ),
    "fixed shared": (
        [("y = a*exp(-k*x) + c", {"c": 0}), ("y = a*exp(-k*x) + c", {}), ("y = a*exp(-k*x) + c", {})],
        ["a", "k", "c"],
        lambda a, k, c: [a * np.exp(-k * X) + each for each in (0, c, c)],
        {"a": 5, "k": 0.7, "c": 3},
    ),
    "lines": (
        [("y = a + b*x", {}), ("y = a - 2*b*x + c*x^2", {})],
        ["a", "b", "c"],
        lambda a, b, c: [a + b * X, a - 2 * b * X + c * X**2],
        {"a": 5, "b": 0.7, "c": 0.1},
    ),
    "neither alone": (
        [("y = a*b*x/(k + x)", {}), ("y = (a + b + c)*exp(-x/k) + a", {"c": 1})],
        ["a", "b", "k"],
        lambda a, b, k: [a * b * X / (k + X), (a + b + 1) * np.exp(-X / k) + a],
        {"a": 2, "b": 30, "k": 1.5},
    ),
}


@pytest.mark.parametrize("kind", UNLIKE)
def test_unlike_groups_agree_with_one_dense_problem(kind):
    formulas, shared, curves, truth = UNLIKE[kind]
    ys = np.array(curves(*truth.values())) + np.random.default_rng(1).normal(0, 0.1, (len(formulas), len(X)))
    groups = {
        str(index): problem_of(text, X, y, fixed=fixed)
        for index, ((text, fixed), y) in enumerate(zip(formulas, ys, strict=True))
    }
    problem = Problem(groups).sharing(shared)
    fit = solve(problem)

    def dense(residuals, start):
        return optimize.least_squares(residuals, start, xtol=1e-13, ftol=1e-13)

    best = dense(lambda p: (curves(*p) - ys).ravel(), list(truth.values()))
    found = fit.labelled({name: own.estimates for name, own in intervals(problem, fit).groups.items()})
    df = ys.size - len(truth)
    assert (fit.df, fit.failures) == (df, {})
    for place, label in enumerate(truth):
        estimate = found.get(label) or found[f"{label}[1]"]
        assert estimate.value == pytest.approx(best.x[place], rel=1e-5)
        for end in estimate.ci95:
            held = dense(
                lambda p, place=place, end=end: (curves(*np.insert(p, place, end)) - ys).ravel(),
                np.delete(best.x, place),
            )
            assert (held.cost / best.cost - 1) * df == pytest.approx(stats.t.ppf(0.975, df) ** 2, rel=0.01)

    without = dense(lambda p: (curves(*p) - ys).ravel()[:-1], best.x)
    predicted = cross_validate(problem, fit, None)[str(len(ys) - 1)].fitted[-1]
    assert predicted == pytest.approx(curves(*without.x)[-1][-1], abs=1e-4)


def test_a_bound_in_one_group_holds_there_alone():
    ys = np.outer([5, 8], np.exp(-0.7 * X)) + np.random.default_rng(2).normal(0, 0.1, (2, len(X)))
    bounded = problem_of(parse_model("y = a*exp(-k*x); a < 4.5", {}), X, ys[0])
    free = problem_of("y = a*exp(-k*x)", X, ys[1])
    fit = solve(Problem({"0": bounded, "1": free}).sharing(["k"]))
    best = optimize.least_squares(lambda p: (np.outer([4.5, p[1]], np.exp(-p[0] * X)) - ys).ravel(), [1, 8])
    assert fit.groups["0"].values == pytest.approx({"a": 4.5, "k": best.x[0]}, rel=1e-5)
    assert fit.groups["1"].values == pytest.approx({"a": best.x[1], "k": best.x[0]}, rel=1e-5)
    assert [each.at_bound for each in fit.groups.values()] == [{"a"}, set()]
