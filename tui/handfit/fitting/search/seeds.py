"""Starting values, drawn from the place that each parameter has in the formula.

One idea covers them all: a formula is interesting where its parts are of comparable size. The argument of
an exponential changes by about one between two rows, the terms of a sum rival or cancel each other at some
row, and a curve without an amplitude passes through a row. Solving for each parameter at rows drawn at
random gives values in the data's own units, at any scale and offset.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.sample import Sample
from handfit.fitting.scores import finite
from handfit.fitting.search.pieces import Piece, logarithm
from handfit.fitting.search.roles import Roles, distributed, is_steep, unshifted
from handfit.fitting.search.spectrum import draw_frequencies, strongest_frequencies
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.functions import FUNCTIONS
from handfit.model.program import compute
from handfit.model.tree import (
    ZERO,
    Apply,
    Binary,
    Call,
    Node,
    Parameter,
    factors_of,
    parameters_of,
    product_of,
    subtract,
    sum_of,
    terms_of,
    variables_of,
)

PERIODIC = ("sin", "cos", "tan")
_SCALE_FREE = ("log", "log10", "log2", "sqrt", "abs", "sign")


class Seeder:
    """Draws `count` values at once for each parameter that is not held. The rows are sorted."""

    _anchor: Ints
    """For each candidate, the row where its next position goes."""
    _partner: Ints
    """For each candidate, a second row: its distance from the anchor sets the next width or rate."""

    def __init__(
        self,
        rows: Sample,
        residuals: Floats,
        held: Values,
        count: int,
        random: np.random.Generator,
        frequency_limit: Callable[[Node], float],
    ) -> None:
        self.values: dict[str, Any] = dict(held)
        self.roles = Roles()
        self._rows, self._residuals, self._count, self._random = rows, residuals, count, random
        self._frequency_limit = frequency_limit
        # Half of the positions go where the misfit is, which is how a narrow peak is found.
        misfit = np.nan_to_num((residuals / np.abs(residuals).max()) ** 2, nan=1.0)
        self._interest = np.cumsum(1 / len(rows) + misfit / misfit.sum())
        self._new_anchor()

    def draw(self, piece: Piece, heights_first: bool) -> None:
        """With `heights_first`, a factor of the whole curve that also occurs inside it is taken for a y."""
        for term in piece.terms:
            self._shape(term.columns[0])
            self._match(term.columns[0], self._decades(-1, 1) * self._signs(0.7))
        for sign, tree in terms_of(piece.offset):
            for exponent, factor in factors_of(tree) if heights_first else ():
                if exponent > 0 and isinstance(factor, Parameter):
                    self._match(factor, self._rows.y[self._partner] * self._decades(-0.1, 0.3))
            self._shape(tree)
            left = self._residuals[self._partner] / self._rows.weigh(np.ones(len(self._rows)))[self._partner]
            self._match(tree, sign * self._either(0.7, self._rows.y[self._partner], left))

    def _shape(self, node: Node, nested: bool = False) -> None:
        """Draw the parameters that the node's own structure sets a scale for."""
        if not self._unknown(node):
            return
        terms, factors = terms_of(node), factors_of(node)
        if len(terms) > 1:
            self._balance(terms, nested)
        elif len(factors) > 1:
            for _, factor in factors:
                self._shape(factor, nested)
        elif isinstance(node, Call) and node.function in _SCALE_FREE:
            self._shape(node.operand, nested=True)
        elif isinstance(node, Call):
            self._argument(node.operand, node.function in PERIODIC)
        elif isinstance(node, Binary):
            self._power(node.left, node.right, nested)
        elif isinstance(node, Apply):
            self._operation(node, nested)

    def _operation(self, node: Apply, nested: bool) -> None:
        if node.function == "ifelse":
            for operand in node.operands:
                self._shape(operand, nested)
        elif node.function == "voigt":
            position, *widths = node.operands
            self._shape(position, nested=True)
            self._match(position, self._decades(-1, 1))
            distance = np.abs(self._at(position, self._partner) - self._at(position, self._anchor))
            for width in widths:
                self._match(width, distance * self._decades(-0.8, 0.2))
        else:
            self._cross(subtract(*node.operands))

    def _cross(self, difference: Node) -> None:
        """Make the two sides of a comparison, a min or a max meet between two rows."""
        terms = [(sign, term) for sign, term in terms_of(difference) if term != ZERO]
        for _, term in terms:
            self._shape(term, nested=True)
        unknown = [(sign, term) for sign, term in terms if self._unknown(term)]
        if len(unknown) == len(terms):
            return  # nothing here sets a scale, so the size of the whole must
        for sign, term in unknown:
            known = sum_of(pair for pair in terms if not self._unknown(pair[1]))
            if variables_of(known) and not parameters_of(known) and not variables_of(term):
                self.roles.positions.update(self._unknown(term))
            self._new_anchor()
            self._partner = self._anchor
            self._match(term, -sign * self._between_rows(known))

    def _power(self, base: Node, exponent: Node, nested: bool) -> None:
        if not variables_of(exponent):
            typical = self._either(0.7, self._decades(-0.5, 0.6), self._decades(-1.3, 1.3))
            self._match(exponent, typical * self._signs(0.6))
        elif self._unknown(exponent):
            self._argument(exponent, periodic=False)
        elif not variables_of(base):
            self._match(base, np.exp(self._rate(exponent)))
        self._shape(base, nested or bool(variables_of(base)))

    def _balance(self, terms: list[tuple[int, Node]], nested: bool) -> None:
        """Make each term of a sum rival the known ones."""
        for _, term in terms:
            self._shape(term, nested)
        known = sum_of((sign, term) for sign, term in terms if not self._unknown(term))
        for sign, term in terms:
            if known == ZERO or not self._unknown(term):
                continue
            names = self._unknown(term)
            rival = (
                self._usable(self._at(known, self._partner)) * self._decades(-1.2, 1.2) * self._signs(0.75)
            )
            if variables_of(known) and not parameters_of(known) and not variables_of(term):
                self._new_anchor()
                located = self._either(
                    0.85 if nested else 0.3, self._between_rows(known), self._beyond_rows(known)
                )
                rival = self._either(0.8 if nested else 0.35, -located, rival)
                self.roles.positions.update(names if nested else ())
            elif is_steep(known) or is_steep(term):
                self._note_steep(term)
            self._match(term, sign * rival)

    def _argument(self, node: Node, periodic: bool) -> None:
        """Make a function's argument change by about one across some rows, and pass near zero there."""
        terms = distributed(node)
        moving = [(sign, term) for sign, term in terms if variables_of(term)]
        for _, term in moving:
            self._shape(term, nested=True)
            if not self._unknown(term):
                continue
            frequency = product_of((e, f) for e, f in factors_of(term) if not variables_of(f))
            carrier = product_of((e, f) for e, f in factors_of(term) if variables_of(f))
            if periodic and not self._unknown(carrier):
                self._wave(frequency, carrier)
                continue
            if is_steep(term) and not periodic:
                self._note_steep(term)
            unit = {**self.values, **dict.fromkeys(self._unknown(term), 1.0)}
            self._match(term, self._at(term, self._partner, unit) * self._rate(term, unit))
        for sign, term in terms:
            if not (names := self._unknown(term)):
                continue
            if periodic:
                self.roles.phases.update({name: derivative(node, Parameter(name)) for name in names})
                self._match(term, self._random.uniform(-math.pi, math.pi, self._count))
                continue
            self.roles.positions.update(names if moving else ())
            self._new_anchor()
            rest = self._at(sum_of(pair for pair in terms if not self._unknown(pair[1])), self._anchor)
            self._match(term, sign * (self._random.normal(0, 1.5, self._count) - rest))

    def _note_steep(self, term: Node) -> None:
        self.roles.steep.update(self._unknown(term))
        if any(logarithm(factor) and variables_of(factor) for _, factor in factors_of(term)):
            self.roles.prefactors.update(self._unknown(term))

    def _wave(self, frequency: Node, carrier: Node) -> None:
        carrier = unshifted(carrier, self._rows)
        self.roles.waves.update(dict.fromkeys(self._unknown(frequency), (frequency, carrier)))
        positions, limit = compute(carrier, self._rows.variables, {}), self._frequency_limit(carrier)
        peaks = strongest_frequencies([(positions, self._rows.weigh(self._residuals))], positions, limit)
        span = finite(np.ptp(positions)) or 1.0
        self._match(
            frequency, draw_frequencies(peaks, span, limit, self._count, self._random) * self._signs(0.75)
        )

    def _rate(self, node: Node, values: dict[str, Any] | None = None) -> Floats:
        """A multiplier that makes the node change by about one between the anchor and its partner."""
        there = self._at(node, self._partner, values)
        change = there - self._at(node, self._anchor, values)
        change = np.where((change == 0) | (self._random.random(self._count) < 0.1), there, change)
        size = self._either(0.85, self._decades(-0.6, 0.6), self._decades(-2.5, -0.5))
        return size / np.abs(change) * self._signs(0.5)

    def _match(self, node: Node, target: Floats) -> None:
        """Draw what is still unknown so that the node is near `target` at the partner row."""
        if not self._unknown(node):
            return
        terms, factors = terms_of(node), factors_of(node)
        if isinstance(node, Parameter):
            self.values[node.name] = self._usable(target)
            self._new_partner()
        elif len(terms) > 1:
            known = sum_of(pair for pair in terms if not self._unknown(pair[1]))
            sign, first = next(pair for pair in terms if self._unknown(pair[1]))
            self._match(first, sign * (target - self._at(known, self._partner)))
            self._balance(terms, nested=False)
        elif len(factors) > 1:
            self._match_product(factors, target)
        elif isinstance(node, Call):
            inverse = FUNCTIONS[node.function].inverse
            self._match(node.operand, target if inverse is None else inverse(np.abs(target)))
        elif isinstance(node, Apply):
            partner = self._partner
            for operand in node.operands:
                self._partner = partner
                self._match(operand, target)
        elif isinstance(node, Binary):
            self._match(node.right, self._decades(-0.5, 0.6))
            exponent = self._at(node.right, self._partner)
            self._match(
                node.left, np.where(exponent % 2 == 1, np.sign(target), 1) * np.abs(target) ** (1 / exponent)
            )

    def _match_product(self, factors: list[tuple[int, Node]], target: Floats) -> None:
        *others, (exponent, last) = [pair for pair in factors if self._unknown(pair[1])]
        partner = self._partner
        for _, factor in others:
            self._match(factor, self._decades(-3, 3))
        self._partner = partner
        rest = self._at(product_of(pair for pair in factors if not self._unknown(pair[1])), partner)
        self._match(last, (target / rest) ** exponent)

    def _usable(self, values: Floats) -> Floats:
        """A row where a dose or an indicator is zero gives no scale, so other candidates lend theirs."""
        usable = np.isfinite(values) & (values != 0)
        if usable.all():
            return values
        others = self._random.choice(values[usable], self._count) if usable.any() else self._decades(-3, 3)
        return np.where(usable, values, others)

    def _unknown(self, node: Node) -> list[str]:
        return [name for name in parameters_of(node) if name not in self.values]

    def _at(self, node: Node, rows: Ints, values: dict[str, Any] | None = None) -> Floats:
        variables = {key: column[rows] for key, column in self._rows.variables.items()}
        return compute(node, variables, values or self.values) * np.ones(self._count)  # type: ignore[no-any-return]

    def _between_rows(self, node: Node) -> Floats:
        here, following = (
            self._at(node, self._anchor),
            self._at(node, np.minimum(self._anchor + 1, len(self._rows) - 1)),
        )
        return here + (following - here) * self._random.random(self._count)

    def _beyond_rows(self, node: Node) -> Floats:
        values = compute(node, self._rows.variables, {})
        distance = np.ptp(values) * self._decades(-2.5, 1)
        return self._either(0.5, values.min() - distance, values.max() + distance)

    def _new_anchor(self) -> None:
        drawn = self._random.random(self._count) * self._interest[-1]
        self._anchor = np.searchsorted(self._interest, drawn)
        self._new_partner()

    def _new_partner(self) -> None:
        """A row at any distance from the anchor, with each order of magnitude about as likely."""
        rows = len(self._rows)
        distance = (rows ** self._random.random(self._count) * self._signs(0.5)).astype(np.intp)
        near = np.clip(self._anchor + distance, 0, rows - 1)
        anywhere = (near == self._anchor) | (self._random.random(self._count) < 0.3)
        self._partner = np.where(anywhere, self._random.integers(rows, size=self._count), near)

    def _decades(self, low: float, high: float) -> Floats:
        return 10.0 ** self._random.uniform(low, high, self._count)

    def _signs(self, positive: float) -> Floats:
        return np.where(self._random.random(self._count) < positive, 1.0, -1.0)

    def _either(self, chance: float, first: Floats, second: Floats) -> Floats:
        return np.where(self._random.random(self._count) < chance, first, second)
