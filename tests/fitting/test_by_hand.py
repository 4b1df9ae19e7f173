"""What answers a key: the quadratic loss of a linear model, auto parameters, and the equation."""

import numpy as np
import pytest
from pytest import approx

from handfit.fitting import (
    GroupProblem,
    QuadraticLoss,
    Sample,
    auto_is_direct,
    equation,
    solve_auto,
    solve_group,
)
from handfit.model import parse_expression, parse_model

RANDOM = np.random.default_rng(1)
X, NOISE, SIGMA = np.linspace(0, 10, 60), RANDOM.normal(0, 0.05, 60), RANDOM.uniform(0.5, 2, 60)
QUADRATIC = parse_model("quadratic", {})


@pytest.mark.parametrize("sigma", [None, SIGMA], ids=["plain", "weighted"])
@pytest.mark.parametrize("rows", [slice(40), slice(40, None), slice(58, None)], ids=["train", "test", "two"])
def test_the_quadratic_loss_gives_what_a_pass_over_the_rows_would(sigma, rows):
    whole = Sample({"x": X}, np.sqrt(X) + NOISE, sigma)
    quadratic_loss = QuadraticLoss(
        solve_group(GroupProblem.of(QUADRATIC, whole.take(slice(40)))), whole.take(rows)
    )
    x, y, weights = X[rows], whole.y[rows], np.ones(60)[rows] if sigma is None else sigma[rows] ** -2
    values, errors = {"b0": 1, "b1": 0.2, "b2": -0.1}, 1 + 0.2 * x - 0.1 * x**2 - y
    scores = quadratic_loss.scores(values)
    assert (scores.sse, scores.loss, scores.bias) == approx(
        (errors @ errors, weights @ errors**2, errors.mean())
    )
    assert quadratic_loss.means["b2"] == approx(np.average(x**2, weights=weights))
    b1, b0 = np.polyfit(x, y + 0.1 * x**2, 1, w=np.sqrt(weights))
    assert quadratic_loss.solve_auto(values, ["b0", "b1"]) == approx({"b0": b0, "b1": b1, "b2": -0.1})
    assert solve_auto(GroupProblem.of(QUADRATIC, whole.take(rows)), {"b2": -0.1}, ["b0", "b1"]) == approx(
        {"b0": b0, "b1": b1, "b2": -0.1}
    )


def test_values_typed_afresh_owe_nothing_to_an_ill_conditioned_fit():
    rows = Sample({"x": 1.7e9 + X}, np.sin(X))
    fit = solve_group(GroupProblem.of(parse_model("cubic", {}), rows))
    assert fit.curve(rows.variables, {"b0": 2, "b1": 0, "b2": 0, "b3": 0}) == approx(np.full(60, 2))
    assert QuadraticLoss(fit, rows).scores(fit.values).sse == approx(fit.scores.sse)


def test_amplitude_and_phase_follow_a_frequency_directly():
    sine, rows = parse_model("sine", {}), Sample({"x": X}, 1 + 2 * np.sin(3 * X - 2))
    auto = ["amplitude", "phase", "offset"]
    assert auto_is_direct(GroupProblem.of(sine, rows), auto)
    assert not auto_is_direct(GroupProblem.of(sine, rows), ["phase"])
    assert solve_auto(GroupProblem.of(sine, rows), {"omega": 3}, auto) == approx(
        {"amplitude": 2, "omega": 3, "phase": -2, "offset": 1}
    )


@pytest.mark.parametrize("start", [{}, {"tau": 5}, {"tau": 0}], ids=["searched", "polished", "undefined"])
def test_a_nonlinear_parameter_settles(start):
    rows = Sample({"x": X}, 3 * np.exp(-X / 2) + 1)
    solved = solve_auto(
        GroupProblem.of(parse_model("decay", {}), rows), {"amplitude": 3, **start}, ["tau", "offset"]
    )
    assert solved == approx({"amplitude": 3, "tau": 2, "offset": 1})


@pytest.mark.parametrize("auto", [["a"], ["a", "b"]])
def test_settling_never_fails(auto):
    values = {"a": 2.0, "b": 1.0}
    assert (
        solve_auto(
            GroupProblem.of(parse_model("a*log(-1 - x - b^2)", {}), Sample({"x": X}, NOISE)), values, auto
        )
        == values
    )


@pytest.mark.parametrize(
    ("text", "start", "curve", "shifted"),
    [
        ("line", 0, 1 + X, False),
        ("line", 1.7e9, 1 + X, True),
        ("cubic", 1.7e9, np.sqrt(X), True),
        ("decay", 2000, 5 * np.exp(-X / 4), True),
        ("trend-sine", 1.7e6, X + np.sin(3 * X), True),
        ("gaussian", 656, np.exp(-((X - 5) ** 2)), False),
    ],
)
def test_the_equation_gives_back_the_sse(text, start, curve, shifted):
    model, rows = parse_model(text, {}), Sample({"x": start + X}, curve + NOISE)
    fit = solve_group(GroupProblem.of(model, rows))
    written = equation(model, fit.values, rows, fit)
    errors = parse_expression(written.removeprefix("y = "), {"x": None}).evaluate(rows.variables) - rows.y
    assert errors @ errors == approx(fit.scores.sse, rel=1e-3)
    assert (f"(x - {start:.0f})" in written) == shifted


def test_the_equation_is_no_longer_than_it_must_be():
    line, rows = parse_model("line", {}), Sample({"x": X}, NOISE)
    assert equation(line, {"intercept": 1 / 3, "slope": -2.0}, rows) == "y = 0.3333 - 2*x"
    exact = Sample({"x": X}, 1.7 + 0.3 * X)
    fit = solve_group(GroupProblem.of(line, exact))
    assert equation(line, fit.values, exact, fit, "r") == "y <- 1.7 + 0.3*x"
