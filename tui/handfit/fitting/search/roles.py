"""The roles that parameters play in a formula, and the patterns that reveal them."""

from dataclasses import dataclass, field

import numpy as np

from handfit.fitting.sample import Sample
from handfit.model.program import compute
from handfit.model.tree import (
    Binary,
    Call,
    Node,
    factors_of,
    multiply,
    parameters_of,
    product_of,
    terms_of,
    variables_of,
    walk,
    with_values,
)


@dataclass
class Roles:
    """What the parameters turned out to be."""

    positions: set[str] = field(default_factory=set)
    phases: dict[str, Node] = field(default_factory=dict)
    """With the radians that one unit turns."""
    waves: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    """For a frequency or a period: the angular frequency, and what it multiplies."""
    steep: set[str] = field(default_factory=set)
    """Those that balance an exponential or a power, and so must move by ratios to keep up with it."""
    prefactors: set[str] = field(default_factory=set)
    """The steep ones that multiply an exponential."""


def is_steep(node: Node) -> bool:
    """Whether it has an exponential or a power of the data, with a parameter in the exponent."""
    exponents = (
        inner.operand if isinstance(inner, Call) else inner.right
        for inner in walk(node)
        if (isinstance(inner, Call) and inner.function == "exp")
        or (isinstance(inner, Binary) and inner.operator == "^")
    )
    return bool(variables_of(node)) and any(map(parameters_of, exponents))


def distributed(node: Node) -> list[tuple[int, Node]]:
    """The terms of a sum, with known multipliers carried into brackets, as for 2*pi*(x/period + phase)."""
    terms = []
    for sign, term in terms_of(node):
        unknown = [(e, f) for e, f in factors_of(term) if parameters_of(f) or variables_of(f)]
        if len(unknown) == 1 and unknown[0][0] > 0 and len(inner := terms_of(unknown[0][1])) > 1:
            multiplier = product_of(pair for pair in factors_of(term) if pair not in unknown)
            terms += [(sign * inner_sign, multiply(multiplier, inner)) for inner_sign, inner in inner]
        else:
            terms.append((sign, term))
    return terms


def unshifted(carrier: Node, rows: Sample) -> Node:
    """What a frequency multiplies, without its parameters: x for (x - x0), and for x^p."""
    shifted = with_values(carrier, dict.fromkeys(parameters_of(carrier), 0.0))
    varies = np.ptp(compute(shifted, rows.variables, {})) > 0
    return shifted if varies else with_values(carrier, dict.fromkeys(parameters_of(carrier), 1.0))
