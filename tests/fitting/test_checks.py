"""Each check speaks of invented data that have its fault, and seldom of data that have none."""

import numpy as np
import pytest

from handfit.fitting import run_checks, solve_group
from handfit.fitting.objectives import Counts
from handfit.remedies import Remedy, remedies_in
from support.fits import problem_of

X, NOISE = np.linspace(1, 10, 50), np.random.default_rng(5).normal(size=50)
ROW = np.arange(50)


def checks(y, x=X, text="line", sigma=None):
    problem = problem_of(text, x, y, sigma)
    return {each.kind: each.rows for each in run_checks(solve_group(problem), problem.sample)}


@pytest.mark.parametrize(
    ("y", "found"),
    [
        (X + NOISE, {}),
        (3 * X, {}),
        (X**2 / 3 + NOISE, {"shape": ()}),
        (X + 2 * np.sin(2 * X) + NOISE / 2, {"shape": ()}),
        (X + NOISE * X**2 / 30, {"spread": ()}),
        (X + NOISE + 9 * (ROW == 20), {"outlier": (20,)}),
    ],
)
def test_each_fault_is_found_alone(y, found):
    assert checks(y) == found


def test_outliers_do_not_hide_each_other():
    assert sorted(checks(X[:15] + NOISE[:15] / 9 + 9 * np.isin(ROW[:15], [4, 8]), X[:15])["outlier"]) == [
        4,
        8,
    ]


def test_a_far_row_that_makes_the_trend_is_named():
    assert checks(np.r_[NOISE[:15], 30], np.r_[X[:15], 90])["influence"] == (15,)


def test_neighbours_that_err_together():
    x, noise = np.arange(600.0), np.random.default_rng(1).normal(size=601)
    assert "serial" in checks(x + noise[1:] + noise[:-1], x)


def test_replicates_show_a_lack_of_fit():
    x = np.repeat(np.arange(16.0), 3)
    assert checks(x + np.tanh(x - 8) + NOISE[:48] / 9, x) == {"shape": ()}


def test_replicates_that_err_together():
    x = np.repeat(np.arange(16.0), 3)
    assert checks(x + np.repeat(NOISE[:16], 3) + NOISE[2:] / 4, x) == {"subjects": ()}


@pytest.mark.parametrize("bar", [0.1, 10])
def test_bars_that_disagree_with_the_scatter(bar):
    assert checks(X + NOISE, sigma=np.full(50, bar)) == {"bars": ()}


def test_a_curve_is_checked_against_its_own_shape():
    assert checks(10 * X / (2 + X) + NOISE / 20, text="michaelis-menten") == {}
    assert "shape" in checks(10 * X**2 / (9 + X**2) + NOISE / 20, text="michaelis-menten")


def test_an_outlier_is_found_among_many_rows():
    x = np.arange(60_000.0)
    y = x + np.random.default_rng(0).normal(size=len(x)) + 12 * (x == 41_234)
    assert checks(y, x) == {"outlier": (41_234,)}


def test_neighbours_in_the_file_that_err_together():
    x, drift = np.random.default_rng(2).uniform(0, 9, 50), np.cumsum(NOISE)
    assert checks(x + drift, x) == {"serial": ()}
    assert checks(np.sort(x + NOISE), x[np.argsort(x + NOISE)]) == {}


def test_readings_piled_at_an_end():
    assert checks(np.minimum(X + NOISE / 3, 9.0))["clipped"] == tuple(np.flatnonzero(X + NOISE / 3 >= 9))
    assert "clipped" not in checks(np.round(3 + NOISE / 2))
    x = np.repeat(np.arange(8.0), 3)
    assert "clipped" not in checks(np.where(x == 0, 100, 100 - 9 * x + NOISE[:24]), x)


@pytest.mark.parametrize(("level", "is_advised"), [(0, True), (20, False)])
def test_relative_noise_is_advised_only_if_y_grows_as_its_scatter_does(level, is_advised):
    problem = problem_of("line", X, level + X + NOISE * X**1.5 / 20)
    (note,) = run_checks(solve_group(problem), problem.sample)
    assert (Remedy("noise", "relative") in remedies_in(note.remedy)) == is_advised


@pytest.mark.parametrize("seed", range(6))
def test_a_curve_that_is_held_at_zero_is_remarked_on(seed):
    x = np.arange(12.0)
    counts = np.random.default_rng(seed).poisson(np.maximum(x - 3, 0)) * 1.0
    problem = problem_of("line", x, counts, objective=Counts())
    assert any(each.rows == (0,) for each in run_checks(solve_group(problem), problem.sample))
