import math

import numpy as np
import pytest

from handfit.model import FormulaError, Vocabulary, parse_condition, parse_expression

COLUMNS = {"v": None, "w": None, "day": None, "state": ("treated", "untreated")}
V = np.array([0.25, 1.0, 3.0])


def test_a_bare_name_is_not_copied():
    assert parse_expression("v", COLUMNS).evaluate({"v": V}) is V


@pytest.mark.parametrize(
    "text", ["log(v)", "sqrt(v + 1)", "1/v", "v*1000", "2 - v/3", "-log10(v)", "2^v", "(v - 1)^3"]
)
def test_the_inverse_undoes_the_expression(text):
    expression = parse_expression(text, COLUMNS)
    assert expression.inverse(expression.evaluate({"v": V})) == pytest.approx(V)


@pytest.mark.parametrize("text", ["v", "v^2", "sin(v)", "abs(v)", "v*w", "v + log(v)", "0*v"])
def test_what_has_no_inverse(text):
    assert parse_expression(text, COLUMNS).inverse(V) is None


def test_logarithms_and_substitution():
    whole = parse_expression("ln(v)", COLUMNS).substitute("v", parse_expression("w+1", COLUMNS))
    assert (whole.text, whole.log_base, whole.inner.text) == ("log(w + 1)", math.e, "w + 1")
    assert parse_expression("2*log(v)", COLUMNS).log_base is None


@pytest.mark.parametrize(("text", "mend"), [("log(dya)", "did you mean day?"), ("2*state", "holds text")])
def test_an_expression_takes_numeric_columns_only(text, mend):
    with pytest.raises(FormulaError, match=mend):
        parse_expression(text, COLUMNS)


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("x >= 2", ".##."),
        ("x = 2", ".#.."),
        ("x != 2", "#.#."),
        ("not x == 2", "#.#."),
        ("1 < x < 3", ".#.."),
        ('state == "treated"', "#..#"),
        ("'treated' != state", ".#.."),
        ('x > 2 | state == "treated"', "#.##"),
        ('x < 2 or x > 1 and state == "untreated"', "##.."),
        ('!(x < 2 && state == "treated")', ".##."),
        ('day > "2024-01-02"', "..##"),
    ],
)
def test_conditions(text, picked):
    variables = {
        "x": np.array([1, 2, 3, np.nan]),
        "state": np.array([0, 1, np.nan, 0]),
        "day": np.arange(4.0),
    }
    condition = parse_condition(
        text, Vocabulary(COLUMNS, lambda key, date: int(date[-2:]) - 1 if key == "day" else None)
    )
    assert "".join(".#"[int(row)] for row in condition.evaluate(variables)) == picked


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ('state == "treatd"', 'did you mean "treated"?'),
        ("state == treated", 'state == "treated"'),
        ('state < "treated"', "no order"),
        ('stat == "treated"', "did you mean state?"),
        ('v == "high"', "without quotes"),
        ("v + 1", "compares two things"),
        ("1 < 2", "uses no column"),
    ],
)
def test_a_bad_condition_gives_the_mend(text, mend):
    with pytest.raises(FormulaError) as caught:
        parse_condition(text, Vocabulary(COLUMNS))
    assert mend in caught.value.reason
