import math

import pytest

from handfit.model import PRESETS, FormulaError, parse_expression, parse_model, parse_number, quote

COLUMNS = {
    "mass": None,
    "flipper": None,
    "bill_length": None,
    "log.body": None,
    "Time (s)": None,
    "species": ("Adelie", "Chinstrap", "Gentoo"),
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", 0.5),
        ("8/4/2", 1),
        ("8-4-2", 2),
        ("2(3+1)", 8),
        ("2pi", 2 * math.pi),
        ("3*2(1+1)^2", 24),
        ("2e^1", 2 * math.e),
        ("2e-3", 0.002),
        ("−3² × .5", -4.5),
        ("ln(e^2) + log10(1000) + log2(8)", 8),
        ("4*arctan(1)", math.pi),
        ("erf(1) + erfc(1)", 1),
    ],
)
def test_arithmetic(text, value):
    assert parse_number(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["", "1/0", "log(-1)", "1e999", "abc", "1,5", "1 < 2", "9^9^9^9"])
def test_only_a_finite_constant_is_a_number(text):
    with pytest.raises(FormulaError):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "tidy", "parameters"),
    [
        ("a*x+b", "y = a*x + b", "a b"),
        ("log(y) ~ a-b*x**2", "log(y) = a - b*x^2", "a b"),
        ("y = a*e^(-x/tau)", "y = a*exp(-x/tau)", "a tau"),
        ("y = d*x + e", "y = d*x + e", "d e"),
        ("mass = k*`Time (s)` + ((log.body))", "mass = k*`Time (s)` + log.body", "k"),
        ("a/(b*x) - (c - x) + (x^d)^2", "y = a/(b*x) - (c - x) + (x^d)^2", "a b c d"),
        ("y = -3x + 23", "y = slope*x + intercept", "slope intercept"),
        ("y = 2 + 3*sqrt(x) - 1/x", "y = b0 + b1*sqrt(x) + b2/x", "b0 b1 b2"),
        ("y ~ x + x^2", "y = intercept + {x}*x + {x^2}*x^2", "intercept x x^2"),
        ("mass ~ 0 + flipper", "mass = {flipper}*flipper", "flipper"),
        ("mass ~ flipper - 1", "mass = {flipper}*flipper", "flipper"),
        ("y ~ I(x*mass)", "y = intercept + {x*mass}*x*mass", "intercept x*mass"),
        (
            "mass ~ species",
            'mass = intercept + species_Chinstrap*(species == "Chinstrap") '
            '+ species_Gentoo*(species == "Gentoo")',
            "intercept species_Chinstrap species_Gentoo",
        ),
        ("y ~ a*x + b", "y = a*x + b", "a b"),
        ("y = {masss}*x", "y = {masss}*x", "masss"),
    ],
)
def test_a_formula_is_tidied_to_text_that_means_the_same(text, tidy, parameters):
    model = parse_model(text, COLUMNS)
    assert (model.text, model.parameters) == (tidy, tuple(parameters.split()))
    assert parse_model(tidy, COLUMNS).tree == model.tree


@pytest.mark.parametrize(
    ("text", "culprit", "mend"),
    [
        ("y = 1/2x", "1/2x", "1/(2*x) or (1/2)*x"),
        ("y = a*x^2x", "x^2x", "x^(2*x) or (x^2)*x"),
        ("y = mx + b", "mx", "did you mean m*x?"),
        ("y = a*X", "X", "did you mean x?"),
        ("y = a + b", "a + b", "uses no column"),
        ("y = a x", "x", "a*x"),
        ("y = a(x + 1)", "a", "a*(...)"),
        ("y = a*expp(x)", "expp", "did you mean exp?"),
        ("y = a*sin + x", "sin", "sin(...)"),
        ("y = a*(x + 1", "(", "never closed"),
        ("y = a*x)", ")", "closes nothing"),
        ("y = a*x +", "", "missing at the end"),
        ("y = a*log(x, 2)", ",", "one argument"),
        ("y = a*Time (s)", "Time (s)", "`Time (s)`"),
        ("y = a*`Time`", "`Time`", "`Time (s)`"),
        ("y = a*fliper", "fliper", "did you mean flipper?"),
        ("mass ~ flipper + bill_lenght", "bill_lenght", "did you mean bill_length?"),
        ("mass ~ flipper + q", "q", "not a column"),
        ("mass ~ flipper*bill_length", "flipper*bill_length", "I(flipper*bill_length)"),
        ("mass ~ flipper:bill_length", "flipper:bill_length", "I(flipper*bill_length)"),
        ("mass ~ flipper - bill_length", "bill_length", "I(a - b)"),
        ("mass = a*species", "species", "y ~ x + species"),
        ("y = a*(x > 1)", "(x > 1)", "true or false"),
        ("y = a*y + x", "y", "being predicted"),
        ("v = a*x", "v", "not a column"),
        ("f(x) = a*x", "f", "y ="),
        ("y = a*x = b", "=", "one ="),
        ("y = a*x.__class__", "a*x.__class__", "uses no column"),
        ("y = __import__('os')", "__import__", "not a function"),
        ("y = a*x @ b", "@", "no meaning"),
        ("y = a*[x + 1]", "[x + 1]", "round brackets"),
        ("gausian", "gausian", "did you mean gaussian?"),
        ("michaelis", "michaelis", "did you mean michaelis-menten?"),
        ("poly:99", "99", "0 to 20"),
    ],
)
def test_an_error_points_at_the_place_and_gives_the_mend(text, culprit, mend):
    with pytest.raises(FormulaError) as caught:
        parse_model(text, COLUMNS)
    assert text[slice(*caught.value.span)] == culprit
    assert mend in caught.value.reason


def test_the_caret_is_under_the_place_and_the_text_is_inert():
    with pytest.raises(FormulaError) as caught:
        parse_model("y = a*x\t+ \x1b", {})
    assert str(caught.value).splitlines()[1:] == [r"  y = a*x\t+ \x1b", "             ^^^^"]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x" + " " * 5000 + "*a", "4,000 characters"),
        ("(" * 500 + "a*x" + ")" * 500, "nest 30"),
        ("-" * 2000 + "a*x", "nest 30"),
        ("a" + "^x" * 1000, "nest 30"),
        ("a" + "+x" * 1500, "chain 100"),
        ("+".join(f"b{k}*x^{k}" for k in range(61)), "60 parameters"),
        ("y ~ name", "60 parameters"),
    ],
    ids=range(7),
)
def test_limits(text, limit):
    with pytest.raises(FormulaError, match=limit):
        parse_model(text, {"name": tuple(f"n{k}" for k in range(100_000))})


@pytest.mark.parametrize("name", [*PRESETS, "poly:0", "poly:20"])
def test_presets_bind_only_x_and_y(name):
    bare = parse_model(name, {})
    crowded = parse_model(name, dict.fromkeys([*bare.parameters, "x", name]))
    assert crowded == bare
    assert set(bare.variables) <= {"x"}
    assert max(map(len, bare.parameters)) <= 9


@pytest.mark.parametrize(
    "name", ["a b", "a`b", "`", "", "1st", "m²", "pi", "and", "abs", "e", "°C", "a\nb", "{x}"]
)
def test_any_column_can_be_named(name):
    columns = {name: None}
    assert parse_expression(quote(name), columns).variables == (name,)
    assert parse_model(f"k*{quote(name)}^2", columns).variables == (name,)


def test_backticks_tell_a_column_called_x_from_the_chosen_one():
    assert parse_model("a*x + b*`x`", {"x": None}).variables == ("x", "`x`")
    assert parse_expression("`x` + x", {"x": None}).variables == ("x",)


@pytest.mark.parametrize(
    ("text", "initial"),
    [
        ("y = -3x + 23", {"slope": -3, "intercept": 23}),
        ("y = 5 - x/4", {"intercept": 5, "slope": -0.25}),
        ("y ~ 2x + 3", {"slope": 2, "intercept": 3}),
        ("y = 2*exp(-0.5x) - 1", {"b0": 2, "b1": -1}),
    ],
)
def test_the_numbers_of_an_equation_become_its_starting_values(text, initial):
    assert parse_model(text, {}).initial == initial
