import math

import numpy as np
import pytest

from handfit.model import FormulaError, Vocabulary, parse_calculation, parse_condition, parse_expression

COLUMNS = {"v": None, "w": None, "day": None, "state": ("treated", "untreated")}
NAN = np.nan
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


@pytest.mark.parametrize(("text", "named"), [("log(dya)", "day"), ("2*state", "state")])
def test_an_expression_takes_numeric_columns_only(text, named):
    with pytest.raises(FormulaError) as caught:
        parse_expression(text, COLUMNS)
    assert named in caught.value.reason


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
    ("text", "culprit", "mend"),
    [
        ('state == "treatd"', '"treatd"', '"treated"'),
        ("state == treated", "treated", 'state == "treated"'),
        ('state < "treated"', 'state < "treated"', "=="),
        ('stat == "treated"', "stat", "state"),
        ('v == "high"', '"high"', ""),
        ("v + 1", "v + 1", "x > 5"),
        ("1 < 2", "1 < 2", "x > 5"),
    ],
)
def test_a_bad_condition_is_pointed_at_and_gets_something_to_type(text, culprit, mend):
    with pytest.raises(FormulaError) as caught:
        parse_condition(text, Vocabulary(COLUMNS))
    assert text[slice(*caught.value.span)] == culprit
    assert mend in caught.value.reason


@pytest.mark.parametrize(
    ("text", "truths"),
    [("v > 0 and w > 0", [0, NAN, NAN]), ("v > 0 or w > 0", [NAN, 1, NAN]), ("not v > 0", [1, 0, NAN])],
)
def test_a_missing_cell_counts_only_where_it_could_decide(text, truths):
    """As R's NA does."""
    variables = {"v": np.array([0, 1, NAN]), "w": np.full(3, NAN)}
    _, calculation = parse_calculation(f"z = {text}", Vocabulary(COLUMNS))
    np.testing.assert_array_equal(calculation.evaluate(variables), truths)
    assert parse_condition(text, Vocabulary(COLUMNS)).evaluate(variables).tolist() == [
        it == 1 for it in truths
    ]
