"""The global search: build the model piece by piece, then redraw each piece until none does better."""

import itertools
from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.search.minimising import FOLLOWING, SCOUTING, THOROUGH, Effort, Minimum
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values

_CANDIDATES = (200, 600, 1200)
"""By the number of parameters drawn at once."""
_CELLS_PER_SCREEN = 1_500_000
_BEAM = 2
_FRESH_ROUNDS = 4
_REDRAW_ROUNDS = 5
_FINALISTS = 4


def explore(space: SearchSpace, known: Sequence[Minimum]) -> list[Minimum]:
    """The lowest minima of the whole model, best first. Empty if it is undefined wherever it was tried."""
    found = list(known)
    if not space.pieces:
        return found or from_start(space, {})
    found += _assembled(space) if len(space.pieces) > 1 else []
    space.reach(0.4)
    found += _fresh(space)
    space.reach(0.55)
    found += _redrawn(space, found) if found and len(space.whole.names) > 1 else []
    space.reach(0.8)
    return _deepened(space, _distinct(space, found)[:_FINALISTS])


def from_start(space: SearchSpace, start: Values) -> list[Minimum]:
    """The minimum below some given values. Any that are missing are searched for."""
    given = {name: start[name] for name in space.whole.names if name in start}
    if len(given) < len(space.whole.names):
        return _deepened(space, _scout(space, space.pieces, given, 4))[:1] if given else []
    return list(filter(None, [space.descend(space.pieces, given, THOROUGH)]))


def merit(space: SearchSpace, minimum: Minimum) -> float:
    """The loss, with a handicap that an alias overcomes only by fitting clearly better."""
    if not space.is_alias(minimum.values):
        return minimum.loss
    return minimum.loss * (1 + 12 / len(space.rows)) + 1e6 * space.rounding


def _distinct(space: SearchSpace, minima: Sequence[Minimum], tolerance: float = 1e-5) -> list[Minimum]:
    kept: list[tuple[float, Minimum]] = []
    for minimum in minima:
        own = merit(space, minimum)
        if not any(space.same_loss(own, other, tolerance) for other, _ in kept):
            kept.append((own, minimum))
    return [minimum for _, minimum in sorted(kept, key=lambda pair: pair[0])]


def _deepened(space: SearchSpace, minima: Sequence[Minimum], effort: Effort = THOROUGH) -> list[Minimum]:
    """Scouts stop early, so those that could still win are followed to their minimum."""
    close = [minimum for minimum in minima if minimum.loss <= 5 * minima[0].loss + space.rounding]
    deeper = [space.descend(space.pieces, minimum.values, effort) or minimum for minimum in close]
    return _distinct(space, deeper, 1e-8)


def _scout(space: SearchSpace, pieces: Sequence[Piece], held: Values, tries: int) -> list[Minimum]:
    """Draw what is not held, and descend from the most promising candidates."""
    projection = space.projection(pieces)
    missing = sum(name not in held for name in projection.names)
    starts = [held]
    if missing:
        count = min(_CANDIDATES[min(missing, 3) - 1], _CELLS_PER_SCREEN // len(space.rows))
        candidates = space.draw(pieces, held, count)
        losses = projection.screen(space.rows, held, candidates, space.pulse)
        picks = _promising(candidates, losses)[:tries]
        if known := space.known_pieces(held):
            tangents = space.projection(known).tangents(space.rows, held)
            losses = projection.screen(space.rows, held, candidates, space.pulse, tangents)
            picks = list(dict.fromkeys(picks + _promising(candidates, losses)[:tries]))
        starts = [
            {**held, **{name: float(drawn[pick]) for name, drawn in candidates.items()}} for pick in picks
        ]
    minima = filter(None, (space.descend(pieces, start, SCOUTING) for start in starts))
    return sorted(minima, key=lambda minimum: merit(space, minimum))


def _promising(candidates: dict[str, Floats], losses: Floats) -> list[int]:
    """The best candidate of each niche, best first. The best overall would all lead to one minimum."""
    divisions = max(2, round(16 ** (1 / len(candidates))))
    niches = np.zeros(len(losses), dtype=np.int64)
    for values in candidates.values():
        ranks = np.argsort(np.argsort(values, kind="stable"))
        niches = (niches * divisions + ranks * divisions // len(ranks)) * 2 + (values > 0)
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    return order[np.sort(np.unique(niches[order], return_index=True)[1])].tolist()  # type: ignore[no-any-return]


def _assembled(space: SearchSpace) -> list[Minimum]:
    """Add the pieces one at a time, each to what the earlier ones left, keeping the best few ways."""
    beam: list[tuple[list[Piece], Values]] = [([], {})]
    minima: list[Minimum] = []
    for added in range(len(space.pieces)):
        grown: dict[Minimum, list[Piece]] = {}
        for pieces, values in beam:
            kinds = {piece.shape: piece for piece in reversed(space.pieces) if piece not in pieces}
            for piece in kinds.values():
                grown |= {minimum: [*pieces, piece] for minimum in _scout(space, [*pieces, piece], values, 2)}
        minima = _distinct(space, list(grown))
        beam = [(grown[minimum], minimum.values) for minimum in minima[:_BEAM]]
        space.reach(0.4 * (added + 1) / len(space.pieces))
    return minima


def _fresh(space: SearchSpace) -> list[Minimum]:
    """Draw everything at once, again and again until the best minimum has been reached several times."""
    if len(space.pieces) > 1:
        return _scout(space, space.pieces, {}, 4)
    found: list[Minimum] = []
    for _ in range(_FRESH_ROUNDS):
        found += _scout(space, space.pieces, {}, 3 + 2 * len(space.whole.names))
        lowest = min((minimum.loss for minimum in found), default=0.0)
        if sum(space.same_loss(minimum.loss, lowest) for minimum in found) >= min(3, len(space.whole.names)):
            break
    return found


def _redrawn(space: SearchSpace, found: Sequence[Minimum]) -> list[Minimum]:
    """Keep most of the best minimum's values and try the rest afresh, until no such move does better."""
    best = _deepened(space, _distinct(space, found)[:1], FOLLOWING)[0]
    minima, idle, moves = [best], 0, _moves(space)
    for dropped, swapped in moves * _REDRAW_ROUNDS:
        held = {name: best.values[swapped.get(name, name)] for name in best.values if name not in dropped}
        minima += (new := _scout(space, space.pieces, held, 2))
        idle += 1
        # Smaller gains than a hundredth of the noise's variance are the same minimum again.
        enough = merit(space, best) * (1 - 0.01 / len(space.rows)) - space.rounding
        if new and merit(space, new[0]) < enough:
            best, idle = _deepened(space, new[:1], FOLLOWING)[0], 0
            minima.append(best)
        if idle == len(moves):
            break
    return minima


def _moves(space: SearchSpace) -> list[tuple[set[str], dict[str, str]]]:
    """For each move, the parameters that are drawn again and those that trade values."""
    pieces, positions = space.pieces, space.roles.positions
    several = len(pieces) > 1
    dropped = [set(piece.names) for piece in pieces if several]
    dropped += [{name} for piece in pieces for name in piece.names if not several or len(piece.names) > 2]
    # In a large piece, neighbours move together: a position and a width, or a frequency and a phase.
    dropped += [
        set(pair) for piece in pieces if len(piece.names) > 3 for pair in itertools.pairwise(piece.names)
    ]
    moves: list[tuple[set[str], dict[str, str]]] = [(names, {}) for names in dropped]
    # Peaks of different shapes may have taken each other's places, and neither can leave alone.
    for first, second in itertools.combinations(pieces, 2):
        here, there = (sorted(positions.intersection(piece.names)) for piece in (first, second))
        if first.shape != second.shape and len(here) == len(there) == 1:
            moves.append(({*first.names, *second.names} - positions, {here[0]: there[0], there[0]: here[0]}))
    return moves
