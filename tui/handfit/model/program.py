"""Trees as a flat list of numpy calls, with shared parts computed once."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import add, itemgetter, mul, sub, truediv
from typing import Any

import numpy as np

from handfit.arrays import Floats
from handfit.model.functions import FUNCTIONS, OPERATIONS, Elementwise
from handfit.model.tree import (
    TWO,
    Apply,
    Binary,
    Call,
    Computed,
    Indicator,
    Negate,
    Node,
    Number,
    Parameter,
    Routine,
    Values,
    Variable,
    Variables,
    Word,
)

Numbers = Mapping[str, Any]
"""Parameter values: floats, or arrays that broadcast against the variables to try many at once."""


def _indicate(codes: Floats, index: float) -> Floats:
    return np.where(np.isnan(codes), np.nan, codes == index)


def _multiply_in_the_limit(left: Floats, right: Floats) -> Floats:
    return np.where((left == 0) | (right == 0), 0.0, np.multiply(left, right))


def _divide_in_the_limit(left: Floats, right: Floats) -> Floats:
    return np.where((left == 0) | np.isinf(right), 0.0, np.divide(left, right))


_OPERATORS: dict[str, Elementwise] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_LIMITS: dict[Elementwise, Elementwise] = {
    np.multiply: _multiply_in_the_limit,
    np.divide: _divide_in_the_limit,
}


def _of_slots(function: Elementwise, slots: Sequence[float], places: Sequence[int], *_: float) -> Any:
    return function(*[slots[place] for place in places])


def _into_last(function: Elementwise, *arrays: Floats) -> None:
    arrays[-1][...] = function(*arrays[:-1])


_ON_FLOATS: dict[Elementwise, Elementwise] = {
    np.add: add,
    np.subtract: sub,
    np.multiply: mul,
    np.divide: truediv,
}


class _Invocation:
    """One call of a routine, which serves all of its outputs and derivatives that a program needs."""

    def __init__(self, routine: Routine) -> None:
        self._routine, self._by = routine, list[int]()

    def __call__(self, *operands: Floats) -> Floats:
        return self._routine(operands, self._by)

    def place_of(self, node: Computed) -> tuple[int, int]:
        if node.by is not None and node.by not in self._by:
            self._by.append(node.by)
        return node.output, 0 if node.by is None else 1 + self._by.index(node.by)


class Program:
    """Computes several trees together. It never warns or raises: what is undefined is NaN or infinite."""

    def __init__(self, trees: Sequence[Node]) -> None:
        self._slots: list[Any] = []
        self._known: dict[object, int] = {}
        self._variables: list[tuple[int, str]] = []
        self._parameters: list[tuple[int, str]] = []
        self._calls: list[tuple[int, Elementwise, tuple[int, ...]]] = []
        self._invocations: dict[object, _Invocation] = {}
        self._outputs = [self._place(tree) for tree in trees]
        # Letting go of each array after its last use keeps a long formula from holding one per operation.
        last_use = {source: target for target, _, sources in self._calls for source in sources}
        self._steps = []
        for target, function, sources in self._calls:
            spent = [slot for slot in sources if last_use[slot] == target and slot not in self._outputs]
            self._steps.append((target, function, sources, spent))

    def __call__(self, variables: Variables, values: Numbers, limits: bool = False) -> list[Any]:
        """One result per tree; a scalar for a tree without variables.

        With `limits`, zero times infinity is zero. That is the right value of a derivative where the
        curve has gone flat, as `x^b` has at x = 0 or a logistic where its exponential overflows.
        """
        slots = self._slots.copy()
        for slot, key in self._variables:
            slots[slot] = variables[key]
        for slot, name in self._parameters:
            slots[slot] = values[name] * 1.0  # numpy refuses negative powers of integers
        with np.errstate(all="ignore"):
            for target, function, sources, spent in self._steps:
                if limits:
                    function = _LIMITS.get(function, function)
                if len(sources) == 1:
                    slots[target] = function(slots[sources[0]])
                elif len(sources) == 2:
                    slots[target] = function(slots[sources[0]], slots[sources[1]])
                else:
                    slots[target] = function(*[slots[source] for source in sources])
                for slot in spent:
                    slots[slot] = None
        return [slots[slot] for slot in self._outputs]

    def in_place(
        self, variables: Variables, values: Numbers, results: Sequence[Floats]
    ) -> Callable[[], None]:
        """What fills `results` anew, once the arrays of `variables` have been overwritten.

        An integrator calls it thousands of times, so it allocates nothing, and leaves out what cannot change.
        """
        slots = [each if each is None else np.asarray(each) for each in self._slots]
        for slot, key in self._variables:
            slots[slot] = variables[key]
        for slot, name in self._parameters:
            slots[slot] = values[name]
        changing = {slot for slot, _ in self._variables}
        steps: list[tuple[Elementwise, tuple[Any, ...]]] = []
        homes = dict(zip(self._outputs, results, strict=True))
        for target, function, sources in self._calls:
            operands = [slots[source] for source in sources]
            if changing.isdisjoint(sources):
                slots[target] = function(*operands)
                continue
            changing.add(target)
            slots[target] = homes[target] if target in homes else np.empty(results[0].shape)
            takes_out = isinstance(function, np.ufunc) and function not in (np.minimum, np.maximum)
            writes = function if takes_out else partial(_into_last, function)
            steps.append((writes, (*operands, slots[target])))
        for slot, result in zip(self._outputs, results, strict=True):
            if slot not in changing:
                result[...] = slots[slot]
            elif slots[slot] is not result:
                steps.append((np.positive, (slots[slot], result)))

        def run() -> None:
            for function, arguments in steps:
                function(*arguments)

        return run

    def on_floats(self, keys: Sequence[str], values: Values) -> Callable[[list[float]], list[float]]:
        """The results for one value of each of these variables, in a fifth of the time that arrays take.

        Unlike a call of the program, it may raise ZeroDivisionError.
        """
        count, steps = len(keys), list[tuple[int, Elementwise, int, int]]()
        slots: list[Any] = [
            *[0.0] * count,
            *(each if each is None else float(each) for each in self._slots),
            -1.0,
        ]
        places = {slot: count + slot for slot in range(len(self._slots))}
        places |= {slot: keys.index(key) for slot, key in self._variables}
        for slot, name in self._parameters:
            slots[places[slot]] = float(values[name])
        for target, function, sources in self._calls:
            operands = [places[source] for source in sources]
            if function in (np.negative, np.square):
                function, operands = mul, [operands[0], -1 if function is np.negative else operands[0]]
            elif len(operands) != 2:
                function, operands = partial(_of_slots, function, slots, operands), [-1, -1]
            steps.append((places[target], _ON_FLOATS.get(function, function), operands[0], operands[1]))
        outputs = [places[slot] for slot in self._outputs]

        def run(variables: list[float]) -> list[float]:
            slots[:count] = variables
            for target, function, left, right in steps:
                slots[target] = function(slots[left], slots[right])
            return [slots[slot] for slot in outputs]

        return run

    def _place(self, node: Node) -> int:
        match node:
            case Binary("^", base, exponent) if exponent == TWO:
                return self._call(np.square, base)
            case Binary(operator, left, right):
                return self._call(_OPERATORS[operator], left, right)
            case Negate(operand):
                return self._call(np.negative, operand)
            case Call(function, operand):
                return self._call(FUNCTIONS[function].compute, operand)
            case Apply(function, operands):
                return self._call(OPERATIONS[function].compute, *operands)
            case Computed(routine, operands):
                invocation = self._invocations.setdefault((routine, operands), _Invocation(routine))
                return self._step(itemgetter(invocation.place_of(node)), self._call(invocation, *operands))
            case Indicator(key, index):
                return self._call(_indicate, Variable(key), Number(index))
        if node not in self._known:
            self._known[node] = len(self._slots)
            self._slots.append(np.float64(node.value) if isinstance(node, Number) else None)
            if isinstance(node, Variable):
                self._variables.append((self._known[node], node.slot if isinstance(node, Word) else node.key))
            elif isinstance(node, Parameter):
                self._parameters.append((self._known[node], node.name))
        return self._known[node]

    def _call(self, function: Elementwise, *operands: Node) -> int:
        return self._step(function, *map(self._place, operands))

    def _step(self, function: Elementwise, *sources: int) -> int:
        if (function, sources) not in self._known:
            self._known[function, sources] = len(self._slots)
            self._calls.append((len(self._slots), function, sources))
            self._slots.append(None)
        return self._known[function, sources]


def compute(tree: Node, variables: Variables, values: Numbers) -> Any:
    """For a tree that is needed only once."""
    return Program([tree])(variables, values)[0]


def row_count(variables: Variables) -> int:
    """Without variables there is one row, which broadcasts."""
    return len(next(iter(variables.values()), [0]))


def per_row(result: Any, variables: Variables) -> Floats:
    """A result as an array of the rows' length."""
    return result if np.ndim(result) else np.full(row_count(variables), result, dtype=float)
