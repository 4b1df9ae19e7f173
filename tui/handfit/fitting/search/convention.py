"""One conventional form among the values that give the same curve.

Symmetries are not derived but tried: a change of sign, a swap or a shift of phase is kept if the residuals
stay the same once the linear parameters have been solved again.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from handfit.fitting.sample import squared_length
from handfit.fitting.search.minimising import Effort
from handfit.fitting.search.pieces import alike, swapped
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values, quote
from handfit.model.program import compute
from handfit.model.tree import parameters_of
from handfit.notes import Note, Severity

Allows = Callable[[Values], bool]

_CONVENTIONS = 4  # the entries of oddness that are conventions; the others only break ties
_ADJUSTING = Effort(1e-13, 25)
UPPER_AND_LOWER = (("top", "bottom"), ("max", "min"), ("high", "low"), ("upper", "lower"))


def conventional(space: SearchSpace, values: Values, allows: Allows) -> Values:
    """Within the bounds if it can be; then positive widths, frequencies and amplitudes, phases within a turn,
    and like pieces in rising order.
    """
    same_curve = _sameness(space, values)
    oddness = _oddness(space, values, allows)
    for _ in range(2 * len(values)):
        moves = _moves(space, values, with_swaps_of_pieces=bool(oddness[0]))
        if not any(oddness[:2]):  # then nothing can make up for one more negative value
            moves = (each for each in moves if _negatives(space, each) <= oddness[2])
        options = ((_oddness(space, other, allows), other) for other in filter(same_curve, moves))
        if not (better := next((option for option in options if option[0] < oddness), None)):
            break
        oddness, values = better
    ordered = in_rising_order(space, values)
    return ordered if same_curve(ordered) and _oddness(space, ordered, allows)[0] <= oddness[0] else values


def chosen_twin(space: SearchSpace, values: Values, allows: Allows) -> tuple[Values, list[Note]]:
    """The conventional form, where two parameters can trade values, and a note for each such pair.

    If no bound, order or convention chooses, the one that the formula names first is the larger. So every
    group of rows takes the same branch.
    """
    values, notes = conventional(space, values, allows), []
    same_curve = _sameness(space, values)
    for pair in dict.fromkeys(
        pair for piece in space.pieces for pair in itertools.combinations(piece.names, 2)
    ):
        first, second = sorted(pair, key=space.design.free.index)
        if (twin := _traded(space, values, first, second, same_curve)) is None:
            continue
        twin = _with_conventional_signs(space, twin, allows)
        own, other = (_oddness(space, each, allows)[:_CONVENTIONS] for each in (values, twin))
        if other < own or (other == own and twin[first] > values[first]):
            values = twin
        # Where the two all but meet, either form may lie just beyond their order.
        orders = space.design.model.orders
        if other == own and not any({first, second} <= set(parameters_of(each.margin)) for each in orders):
            notes.append(_twins(first, second))
    return values, notes


def _twins(first: str, second: str) -> Note:
    """This is about the formula, and casts no doubt on the fit."""
    a, b = quote(first), quote(second)
    return Note(
        "twins",
        Severity.WARNING,
        "{first} and {second} can trade values and give the same curve, so the data cannot tell which is "
        "which. Here {first} is the larger",
        {"first": first, "second": second},
        f"to choose, end the model with '; {a} > {b}' or '; {a} < {b}'",
    )


def _with_conventional_signs(space: SearchSpace, values: Values, allows: Allows) -> Values:
    same_curve = _sameness(space, values)
    flips = ({**values, name: -value} for name, value in values.items() if value < 0)
    return min([values, *filter(same_curve, flips)], key=lambda each: _oddness(space, each, allows))


def _traded(
    space: SearchSpace, values: Values, first: str, second: str, same_curve: Callable[[Values], bool]
) -> Values | None:
    """The same curve with these two values exchanged and the others adjusted, if there is one."""
    if (
        math.isclose(values[first], values[second], rel_tol=1e-6)
        or {first, second} & space.roles.phases.keys()
    ):
        return None
    traded = swapped(values, [first], [second])
    if same_curve(traded):
        return traded
    piece = next(piece for piece in space.pieces if {first, second} <= set(piece.names))
    if len(piece.names) == 2:
        return None
    held = [name for name in values if name in (first, second) or name not in piece.names]
    adjusted = space.descend(traded, _ADJUSTING, held)
    return adjusted.values if adjusted and same_curve(adjusted.values) else None


def _sameness(space: SearchSpace, values: Values) -> Callable[[Values], bool]:
    residuals = space.residuals(values)
    allowed = 1e-10 * squared_length(residuals) + 1e6 * space.rounding

    def same_curve(other: Values) -> bool:
        space.pulse(0.0)
        return squared_length(space.residuals(other) - residuals) <= allowed

    return same_curve


def _moves(space: SearchSpace, values: Values, with_swaps_of_pieces: bool) -> Iterator[Values]:
    for one, other in itertools.combinations(space.pieces, 2):
        if with_swaps_of_pieces and one.shape == other.shape:
            yield swapped(values, one.names, other.names)
    for piece in space.pieces:
        phases = [name for name in piece.names if name in space.roles.phases]
        flips = [(name,) for name in piece.names] + [
            pair for pair in itertools.combinations(piece.names, 2) if min(values[name] for name in pair) < 0
        ]
        for flip in [(), *flips]:
            flipped = {**values, **{name: -values[name] for name in flip}}
            if flip:
                yield flipped
            for name in phases:
                half_turn = math.pi / np.abs(compute(space.roles.phases[name], {}, flipped))
                if 0 < half_turn < math.inf:
                    for shift in (0.0, half_turn):
                        yield {**flipped, name: math.remainder(flipped[name] + shift, 2 * half_turn)}
        for first, second in itertools.combinations(piece.names, 2):
            yield swapped(values, [first], [second])


def _oddness(space: SearchSpace, values: Values, allows: Allows) -> tuple[float, ...]:
    """Smaller for the more conventional form; earlier entries matter more."""
    if (solved := space.at(values)) is None:
        return (math.inf,)
    everything = space.all_values(solved)
    by_name = {name.lower(): value for name, value in everything.items()}
    phases = space.roles.phases
    amplitudes = [term.amplitude for piece in space.pieces for term in piece.terms]
    return (
        not allows(everything),
        # A sigmoid can be turned over, and the names that the user gave its levels say which way is up.
        sum(by_name[up] < by_name[down] for up, down in UPPER_AND_LOWER if {up, down} <= by_name.keys()),
        _negatives(space, values),
        sum(everything[name] < 0 for name in amplitudes),
        sum(abs(values[name]) for name in phases),
        *(-value for name, value in values.items() if name not in phases),
    )


def _negatives(space: SearchSpace, values: Values) -> int:
    return sum(value < 0 for name, value in values.items() if name not in space.roles.phases)


def in_rising_order(space: SearchSpace, values: Values) -> Values:
    """Like pieces sorted, with their amplitudes and phases if `values` has those."""
    ordered = dict(values)
    for pieces in alike(space.pieces):
        names = [[name for name in piece.parameters if name in values] for piece in pieces]
        # Peaks go by their position, whichever parameter the formula mentions first.
        keys = sorted(
            ([values[name] for name in own if name in space.roles.positions], [values[name] for name in own])
            for own in names
        )
        for own, (_, sorted_values) in zip(names, keys, strict=True):
            ordered.update(zip(own, sorted_values, strict=True))
    return ordered
