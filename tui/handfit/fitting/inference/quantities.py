"""Functions of the parameters, with their gradients: a parameter, a derived quantity, a curve's height."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent import Stack
from handfit.fitting.group_fit import GroupFit
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.program import Program
from handfit.model.tree import Node, Parameter, parameters_of

_ANY_PARAMETER = Parameter("value")


class Argument(NamedTuple):
    """Where a function finds one of its parameters."""

    name: str
    block: int  # of the stack
    slot: int = 0  # that block's place in a point
    shift: float = 0.0  # whole turns that are added to a phase


class ParameterFunction(NamedTuple):
    tree: Node
    arguments: tuple[Argument, ...]  # in the order of the tree's parameters


class CurveHeight(NamedTuple):
    """One group's curve at one value of each predictor."""

    at: Values
    block: int
    slot: int = 0


Function = ParameterFunction | CurveHeight


class Quantities:
    """Evaluates each point of a descent by the function that is given for it."""

    def __init__(self, stack: Stack, functions: Sequence[Function]) -> None:
        self._stack = stack
        most = max(len(each.arguments) if isinstance(each, ParameterFunction) else 1 for each in functions)
        self._slots = np.zeros((len(functions), most), dtype=np.intp)
        self._rows, self._offsets = (
            np.zeros((len(functions), most, stack.size)),
            np.zeros((len(functions), most)),
        )
        self._variables: dict[str, Floats] = {}
        kinds: dict[Node | int, int] = {}  # functions of one tree, or of one block's curve, go together
        self._kind_of = np.empty(len(functions), dtype=np.intp)
        for index, each in enumerate(functions):
            if isinstance(each, CurveHeight):
                self._kind_of[index], self._slots[index] = kinds.setdefault(each.block, len(kinds)), each.slot
                for key, value in each.at.items():
                    self._variables.setdefault(key, np.zeros(len(functions)))[index] = value
                continue
            tree = _ANY_PARAMETER if isinstance(each.tree, Parameter) else each.tree
            self._kind_of[index] = kinds.setdefault(tree, len(kinds))
            for place, argument in enumerate(each.arguments):
                row, offset = stack.affine(argument.block)[argument.name]
                self._slots[index, place], self._rows[index, place] = argument.slot, row
                self._offsets[index, place] = offset + argument.shift
        self._kinds = list(kinds)
        self.is_affine: Mask = self._kind_of == kinds.get(_ANY_PARAMETER, -1)

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, which: Ints) -> tuple[Floats, Floats]:
        values, gradients = np.empty(len(which)), np.zeros(coordinates.shape)
        for index, kind in enumerate(self._kinds):
            points = np.flatnonzero(self._kind_of[which] == index)
            slots = self._slots[which[points]]
            own = coordinates[points[:, None], slots]  # by point and argument, its block's coordinates
            values[points], slopes = (
                self._heights(kind, own[:, 0], which[points])
                if isinstance(kind, int)
                else self._of_tree(kind, own, which[points])
            )
            for place, slope in enumerate(slopes):
                gradients[points, slots[:, place]] += slope
        return values, gradients

    def _of_tree(self, tree: Node, coordinates: Floats, which: Ints) -> tuple[Floats, list[Floats]]:
        (names, program), rows = _with_slopes(tree), self._rows[which]
        arguments = np.vecdot(coordinates, rows) + self._offsets[which]
        values, *slopes = program({}, dict(zip(names, arguments.T, strict=False)))
        return values, [np.reshape(slope, (-1, 1)) * rows[:, place] for place, slope in enumerate(slopes)]

    def _heights(self, block: int, coordinates: Floats, which: Ints) -> tuple[Floats, list[Floats]]:
        rotation, variables = (
            self._stack.rotation(block),
            {key: each[which, None] for key, each in self._variables.items()},
        )
        found = self._stack.batch(block).linearised(variables, coordinates @ rotation.T)[..., 0]
        return found[:, -1], [found[:, :-1] @ rotation]


@np.errstate(all="ignore")
def value_and_slopes(tree: Node, values: Values) -> tuple[float, dict[str, float]]:
    names, program = _with_slopes(tree)
    value, *slopes = map(float, program({}, values))
    return value, dict(zip(names, slopes, strict=True))


@np.errstate(all="ignore")
def sensitivity(fit: GroupFit, slopes: Values, root: Floats | None = None) -> Floats:
    """A function's row of the covariance's square root, or of another `root`, by the delta method.

    Its length is the error over S.
    """
    by_coordinate = np.array([slopes.get(name, 0.0) for name in fit.design.coordinates])
    gradient = by_coordinate @ fit.design.to_parameters(np.eye(len(by_coordinate)))
    return np.asarray(gradient @ (fit.error_root if root is None else root))


@lru_cache(maxsize=256)
def _with_slopes(tree: Node) -> tuple[tuple[str, ...], Program]:
    names = parameters_of(tree)
    return names, Program([tree, *(derivative(tree, Parameter(name)) for name in names)])
