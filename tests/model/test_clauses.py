import math

import numpy as np
import pytest
from scipy.optimize import linprog

from handfit.model import Bound, FormulaError, parse_model
from handfit.model.program import compute
from handfit.model.tree import parameters_of

COLUMNS = {"dose": None, "slope": None, "mass": None}
PARABOLA = "a + b*x + c*x^2"


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("michaelis-menten; 0 < km < 1", [("km", 0, 1)]),
        ("line; slope >= 0; 8 >= intercept;", [("intercept", -math.inf, 8), ("slope", 0, math.inf)]),
        ("sine; phase > -1; phase > 0 and phase <= 2*pi; phase < 9", [("phase", 0, 2 * math.pi)]),
        ("poly:2; -2*b2 < 3", [("b2", -1.5, math.inf)]),
        ("mass ~ dose; 0 < dose < inf", [("dose", 0, math.inf)]),
        ("top = 10; a*x; a < top", [("a", -math.inf, 10)]),
    ],
)
def test_bounds_are_intersected(text, bounds):
    model = parse_model(text, COLUMNS)
    assert (model.bounds, model.orders) == (tuple(Bound(*each) for each in bounds), ())


def test_an_order_has_a_margin_that_is_positive_where_it_holds():
    model = parse_model(f"{PARABOLA}; a<b<c; a + b <= 1; gap = c - a; gap > 2", {})
    values = {"a": 1, "b": 4, "c": 2}
    assert [(order.text, compute(order.margin, {}, values)) for order in model.orders] == [
        ("a < b", 3),
        ("b < c", -2),
        ("a + b <= 1", -4),
        ("c - a > 2", -1),
    ]


def test_derived_quantities_are_in_parameters_only():
    model = parse_model("u = x - x0; s = 2*b; y = a + s*u; zero = x0 - a/s; far = zero^2", {})
    assert (model.text, model.parameters) == ("y = a + 2*b*(x - x0)", ("a", "b", "x0"))
    values = {"a": 8, "b": 2, "x0": 5}
    assert {each.name: compute(each.tree, {}, values) for each in model.derived} == {"zero": 3, "far": 9}


def test_a_quantity_that_names_groups_is_a_contrast():
    model = parse_model("line; z = 1/slope; ratio = z[A b]/slope[1;2]; twice = 2*ratio", {})
    assert [each.name for each in model.derived] == ["z"]
    assert {each.name: parameters_of(each.tree) for each in model.contrasts} == {
        "ratio": ("z[A b]", "slope[1;2]"),
        "twice": ("z[A b]", "slope[1;2]"),
    }


@pytest.mark.parametrize(
    ("text", "culprit", "mend"),
    [
        ("michaelis-menten; km > 2; km < 1", "km < 1", "km > 2, km < 1"),
        (f"{PARABOLA}; a < b < c; a > 0; c < a", "c < a", "a < b, b < c, c < a"),
        (f"{PARABOLA}; a > 1; b > 1; a + b < 2", "a + b < 2", "a > 1, b > 1, a + b < 2"),
        (f"{PARABOLA}; a*b < 1", "a*b < 1", ""),
        (f"{PARABOLA}; a < dose", "dose", ""),
        (f"{PARABOLA}; a < 1/0", "a < 1/0", ""),
        (f"{PARABOLA}; 1 < 2", "1 < 2", ""),
        (f"{PARABOLA}; a == 2", "a == 2", ""),
        (f"{PARABOLA}; a = 2", "a", ""),
        (f"{PARABOLA}; a", "a", ""),
        (f"{PARABOLA}; a > 0, b > 0", ",", ";"),
        (f"{PARABOLA}; a[one] > a[two]", "a[one] > a[two]", ""),
        ("line; slop > 0", "slop", "slope"),
        ("line; z = intercpt[a]", "intercpt[a]", "intercept"),
        ("line; z = slope*x", "z", "x"),
        ("line; z = slope; z = 2*slope", "z", ""),
        ("line; z = 2", "2", ""),
        ("line; pi = 2*slope", "pi", ""),
        ("y = a*u; u = x - 1", "u", ""),
        ("u = u + x; a*u", "u", ""),
        ("u = x; y = a*x", "u", ""),
        ("dose = x - x0; y = a*dose", "y", ""),
        ("gausian; width > 0", "gausian", "gaussian"),
    ],
)
def test_an_error_points_at_the_clause(text, culprit, mend):
    """`mend` is what the message offers to type, or the figures that it quotes, where it has any."""
    with pytest.raises(FormulaError) as caught:
        parse_model(text, COLUMNS)
    assert text[slice(*caught.value.span)] == culprit
    assert [each for each in mend.split(", ") if each not in caught.value.reason] == []


def test_helper_names_cannot_grow_without_limit():
    doubling = "; ".join(f"u{k + 1} = u{k}*u{k}" for k in range(60))
    with pytest.raises(FormulaError):
        parse_model(f"u0 = x; {doubling}; a*u60", {})


@pytest.mark.parametrize("seed", range(30))
def test_contradictions_are_those_of_linear_programming(seed):
    rng = np.random.default_rng(seed)
    rows, limits = rng.choice([-2, -1, 1, 2], (6, 3)), rng.integers(-3, 4, 6)
    clauses = [f"{a}*a + {b}*b + {c}*c < {limit}" for (a, b, c), limit in zip(rows, limits, strict=True)]
    room = -linprog(
        [0, 0, 0, -1], np.c_[rows, np.ones(6)], limits, bounds=[(None, None)] * 3 + [(None, 1)]
    ).fun
    text = "; ".join([PARABOLA, *clauses])
    if room > 1e-9:
        assert parse_model(text, {}).orders
    else:
        with pytest.raises(FormulaError, match=r"\*c < .*\*c < "):
            parse_model(text, {})
