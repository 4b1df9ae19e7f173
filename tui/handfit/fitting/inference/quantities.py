"""Functions of the parameters, with their gradients: a parameter itself, a derived quantity, a contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Stack
from handfit.fitting.group_fit import GroupFit
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.program import Program
from handfit.model.tree import Node, Parameter, parameters_of

_ANY_PARAMETER = Parameter("value")


@dataclass(frozen=True)
class Argument:
    """Where a function finds one of its parameters."""

    name: str
    block: int  # of the stack
    slot: int = 0  # that block's place in a point
    shift: float = 0.0  # whole turns that are added to a phase


@dataclass(frozen=True)
class ParameterFunction:
    tree: Node
    arguments: tuple[Argument, ...]  # in the order of the tree's parameters


class Quantities:
    """Evaluates each point of a descent by the function that is given for it."""

    def __init__(self, stack: Stack, functions: Sequence[ParameterFunction]) -> None:
        most = max(len(each.arguments) for each in functions)
        self._slots = np.zeros((len(functions), most), dtype=np.intp)
        self._rows, self._offsets = (
            np.zeros((len(functions), most, stack.size)),
            np.zeros((len(functions), most)),
        )
        trees: dict[Node, int] = {}
        self._tree_of = np.empty(len(functions), dtype=np.intp)
        for index, each in enumerate(functions):
            tree = _ANY_PARAMETER if isinstance(each.tree, Parameter) else each.tree
            self._tree_of[index] = trees.setdefault(tree, len(trees))
            for place, argument in enumerate(each.arguments):
                row, offset = stack.affine(argument.block)[argument.name]
                self._slots[index, place], self._rows[index, place] = argument.slot, row
                self._offsets[index, place] = offset + argument.shift
        self._programs = list(map(_with_slopes, trees))

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, which: Ints) -> tuple[Floats, Floats]:
        points, slots, rows = np.arange(len(which)), self._slots[which], self._rows[which]
        arguments = np.vecdot(coordinates[points[:, None], slots], rows) + self._offsets[which]
        values, slopes = np.empty(len(which)), np.zeros(arguments.shape)
        for index, (names, program) in enumerate(self._programs):
            here = self._tree_of[which] == index
            values[here], *own_slopes = program({}, dict(zip(names, arguments[here].T, strict=False)))
            for place, slope in enumerate(own_slopes):
                slopes[here, place] = slope
        gradients = np.zeros(coordinates.shape)
        for place in range(slots.shape[1]):
            gradients[points, slots[:, place]] += slopes[:, place, None] * rows[:, place]
        return values, gradients


@np.errstate(all="ignore")
def value_and_slopes(tree: Node, values: Values) -> tuple[float, dict[str, float]]:
    names, program = _with_slopes(tree)
    value, *slopes = map(float, program({}, values))
    return value, dict(zip(names, slopes, strict=True))


@np.errstate(all="ignore")
def sensitivity(fit: GroupFit, slopes: Values) -> Floats:
    """A function's row of the covariance's square root, by the delta method.

    Its length is the error over S.
    """
    by_coordinate = np.array([slopes.get(name, 0.0) for name in fit.design.coordinates])
    return np.asarray(by_coordinate @ fit.design.to_parameters(np.eye(len(by_coordinate))) @ fit.root)


@lru_cache(maxsize=256)
def _with_slopes(tree: Node) -> tuple[tuple[str, ...], Program]:
    names = parameters_of(tree)
    return names, Program([tree, *(derivative(tree, Parameter(name)) for name in names)])
