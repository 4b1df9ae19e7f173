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
        ("pnorm(3, 1, 2)", 0.841344746068543),  # this and the next four are R's
        ("dnorm(3, 1, 2)", 0.120985362259572),
        ("plogis(3, 1, 2)", 0.731058578630005),
        ("gamma(4.5)", 11.6317283965675),
        ("lgamma(100)", 359.134205369575),
        ("log(8, 2) + np.power(2, 3) + np.square(3) + np.clip(9, 0, 4)", 24),
        ("np.sinc(0.5) + sinc(0)", 2 / math.pi + 1),
        ("np.arctan2(1, -1)", 0.75 * math.pi),
        ("voigt(1, 0, 1) + voigt(0, 1, 0)", 1 / (2 * math.pi) + 1 / math.sqrt(2 * math.pi)),
        ("(1 < 2 < 3) + 2*(1 > 2 or 5) + 4*(not 1) + 8*np.heaviside(0, 0.5) + sign(-3)", 6),
        ("math.log(np.e)", 1),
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
        ("y = a*(mass - mass0)", "y = a*(mass - mass0)", "a mass0"),
        ("mass = mass0*x + {sine}", "mass = mass0*x + {sine}", "mass0 sine"),
        ("max*x^gamma/gamma(gamma)", "y = max*x^gamma/gamma(gamma)", "max gamma"),
        ("np.where((x > 1) & (x < b), a, np.pi)", "y = ifelse((x > 1)*(x < b), a, pi)", "b a"),
        ("pmax(a, b*x, 0) + pnorm(x, m, s)", "y = max(max(a, b*x), 0) + pnorm((x - m)/s)", "a b m s"),
        ('a*(species != "Gentoo")', 'y = a*(1 - (species == "Gentoo"))', "a"),
        ("y ~ (x > 5)", "y = intercept + {x>5}*(x > 5)", "intercept x>5"),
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
        ("y = 1/2x", "1/2x", "1/(2*x)"),
        ("y = a*x^2x", "x^2x", "(x^2)*x"),
        ("y = mx + b", "mx", "m*x"),
        ("y = a*X", "X", " x"),
        ("y = a + b", "a + b", ""),
        ("y = a x", "x", "a*x"),
        ("y = a(x + 1)", "a", "a*(...)"),
        ("y = a*expp(x)", "expp", "exp"),
        ("y = a*sin + x", "sin", "sin(...)"),
        ("y = a*(x + 1", "(", ""),
        ("y = a*x)", ")", ""),
        ("y = a*x +", "", ""),
        ("y = a*exp(-0,5*x)", ",", ""),
        ("y = a*(x - min(b))", "min", "min(u, v)"),
        ("y = a*pnorm(x, sd=s)", "sd", "pnorm(u, mean, sd)"),
        ("y = a*np.interp(x)", "np.interp", ""),
        ("y = a*np.exp + x", "np.exp", "np.exp(...)"),
        ("y = a*mass + b*masss", "masss", "mass"),
        ("y = a*(x - mass0)", "mass0", "mass"),
        ("gaussian + b*x", "gaussian", "gaussian + line"),
        ("2*gausian + line", "gausian", "gaussian"),
        ("2.5*gaussian", "2.5", ""),
        ("30*gaussian", "30*gaussian", "60"),
        ("widht = 2; gaussian", "widht", "width"),
        ("offset = 2*y; gaussian", "2*y", "offset"),
        ("y = a*Time (s)", "Time (s)", "`Time (s)`"),
        ("y = a*`Time`", "`Time`", "`Time (s)`"),
        ("y = a*fliper", "fliper", "flipper"),
        ("mass ~ flipper + bill_lenght", "bill_lenght", "bill_length"),
        ("mass ~ flipper + q", "q", ""),
        ("mass ~ flipper*bill_length", "flipper*bill_length", "I(flipper*bill_length)"),
        ("mass ~ flipper:bill_length", "flipper:bill_length", "I(flipper*bill_length)"),
        ("mass ~ flipper - bill_length", "bill_length", "I(a - b)"),
        ("mass = a*species", "species", "y ~ x + species"),
        ("y == a*x", "y == a*x", ""),
        ("y = a*y + x", "y", ""),
        ("v = a*x", "v", ""),
        ("f(x) = a*x", "f", "y ="),
        ("y = a*x = b", "=", ""),
        ("y = a*x.__class__", "a*x.__class__", ""),
        ("y = __import__('os')", "__import__", ""),
        ("y = a*x @ b", "@", ""),
        ("y = a*[x + 1]", "[x + 1]", ""),
        ("gausian", "gausian", "gaussian"),
        ("michaelis", "michaelis", "michaelis-menten"),
        ("poly:99", "99", "20"),
    ],
)
def test_an_error_points_at_the_place_and_gives_the_mend(text, culprit, mend):
    """`mend` is what the message offers to type, or the figures that it quotes, where it has any."""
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
        ("x" + " " * 5000 + "*a", "4,000"),
        ("(" * 500 + "a*x" + ")" * 500, "30"),
        ("-" * 2000 + "a*x", "30"),
        ("a" + "^x" * 1000, "30"),
        ("a" + "+x" * 1500, "100"),
        ("+".join(f"b{k}*x^{k}" for k in range(61)), "60"),
        ("y ~ name", "60"),
    ],
    ids=range(7),
)
def test_limits(text, limit):
    with pytest.raises(FormulaError) as caught:
        parse_model(text, {"name": tuple(f"n{k}" for k in range(100_000))})
    assert limit in caught.value.reason.split()


@pytest.mark.parametrize("name", [*PRESETS, "poly:0", "poly:20"])
def test_presets_bind_only_x_and_y(name):
    bare = parse_model(name, {})
    crowded = parse_model(name, dict.fromkeys([*bare.parameters, "x", name]))
    assert crowded == bare
    assert set(bare.variables) <= {"x"}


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
