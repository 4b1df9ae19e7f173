"""What intervals and tests allow for: rounding, subjects, few rows and a search. All data are invented."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from handfit.fitting import OBJECTIVES, Problem, Sample, solve
from support.fits import allowed, kinds, noise, problem_of


def least_sse(columns, y):
    """For each of many sets of columns, of shape (sets, columns, rows)."""
    basis = np.linalg.qr(np.swapaxes(columns, -1, -2))[0]
    return (y**2).sum(axis=0) - ((np.swapaxes(basis, -1, -2) @ y) ** 2).sum(axis=1)


def test_a_huge_mean_count_has_a_huge_deviance():
    rows = Sample({}, np.array([3.0]))
    found = OBJECTIVES["counts"]().residuals(rows, lambda _: np.array([1e20]))
    assert found.standardised[0] ** 2 == approx(2e20)


def test_an_oral_dose_with_equal_rates_has_the_intervals_of_the_exact_curve(fit):
    x = np.array([0.3, 0.7, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12])
    y = 10 * x**1.2 * np.exp(-0.6 * x) + noise(0, 0.4, len(x))
    best = fit("-m oral", x=x, y=y)["best"]

    def sse(ke):  # with expm1, which loses no digits where the rates meet
        gaps = np.geomspace(1e-9, 5, 400)[:, None]
        return least_sse((np.exp(-ke * x) * np.expm1(-gaps * x))[:, None], y).min()

    least = optimize.minimize_scalar(sse, bounds=(0.2, 1))
    ends = [optimize.brentq(lambda ke: sse(ke) - allowed(least.fun, 9), least.x, far) for far in (0.05, 2)]
    assert best["sse"] == approx(least.fun, rel=1e-6)
    assert best["params"]["ke"]["ci95"] == approx(ends, rel=2e-3)
    assert best["params"]["scale"]["ci95"][0] > 0 and best["params"]["scale"]["p"] is None


def test_a_chain_whose_rates_come_out_equal_is_fitted_as_its_closed_form(fit):
    x = np.array([0.5, 1, 2, 3, 4, 6, 8])
    y = 6 * x**1.15 * np.exp(-0.7 * x) + noise(0, 0.1, len(x))
    chain = fit("-m 'dA/dx = -ka*A; dB/dx = ka*A - ke*B; B(0) = 0; y = B; ka > ke'", x=x, y=y)
    closed = fit("-m oral", x=x, y=y)
    assert chain["best"]["params"]["ka"]["value"] == approx(closed["best"]["params"]["ke"]["value"], rel=5e-3)
    for name in ("ka", "ke"):
        assert chain["best"]["params"][name]["ci95"] == approx(
            closed["best"]["params"][name]["ci95"], rel=5e-3
        )
    assert not [each for found in (chain, closed) for each in found["checks"] if each["kind"] == "outlier"]


def test_a_slope_keeps_its_interval_where_the_asymmetry_runs_away(fit):
    x = np.linspace(0.5, 10, 40)
    y = 1 + 5 * np.exp(-((x / 3) ** -2.8)) + noise(3, 0.1, len(x))
    params = fit("-m five-parameter-logistic", status=1, x=x, y=y)["best"]["params"]

    def sse(hill):
        def at(point):  # the asymmetry is the inverse square of the first, so that 0 is its limit
            inverse = point[0] ** 2 + 1e-12
            shape = np.exp(-np.log1p(inverse * (x / point[1]) ** hill) / inverse)
            return least_sse(np.array([[shape, x**0]]), y)[0]

        return optimize.minimize(at, [0.3, 3]).fun

    least = optimize.minimize_scalar(sse, bounds=(-4, -2))
    ends = [optimize.brentq(lambda h: sse(h) - allowed(least.fun, 35), least.x, far) for far in (-5, -1.5)]
    assert params["hill"]["ci95"] == approx(ends, rel=5e-3)
    assert params["asymmetry"]["ci95"][1] is None


def test_a_reading_on_the_floor_of_a_sigmoid_may_be_of_no_dose(fit):
    x = np.repeat(10.0 ** np.arange(0, 4.1, 0.5), 2)
    y = 0.1 + 2 / (1 + (200 / x) ** 1.2) + noise(0, 0.03, len(x))
    (found,) = fit("-m dose-response --invert 0.125", x=x, y=y)["inversions"]
    assert found["ci95"][0] == 0 < found["x"] < found["ci95"][1]


def test_what_a_group_doubted_alone_is_not_said_of_a_shared_fit():
    x = np.linspace(0, 10, 9)
    rows = np.array([[1], [1.2], [1.4]]) * np.sin(1.1 * x) + noise(3, 0.5, (3, len(x)))
    problem = Problem({str(name): problem_of("sine", x, y) for name, y in enumerate(rows)})
    assert "rival" in kinds(solve(problem).groups["0"])
    assert "rival" not in kinds(solve(problem.sharing(["omega"])).groups["0"])


def test_a_break_that_rests_on_a_row_stiffens_no_other_group_s_interval(fit):
    x = np.arange(12.0)
    ys = [5 - np.abs(x - 5) * 0.8 + noise(seed, 0.4, len(x)) for seed in (0, 1)]
    ys[1][5] += 1.5  # so its break is at that row, where the loss has a kink
    table = {"x": np.r_[x, x], "y": np.concatenate(ys), "g": ["a"] * 12 + ["b"] * 12}
    best = fit("-m 'top + up*min(x - k, 0) + down*max(x - k, 0)' --by g --share top", **table)["best"]

    first, second = (each.reshape(-1, 1) for each in np.meshgrid(*[np.linspace(4, 6.5, 51)] * 2))
    in_a, none = table["x"] * 0 + (np.arange(24) < 12), 0 * first
    arms = [
        side(table["x"] - k, 0) * rows
        for k, rows in ((first, in_a), (second, 1 - in_a))
        for side in (np.minimum, np.maximum)
    ]
    others = np.linalg.qr(np.stack([none + np.ones(24), *arms[1:]], axis=2))[0]
    left, up = (each - np.matvec(others, np.vecmat(each, others)) for each in (table["y"] + none, arms[0]))

    def sse(slope):
        return ((left - slope * up) ** 2).sum(axis=1).min()

    found = best["params"]["up[a]"]
    assert best["params"]["k[b]"]["value"] == approx(5)
    ends = [
        optimize.brentq(lambda each: sse(each) - allowed(best["sse"], 17), found["value"], far)
        for far in (0, 3)
    ]
    assert found["ci95"] == approx(ends, rel=5e-3)


def mice(seed, count, prefix="m"):
    """Each has one dose and a level of its own, and is measured ten times."""
    levels, doses = np.repeat(noise(seed, 1, count), 10), np.repeat(np.arange(count), 10)
    y = 3 * doses + levels + noise(seed + 100, 0.2, len(doses))
    return {"x": doses, "y": y, "mouse": [f"{prefix}{each}" for each in doses]}


def test_a_group_s_own_estimate_rests_on_its_own_subjects(fit):
    a, b = mice(0, 4, "a"), mice(1, 7, "b")
    table = {name: np.r_[a[name], b[name]] for name in a} | {"g": ["a"] * 40 + ["b"] * 70}
    params = fit("--by g --share slope --subject mouse", **table)["best"]["params"]
    for name, df in {"slope": 10, "intercept[a]": 3, "intercept[b]": 6}.items():
        value, error = params[name]["value"], params[name]["stderr"]
        assert params[name]["ci95"] == approx(stats.t.interval(0.95, df, value, error))
        assert params[name]["p"] == approx(2 * stats.t.sf(abs(value / error), df))


def test_the_whims_of_subjects_seldom_buy_more_terms(fit):
    def chosen(options):
        found = (fit(f"-m line -m cubic {options}", **mice(seed, 8)) for seed in range(12))
        return [each["candidates"][0]["model"] for each in found]

    assert chosen("").count("cubic") >= 8
    assert chosen("--subject mouse").count("cubic") <= 2


def test_two_test_subjects_are_too_few_for_a_verdict(fit):
    table = mice(0, 6) | {"x": np.tile(np.arange(10), 6)}
    table["y"] = table["x"] + noise(5, 1.2, 60)
    assert fit("--split 0.17 --seed 1", **table)["test"]["verdict"] == "generalises"
    assert fit("--split 0.17 --seed 1 --subject mouse", **table)["test"]["verdict"] == "too few rows to tell"


X = np.linspace(0, 10, 40)
BENDS = np.maximum(X - np.linspace(0.3, 9.7, 60)[:, None], 0)
PEAKS = np.exp(-(((X - X[:, None]) / np.geomspace(0.15, 5, 8)[:, None, None]) ** 2) / 2).reshape(-1, len(X))


@pytest.mark.parametrize(
    ("model", "shapes", "signal"),
    [("segmented", BENDS, 0.8 * BENDS[30]), ("gaussian + line", PEAKS, 2.2 * np.exp(-((X - 6) ** 2)))],
)
def test_the_p_of_an_added_break_or_peak_allows_for_the_search(fit, model, shapes, signal):
    y, line = 2 * X + signal + noise(2, 1, len(X)), np.array([X, X**0])
    found = fit(f"-m line -m '{model}'", x=X, y=y)["candidates"]
    p = next(each["against_simpler"]["p"] for each in found if each["model"] == model)

    def shares_left(y):
        basis = np.linalg.qr(line.T)[0]
        y, added = y - basis @ (basis.T @ y), shapes - shapes @ basis @ basis.T
        gains = (added @ y) ** 2 / (added**2).sum(axis=1)[:, None]
        return 1 - gains.max(axis=0) / (y**2).sum(axis=0)

    simulated = np.mean(shares_left(noise(9, 1, (len(X), 20_000))) <= shares_left(y[:, None]))
    assert 0.001 < simulated < 0.05 and 0.8 * simulated < p < 5 * simulated, (simulated, p)


def test_a_robust_fit_to_few_rows_reaches_further_than_student_s_t(fit):
    """In simulated tables of this size, 95% of MM estimates lay within 2.9 errors of the truth."""
    x = np.linspace(-1, 1, 14)
    found = fit("-m cubic --noise robust", x=x, y=noise(0, 1, len(x)))["best"]["params"]["b1"]
    assert (found["ci95"][1] - found["value"]) / found["stderr"] == approx(2.9, abs=0.3)
