"""Solutions of differential equations and their derivatives, against algebra."""

import numpy as np
import pytest
from pytest import approx

from handfit.model import parse_model
from handfit.model.program import compute
from handfit.model.systems.examples import example_systems

T = np.linspace(0, 8, 9)


@pytest.mark.parametrize(
    ("equations", "closed", "values"),
    [
        ("dy/dx = -k*y^2", "y0/(1 + k*y0*x)", {"k": 2e9, "y0": 1e-9}),
        ("dy/dx = -k*sqrt(y)", "max(sqrt(y0) - k*x/2, 0)^2", {"k": 0.9, "y0": 4}),
        ("dy/dx = k*(a*x - y); y(0) = 0", "a*(x - (1 - exp(-k*x))/k)", {"k": 1e6, "a": 3}),
        ("dy/dx = v; dv/dx = -w^2*y; y(0) = 0", "v0/w*sin(w*x)", {"w": 3, "v0": 2}),
        ("dy/dx = r*(3.2 < x < 3.201); y(0) = 0", "r/1000*(x > 3.2)", {"r": 5}),
        ("dy/dx = r*(u > lag); du/dx = 1; y(0) = 0; u(0) = 0", "r*max(x - lag, 0)", {"r": 5, "lag": 2.5}),
    ],
)
def test_values_and_derivatives_are_those_of_the_closed_form(equations, closed, values):
    model, formula = parse_model(equations, {}), parse_model(closed, {})
    expected = formula.evaluate({"x": T}, values)
    assert model.evaluate({"x": T}, values) == approx(expected, abs=1e-6 * np.abs(expected).max())
    sizes = np.array([*values.values()])
    assert model.jacobian({"x": T}, values, [*values]) * sizes == approx(
        formula.jacobian({"x": T}, values, [*values]) * sizes, abs=1e-3 * np.abs(expected).max()
    )
    among_others = compute(
        model.tree, {"x": T}, {name: np.array([[1], [1.1]]) * each for name, each in values.items()}
    )
    assert among_others[0] == approx(expected, abs=1e-6 * np.abs(expected).max())
    assert parse_model(model.text, {}) == model


def test_a_solution_that_blows_up_spoils_neither_its_past_nor_its_neighbours():
    starts = np.array([[0.3], [0.1], [-1.0]])
    found = compute(parse_model("dy/dx = k*y^2", {}).tree, {"x": T}, {"k": 1.0, "y0": starts})
    assert found == approx(np.where(starts * T < 1, starts / (1 - starts * T), np.nan), rel=1e-6, nan_ok=True)


def test_every_example_suits_one_curve_or_one_for_each_state():
    for each in example_systems().values():
        names = ["first one", "second"][: len(each.states)]
        assert parse_model(each.written_for("x", []), {}).response.text == "y"
        system = parse_model(each.written_for("time", names), dict.fromkeys(["time", *names])).system
        assert len(system.responses) == len(names)
