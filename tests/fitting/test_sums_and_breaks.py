import numpy as np
import pytest
from pytest import approx

from benchmarks.fits import outcome_of, problem
from handfit.errors import FitError
from handfit.fitting import GroupProblem, Sample, estimates, solve_auto, solve_group
from handfit.model import parse_model
from support.fits import fit_of, held_out, kinds

X = np.arange(40.0)
NOISE = np.random.default_rng(0).normal(0, 0.3, 40)


def best_split(y):
    """By brute force: how many rows come before the best step."""
    sums, before = np.cumsum(y - y.mean())[:-1], np.arange(1, len(y))
    return int(np.argmax(sums**2 / (before * (len(y) - before)))) + 1


@pytest.mark.parametrize(
    ("kind", "seed"), [("rate-form", 0), ("4-gaussians", 13), ("rate-lorentzians", 10), ("unlike-peaks", 3)]
)
def test_overlapping_peaks_in_any_spelling(kind, seed):
    assert outcome_of(problem(kind, seed))[0] == "best fit found"


def test_a_minimum_that_was_reached_only_once_is_doubted(monkeypatch):
    monkeypatch.setattr("handfit.fitting.search.exploration._ATTEMPTS", 1)
    case = problem("two-peaks", 0)
    assert kinds(solve_group(GroupProblem.of(case.model, case.sample))) == ["unconfirmed"]


@pytest.mark.parametrize(
    ("limit", "vanished", "y"),
    [
        ("lorentzian", "sigma", 1 / (1 + np.abs((X - 20) / 3) ** 1.9)),
        ("gaussian", "gamma", np.exp(-(np.abs((X - 20) / 5) ** 2.1))),
    ],
)
def test_a_voigt_profile_may_end_as_either_of_its_limits(limit, vanished, y):
    fit, simpler = (fit_of(name, X, y + NOISE / 100) for name in ("voigt", limit))
    assert (fit.values[vanished], fit.at_bound, fit.trusted) == (0, {vanished}, True)
    assert fit.scores.sse == approx(simpler.scores.sse)


def test_peaks_are_numbered_by_position_when_a_bound_binds():
    fit = solve_group(GroupProblem.of(parse_model("3*pseudo-voigt", {}), problem("three-peaks", 4).sample))
    assert fit.at_bound
    assert fit.values["center1"] < fit.values["center2"] < fit.values["center3"]


def test_a_step_lies_between_two_rows_and_has_no_error():
    y = 1 + 0.8 * (X > 24) + NOISE
    count, found = best_split(y), estimates(fit_of("step", X, y))
    assert (found["x0"].value, found["x0"].stderr, found["x0"].ci95) == (approx(count - 0.5), None, None)
    before, after = y[:count], y[count:]
    variance = (count * before.var() + len(after) * after.var()) / (40 - 3)
    assert found["height"].value == approx(after.mean() - before.mean())
    assert found["height"].stderr == approx(np.sqrt(variance * (1 / count + 1 / len(after))))


def test_a_step_among_many_rows_is_placed_to_the_row():
    x = np.arange(100_000.0)
    y = 0.7 * (x > 61_234) + np.random.default_rng(1).normal(size=len(x))
    assert fit_of("step", x, y).values["x0"] == approx(best_split(y) - 0.5, abs=1e-6)


@pytest.mark.parametrize("unit", [1, 1e-12])
def test_a_step_within_bounds(unit):
    y = 1 * (X > 9) + 4 * (X > 29) + NOISE / 10
    assert fit_of("step; x0 > 0", X * unit, y).values["x0"] / unit == approx(29.5)
    spike = 3 * (X > 4) - 8 * (X > 29) + NOISE / 10
    assert fit_of(f"step; x0 < {8 * unit}", X * unit, spike).values["x0"] / unit <= 8


def test_a_held_out_row_has_no_say_in_the_place_of_a_step():
    y = 3 * (X > 19) + NOISE
    whole = GroupProblem.of(parse_model("step", {}), Sample({"x": X**2}, y))
    fitted = held_out(whole, solve_group(whole), np.arange(40)).fitted
    for row in (5, 19, 20):
        fit = solve_group(whole.on(whole.sample.take(row != X)))
        assert fitted[row] == approx(fit.curve({"x": X[[row]] ** 2})[0])


def test_an_automatic_step_follows_the_hand_values():
    whole = GroupProblem.of(parse_model("step", {}), Sample({"x": X}, 3 * (X > 19) + NOISE))
    assert 19 <= solve_auto(whole, {"offset": 0, "height": 3, "x0": 2.5}, ["x0"])["x0"] < 20


def test_a_breakpoint_is_the_best_of_every_gap():
    y = 0.05 * np.abs(X - 17) + NOISE

    def sse(x0):
        return np.linalg.lstsq(np.c_[np.ones(40), X, np.abs(X - x0)], y)[1][0]

    assert fit_of("segmented", X, y).scores.sse == approx(min(map(sse, np.linspace(1, 38, 1481))), rel=1e-5)


def test_a_bend_that_one_row_decides_is_not_taken_for_a_step():
    with pytest.raises(FitError, match=r"x0"):
        fit_of("ifelse(x < x0, a, a + b*(x - x0))", X, np.where(X == 39, 50.0, 1.0))


def test_a_zero_dose_with_a_value_for_each_group():
    dose, group = np.tile([0, 0.3, 1, 3, 10, 30], 2), np.repeat([0.0, 1.0], 6)
    y = 1 + 7 / (1 + (dose / np.where(group, 6, 2)) ** 1.5)
    model = parse_model("c + (d - c)/(1 + (x/(e1*(1 - g) + e2*g))^h)", {"g": None})
    fit = solve_group(GroupProblem.of(model, Sample({"x": dose, "g": group}, y)))
    assert fit.values == approx({"c": 1, "d": 8, "e1": 2, "e2": 6, "h": 1.5})


@pytest.mark.parametrize("narrowest", [0.5, 0.02])
def test_a_large_sum_is_found_also_if_a_peak_is_narrower_than_the_bins(narrowest):
    x, peaks = np.linspace(0, 40, 3200), [(2, 3, 1), (5, 8, 1.5), (3, 13, 2), (4, 22, narrowest), (6, 31, 1)]
    curve = 1 + sum(a * np.exp(-((x - center) ** 2) / (2 * width**2)) for a, center, width in peaks)
    noise = np.random.default_rng(0).normal(0, 0.05, len(x))
    fit = fit_of("5*gaussian", x, curve + noise)
    assert fit.scores.sse <= noise @ noise and fit.values["width4"] == approx(narrowest, rel=0.05)
