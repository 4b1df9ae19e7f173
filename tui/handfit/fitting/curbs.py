"""What holds back a fit that runs away, as a sigmoid does whose plateau was not reached. Both descents use
it.

Such a fit gains less and less as some values grow. In the end its curve is the difference of huge numbers, as
`bottom + (top - bottom)*share` is, and rounding passes for a better fit. So growth pays a toll, and the most
that rounding could gain is counted against a point.
"""

from functools import lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.model.calculus import derivative
from handfit.model.tree import (
    ZERO,
    Binary,
    Call,
    Node,
    Parameter,
    add,
    children,
    multiply,
    rewrite,
    substitute,
    sum_of,
    walk,
)

EPSILON = float(np.finfo(float).eps)
JUDGED_ROWS = 32  # on which rounding is estimated
TOLL = 1e-6  # in variances
_SLIP = Parameter("`slip`")  # no user's name has backticks


@lru_cache(maxsize=256)
def slippage(tree: Node) -> Node:
    """What the tree would gain if each sum in it slipped by its first term. Times EPSILON, that is its error.

    Only a sum loses digits, by cancelling or by absorbing a small term. One such as x - x0 does not, since
    neither of its terms has been rounded.
    """

    def slip(chosen: Binary) -> Node:
        slipped = rewrite(tree, lambda node: add(node, _SLIP) if node == chosen else None)
        return Call("abs", multiply(substitute(derivative(slipped, _SLIP), {_SLIP.name: ZERO}), chosen.left))

    sums = (each for each in walk(tree) if isinstance(each, Binary) and each.operator in "+-")
    rounded = dict.fromkeys(each for each in sums if children(each.left) or children(each.right))
    return sum_of((1, slip(each)) for each in rounded)


def toll(felt: Floats, after: Floats) -> Floats:
    """What each point's step must gain, in variances.

    `felt` has the values before it, and 0 for one that hardly moves the curve, whose growth means nothing.
    """
    growth = (
        np.where(felt != 0, np.abs(after / felt) - 1, 0.0).reshape(len(felt), -1).max(axis=1, initial=0.0)
    )
    return np.asarray(TOLL * growth * (1 + growth))  # squared, so that other gains cannot pay for a leap
