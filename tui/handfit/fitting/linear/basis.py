"""A well-conditioned stand-in for the columns of a linear model.

In floating point 1, x, x^2 and x^3 are one column when x is a Unix time. The same curves are spanned by
the powers of t = (x - centre)/scale, which are far apart. The change of basis is found in exact fractions,
for any columns that are polynomials in any atoms, so going back to the user's parameters loses nothing.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.polynomial import Expander, Monomial, Polynomial, combine, degree, to_float
from handfit.fitting.sample import Sample
from handfit.model.program import Program
from handfit.model.tree import ONE, Node, Number, divide, multiply, subtract, sum_of, variables_of
from handfit.progress import Progress


class Basis:
    """`columns` and `offset` give the same curves as those passed in, with other coefficients."""

    def __init__(self, columns: Sequence[Node], offset: Node, sample: Sample, progress: Progress) -> None:
        self.has_constant = any(not variables_of(column) for column in columns)
        expander = Expander(lambda atom: _frame(atom, sample, self.has_constant, progress))
        originals = [expander.expand(column) for column in columns]
        reduced, pivots, self._recipes = _eliminate(originals, progress)
        remainder = expander.expand(offset)
        self._absorbed = [remainder.get(pivot, Fraction(0)) for pivot in pivots]
        for share, column in zip(self._absorbed, reduced, strict=True):
            remainder = combine(remainder, -share, column)

        scaled = [divide(subtract(atom, Number(c)), Number(s)) for atom, (c, s) in expander.atoms.items()]
        self.columns = [_tree(column, scaled) for column in reduced]
        self.offset = _tree(remainder, scaled)
        size = len(columns)
        self.to_parameters = _floats([[recipe[row] for recipe in self._recipes] for row in range(size)], size)
        self.from_parameters = _floats(
            [[c.get(pivot, Fraction(0)) for c in originals] for pivot in pivots], size
        )
        self.origin = np.array([to_float(share) for share in self._absorbed])
        """The coefficients at which every parameter is zero."""

    def parameters(self, coefficients: Floats) -> list[Fraction]:
        """The user's parameters for these coefficients, exactly."""
        shares = [Fraction(c) - zero for c, zero in zip(coefficients.tolist(), self._absorbed, strict=True)]
        return [
            sum(
                (share * recipe[row] for share, recipe in zip(shares, self._recipes, strict=True)),
                Fraction(0),
            )
            for row in range(len(shares))
        ]


def _floats(rows: list[list[Fraction]], size: int) -> Floats:
    return np.array([[to_float(value) for value in row] for row in rows]).reshape(size, size)


def _frame(atom: Node, sample: Sample, has_constant: bool, progress: Progress) -> tuple[float, float]:
    """A centre and scale with few binary digits, so that the t of a whole number is exact."""
    program, low, high = Program([atom]), math.inf, -math.inf
    for chunk in sample.chunks(lambda share: progress(0.0)):
        values = program(chunk.variables, {})[0]
        low, high = min(low, float(np.min(values))), max(high, float(np.max(values)))
    reach = max(abs(low), abs(high))
    if not 0 < reach < 1e300:
        return 0.0, 1.0
    # Without a constant to absorb the shift, centring would only blur the curve's exact zero at the origin.
    if low == high or not (has_constant or high - low < reach / 2):
        return 0.0, _power_of_two(reach)
    scale = _power_of_two((high - low) / 2)
    return round((low + high) / 2 / scale * 16) / 16 * scale, scale


def _power_of_two(value: float) -> float:
    return 2.0 ** round(math.log2(max(value, 1e-300)))


_NO_PIVOT: Monomial = ((-1, 1),)


def _eliminate(
    originals: list[Polynomial], progress: Progress
) -> tuple[list[Polynomial], list[Monomial], list[list[Fraction]]]:
    """Gauss-Jordan on the columns: the reduced ones, their pivots, and each as a mix of the originals."""
    size = len(originals)
    columns, pivots = list(originals), [_NO_PIVOT] * size
    recipes = [[Fraction(row == column) for row in range(size)] for column in range(size)]
    for index in sorted(
        range(size), key=lambda i: (max(map(degree, columns[i]), default=0), len(columns[i]))
    ):
        progress(0.0)
        column = columns[index]
        if not column:
            continue  # a mix of the others: the solver finds it empty and names the parameters
        pivots[index] = pivot = max(column, key=lambda monomial: abs(column[monomial]))
        columns[index] = combine({}, 1 / column[pivot], column)
        recipes[index] = [share / column[pivot] for share in recipes[index]]
        for other in range(size):
            if other != index and (excess := columns[other].get(pivot)):
                columns[other] = combine(columns[other], -excess, columns[index])
                pairs = zip(recipes[other], recipes[index], strict=True)
                recipes[other] = [own - excess * share if share else own for own, share in pairs]
    return columns, pivots, recipes


def _tree(polynomial: Polynomial, scaled: list[Node]) -> Node:
    terms = []
    for monomial, coefficient in polynomial.items():
        product: Node = ONE
        for atom, power in monomial:
            for _ in range(power):  # a chain of products, which the columns then share
                product = multiply(product, scaled[atom])
        terms.append((1, multiply(Number(to_float(coefficient)), product)))
    return _balanced_sum(terms)


def _balanced_sum(terms: list[tuple[int, Node]]) -> Node:
    """Keeps the tree of a long expansion shallow."""
    if len(terms) <= 8:
        return sum_of(terms)
    half = len(terms) // 2
    return sum_of([(1, _balanced_sum(terms[:half])), (1, _balanced_sum(terms[half:]))])
