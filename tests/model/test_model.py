import runpy
from pathlib import Path

import numpy as np
import pytest

from handfit.model import PRESETS, parse_model
from handfit.model.functions import FUNCTIONS, JUMP
from handfit.model.languages import write_equation
from handfit.model.tree import with_values


@pytest.mark.parametrize(
    ("text", "constant", "slope", "degree"),
    [
        ("line", "intercept", "slope", 1),
        ("origin", None, "slope", None),
        ("mean", "mean", None, 0),
        ("x*m + c", "c", "m", 1),
        ("a*x*x + c + b*x", "c", None, 2),
        ("a*x^2 + c", "c", None, None),
        ("a*x - c", None, None, None),
        ("2*a*x + c", "c", None, None),
        ("a*x + b*z + c", "c", None, None),
        ("decay", "offset", None, None),
        ("dose-response", None, None, None),
    ],
)
def test_structure(text, constant, slope, degree):
    model = parse_model(text, {"z": None})
    assert (model.constant, model.slope, model.degree) == (constant, slope, degree)


def test_linearity_is_pooled():
    model = parse_model("a*b*x + c*exp(-x/tau)", {})
    assert model.is_linear(["a", "c"])
    assert not model.is_linear(["a", "b"])
    assert not model.is_linear(["tau"])


EVERY_FUNCTION = [
    *(f"a*{name}(b*x/4 + {int(name == 'acosh')})" for name in FUNCTIONS if name != JUMP),
    "min(a*x, b) + max(x, c)",
    "ifelse(x < a, b*x, x^c)",
    "(x > a) + (x <= b) - (x != c)*x^d",
    "atan2(a*x, b - x)",
    "voigt(x - a, b, c) + voigt(x, -b, -c)",
    "voigt(x - a, b/100, c)",
]


@pytest.mark.parametrize("text", EVERY_FUNCTION)
def test_python_computes_the_same_curve_from_the_equation(text):
    model, x = parse_model(text, {}), {"x": np.linspace(0.5, 2, 7)}
    values = {name: 0.7 + 0.2 * index for index, name in enumerate(model.parameters)}
    equation = write_equation(model.response.tree, with_values(model.tree, values), "python")
    Path("equation.py").write_text(f"import numpy as np, scipy.special\n{equation}")
    assert runpy.run_path("equation.py", x)["y"] == pytest.approx(model.evaluate(x, values))


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("r", "y <- ifelse(x != 1, pmin(x, 2), atan2(x, 3)) + (x >= 4)*pnorm(x)"),
        ("spreadsheet", "=IF(A2<>1,MIN(A2,2),ATAN2(3,A2)) + IF(A2>=4,1,0)*NORMSDIST(A2)"),
        (
            "latex",
            r"y = \begin{cases} \min\left(x, 2\right) & x \neq 1 \\ \operatorname{atan2}\left(x, 3\right) & "
            r"\text{otherwise} \end{cases} + \left[x \geq 4\right]\,\Phi\left(x\right)",
        ),
    ],
)
def test_several_arguments_in_other_languages(language, written):
    model = parse_model("ifelse(x != 1, min(x, 2), atan2(x, 3)) + (x >= a)*pnorm(x)", {})
    assert write_equation(model.response.tree, with_values(model.tree, {"a": 4}), language) == written


@pytest.mark.parametrize("text", [*PRESETS, *EVERY_FUNCTION])
def test_the_jacobian_agrees_with_differences(text):
    model, x = parse_model(text, {}), {"x": np.linspace(0.5, 2, 7)}
    values = {name: 0.71 + 0.2 * index for index, name in enumerate(model.parameters)}
    for name, exact in zip(values, model.jacobian(x, values, model.parameters).T, strict=True):
        above, below = (model.evaluate(x, values | {name: values[name] + step}) for step in (1e-6, -1e-6))
        assert exact == pytest.approx((above - below) / 2e-6, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "x", "values", "slopes"),
    [
        ("power", 0.0, (2, 0.5), (0, 0)),
        ("dose-response", 0.0, (1, 3, 1, 0.5), (0, 1, 0, 0)),
        ("dose-response", 0.0, (1, 3, 1, -2), (1, 0, 0, 0)),
        ("d/(1 + exp(b*(log(x) - m)))", 0.0, (3, 2, 1), (1, 0, 0)),
        ("d/(1 + exp(b*(log(x) - m)))", 0.0, (3, -2, 1), (0, 0, 0)),
        ("logistic", -1e4, (1, 1, 0), (0, 0, 0)),
    ],
)
def test_the_jacobian_takes_limits_where_the_curve_is_flat(text, x, values, slopes):
    model = parse_model(text, {})
    named = dict(zip(model.parameters, values, strict=True))
    assert tuple(model.jacobian({"x": np.array([x])}, named, model.parameters)[0]) == slopes


def test_evaluation_never_warns_and_always_has_a_value_per_row():
    x = {"x": np.array([-1.0, 0.0, 1e4])}
    curve = parse_model("log(x)/a + exp(x) + b^(-1)", {}).evaluate(x, {"a": 0, "b": 2})
    np.testing.assert_array_equal(curve, [np.nan, -np.inf, np.inf])
    assert parse_model("mean", {}).evaluate(x, {"mean": 2}).tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("text", "usable"),
    [
        ("log", "...#"),
        ("sqrt", "..##"),
        ("a/x", ".#.#"),
        ("power", ".###"),
        ("exp(-a/x)", ".###"),
        ("d/(1 + exp(b*(log(x) - log(e))))", "..##"),
        ("a*exp(-(log(x) - m)^2/w^2)", "..##"),
        ("a*exp(b*log(x))", "...#"),
        ("a*exp(b*log(x)); b > 0", "..##"),
        ("ifelse(x > 0, a*log(x), c)", ".###"),
        ("a*(x > b)", ".###"),
    ],
)
def test_usable_rows_do_not_depend_on_parameters(text, usable):
    defined = parse_model(text, {}).defined({"x": np.array([np.nan, -1.0, 0.0, 1.0])})
    assert "".join(".#"[int(row)] for row in defined) == usable


def test_a_text_column_is_one_variable_with_indicators_inside():
    model = parse_model("y ~ g", {"g": ("a", "b", "c")})
    curve = model.evaluate({"g": np.array([0, 1, 2, np.nan])}, {"intercept": 1, "g_b": 10, "g_c": 100})
    np.testing.assert_array_equal(curve, [1, 11, 101, np.nan])
    assert model.text_variables == {"g"}


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("a + b*x", "y = -2 - 2*x"),
        ("a*exp(-k*(x - m))", "y = -2*exp(2*(x + 2))"),
        ("x^a - b^2 + x/c", "y = x^(-2) - (-2)^2 + x/(-2)"),
    ],
)
def test_writing_folds_signs(text, written):
    model = parse_model(text, {})
    assert model.write(dict.fromkeys(model.parameters, "-2")) == written


@pytest.mark.parametrize(
    ("language", "written"),
    [
        ("plain", 'log(y) = -2e-9*exp(-x^2)/log(`a\\"$ b`) + pi'),
        ("python", "log_y = -2e-9*np.exp(-x**2.0)/np.log(1.0*data['a\\\\\"$ b']) + np.pi"),
        ("r", 'log_y <- -2e-9*exp(-x^2)/log(`a\\\\"$ b`) + pi'),
        ("spreadsheet", "=-2E-9*EXP(-(A2^2))/LN(B2) + PI()"),
        (
            "latex",
            r"\ln\left(y\right) = \frac{-2 \times 10^{-9}\,\exp\left(-x^{2}\right)}"
            r'{\ln\left(\text{a\textbackslash{}"\$ b}\right)} + \pi',
        ),
    ],
)
def test_other_languages_keep_names_inert(language, written):
    model = parse_model('log(y) = k*exp(-x^2)/log(`a\\"$ b`) + pi', {'a\\"$ b': None})
    assert write_equation(model.response.tree, with_values(model.tree, {"k": -2e-9}), language) == written


def test_powers_nested_to_the_limit_are_written_back():
    text = "y = " + "(" * 28 + "a^x" + ")^x" * 28
    assert parse_model(text, {}).text == text
