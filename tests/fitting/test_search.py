import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from benchmarks.choice import pure_noise
from benchmarks.fits import KINDS, problem
from handfit.errors import FitError
from handfit.fitting import (
    FarFromZero,
    Fit,
    GroupProblem,
    Sample,
    WeightedLeastSquares,
    compare_with_mean,
    estimates,
    solve_group,
)
from handfit.model import parse_model
from handfit.progress import Cancelled
from support.fits import fit_of, kinds
from support.messages import names

X = np.linspace(0, 10, 60)
NOISE = np.random.default_rng(2).normal(0, 0.02, 60)


def fitted(text, y, x=X, **options):
    return fit_of(text, x, y, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_the_search_does_as_well_as_the_truth_without_alarm(kind):
    case = problem(kind, 0)
    fit = solve_group(GroupProblem.of(case.model, case.sample))
    assert fit.scores.sse <= case.true_sse
    assert set(kinds(fit)) <= {"twins"}


@pytest.mark.parametrize("kind", ["gaussian", "sine"])
def test_many_rows_are_searched_on_a_few_and_finished_on_all(kind):
    case = problem(kind, 1, rows=40_000)
    fit = solve_group(GroupProblem.of(case.model, case.sample))
    jacobian = case.model.jacobian(case.sample.variables, fit.values, fit.free)
    residuals = case.sample.y - fit.curve(case.sample.variables)
    assert fit.scores.sse <= case.true_sse
    assert np.abs(residuals @ jacobian / np.linalg.norm(jacobian, axis=0)).max() < 1e-3 * residuals.std()


def test_a_wave_too_weak_for_the_searched_rows_is_found_in_all_of_them():
    x = np.linspace(0, 100, 200_000)
    fit = fitted("sine", 0.04 * np.sin(50 * x) + np.random.default_rng(0).normal(size=len(x)), x)
    assert (fit.values["omega"], fit.notes) == (approx(50, abs=0.01), ())


def test_errors_agree_with_r():
    """The figures are from nls."""
    x, y = np.array([1, 2, 3, 4.5, 6, 7, 9, 12]), np.array([3.1, 5.2, 6.3, 7.7, 8.2, 8.9, 9.1, 9.9])
    km = estimates(fitted("michaelis-menten", y, x))["km"]
    assert (km.value, km.stderr, km.p) == approx(
        (2.732869489398, 0.157702682400, 2.366281551004e-06), abs=0, rel=1e-6
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("kind", ["logistic", "gaussian", "sine", "decay"])
def test_the_search_does_not_depend_on_its_seed(kind, seed, monkeypatch):
    monkeypatch.setattr("handfit.fitting.search.space.SEED", seed)
    case = problem(kind, seed)
    assert solve_group(GroupProblem.of(case.model, case.sample)).scores.sse <= case.true_sse


def test_errors_of_a_weighted_fit_agree_with_r():
    """The figures are from nls with weights = 1/sigma^2."""
    x, y = np.array([1, 2, 3, 4.5, 6, 7, 9, 12]), np.array([3.1, 5.2, 6.3, 7.7, 8.2, 8.9, 9.1, 9.9])
    sigma = np.array([0.1, 0.2, 0.1, 0.3, 0.2, 0.4, 0.3, 0.5])
    scaled = fitted("michaelis-menten", y, x, sigma=sigma, objective=WeightedLeastSquares(scaling="relative"))
    assert (scaled.values["km"], scaled.stderr["km"]) == approx((2.85300306, 0.130297034), rel=1e-6)
    assert Fit({"": scaled}).covariance["km"]["vmax"] == approx(0.0319739313, rel=1e-6)
    assert fitted("michaelis-menten", y, x, sigma=sigma).stderr["km"] == approx(
        0.130297034 / 0.665432293, rel=1e-6
    )


def test_neither_row_order_nor_units_matter():
    y, order = np.exp(-((X - 4) ** 2)) + NOISE, np.random.default_rng(0).permutation(60)
    plain = fitted("gaussian", y).values
    assert fitted("gaussian", y[order], X[order]).values == approx(plain, rel=1e-12)
    scaled = fitted("gaussian", y * 1e-12, (X + 650) * 1e-9).values
    assert [scaled["amplitude"] * 1e12, scaled["center"] * 1e9 - 650, scaled["width"] * 1e9] == approx(
        [plain["amplitude"], plain["center"], plain["width"]]
    )


@pytest.mark.parametrize(
    ("text", "y", "start", "values"),
    [
        ("sine", -2 * np.sin(3 * X + 7), {"omega": -3}, (2, 3, 7 - 3 * np.pi, 0)),
        ("sine", np.sin(3 * X), {"omega": 3 + 2 * np.pi / X[1]}, (1, 3, 0, 0)),
        ("a*cos(w*x + p)^2", np.cos(X + 4) ** 2, {"w": -1, "p": -4}, (1, 1, 4 - np.pi)),
        ("a/s*exp(-((x - m)/s)^2)", np.exp(-((X - 4) ** 2)), {"s": -1, "m": 4}, (1, 1, 4)),
        ("dose-response", X**2 / (9 + X**2), {"ec50": 3, "hill": 2}, (0, 1, 3, -2)),
        ("a*exp(-x/s) + b*exp(-x/t)", np.exp(-X / 4) + 2 * np.exp(-X), {"s": 4, "t": 1}, (2, 1, 1, 4)),
    ],
)
def test_equivalent_solutions_come_in_one_form(text, y, start, values):
    assert tuple(fitted(text, y, start=start).values.values()) == approx(values, abs=1e-6)


def test_fixed_parameters_leave_the_rest_to_the_search():
    y = 2 * np.sin(3 * X - 2)
    assert fitted("sine", y, fixed={"amplitude": 2}).values["phase"] == approx(-2)
    assert fitted("sine", y, fixed={"omega": 3}).values["phase"] == approx(-2)


def test_a_parameter_that_a_fixed_one_switches_off_is_named():
    with pytest.raises(FitError, match=r"\btau\b"):
        fitted("decay", np.exp(-X), fixed={"amplitude": 0})


def test_steering_stays_in_its_minimum_and_tells_of_a_better_one():
    y = np.sin(3 * X) + 0.7 * np.sin(7 * X)
    assert fitted("sine", y, start={"omega": 7.1}).values["omega"] == approx(3, abs=0.1)
    steered = fitted("sine", y, start={"omega": 7.1}, steer=True)
    assert steered.values["omega"] == approx(7, abs=0.1)
    assert steered.notes[0].kind == "steered" and "omega" in steered.notes[0].figures["values"]


def test_a_searched_amplitude_gets_no_p():
    rows = Sample({"x": X}, np.sin(3 * X) + NOISE)
    fit = solve_group(GroupProblem.of(parse_model("sine", {}), rows))
    assert estimates(fit)["amplitude"].p is compare_with_mean(fit, rows).p is None
    assert estimates(fit)["offset"].p is not None
    assert estimates(fitted("decay", np.exp(-X) + NOISE))["amplitude"].p is not None


@pytest.mark.parametrize(
    ("text", "y", "causes"),
    [
        ("p*q*exp(-x/t)", np.exp(-X) + NOISE, "p q"),
        ("p*exp(-(x - m)/t)", np.exp(-X) + NOISE, "p m"),
        ("decay", np.ones(60), "tau"),
        ("michaelis-menten", X, "km"),
        ("a*log(b*x)", X, "undefined"),
    ],
)
def test_what_the_data_cannot_settle_is_refused(text, y, causes):
    with pytest.raises(FitError) as caught:
        fitted(text, y)
    assert names(caught.value, causes) and not names(caught.value, "t")


@pytest.mark.parametrize(
    ("text", "y", "kind", "parameter"),
    [
        ("decay", X + NOISE, "loose", "tau"),
        ("logistic", (X > 4.1) + NOISE, "runaway", "k"),
        ("sine", X + NOISE, "runaway", "omega"),
        ("sine", NOISE, "chance", "omega"),
    ],
)
def test_an_untrustworthy_fit_is_warned_of(text, y, kind, parameter):
    note = fitted(text, y).notes[0]
    assert (note.kind, parameter in note.figures["names"]) == (kind, True)


def test_a_rival_and_a_pole_are_warned_of():
    (rival,) = fitted("sine", np.sin(3 * X) + np.sin(7 * X) + NOISE).notes
    assert (rival.kind, rival.figures["values"]) == ("rival", {"omega": approx(7, abs=0.05)})
    assert [each.kind for each in fitted("a/(x - m)", 1 / (X - 3.3) + NOISE).notes] == ["pole"]


@pytest.mark.parametrize("text", ["decay", "a*(1 - exp(-x/tau)) + c"])
def test_an_exponential_in_unix_time_comes_with_a_form_that_works(text):
    rows = Sample({"x": 1.7e9 + X}, np.exp(-X / 4))
    with pytest.raises(FarFromZero, match=r"x - 1700000000") as caught:
        solve_group(GroupProblem.of(parse_model(text, {}), rows))
    assert solve_group(GroupProblem.of(caught.value.model, rows)).values["tau"] == approx(4)


def test_progress_rises_and_can_cancel():
    shares = []

    def watch(share):
        shares.append(share)
        if share > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        fitted("gaussian", np.exp(-((X - 4) ** 2)), progress=watch)
    assert shares == sorted(shares)


def test_a_plain_report_waits_for_neither_an_optimiser_nor_what_draws():
    script = "import sys; from handfit.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "fit", "puromycin", "-m", "michaelis-menten"]
    words = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert {"vmax", "handfit.report"} <= words
    assert words.isdisjoint({"scipy.optimize", "handfit.plot", "handfit.cli.learn"})


@pytest.mark.parametrize("seed", [215, 220, 229])
def test_the_best_wave_in_unevenly_spaced_noise_is_called_chance(seed):
    """Such rows support faster waves than as many even ones do, so the search has more tries."""
    table = pure_noise(seed)
    assert "chance" in kinds(fitted("sine", table["y"], table["x"]))
