"""The global search: build the model piece by piece, then redraw each piece until none does better."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.search.minimising import (
    DEEPENING,
    FOLLOWING,
    SCOUTING,
    STAYING,
    THOROUGH,
    Effort,
    Minimum,
)
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.scanning import scanned
from handfit.fitting.search.shapes import plausible, splits
from handfit.fitting.search.space import SearchSpace, picked
from handfit.fitting.search.thinning import binned
from handfit.model import Values

_CANDIDATES = (200, 600, 1200)
"""By the number of parameters drawn at once."""
_CELLS_PER_SCREEN = 1_500_000
_FEW_ROWS = 150  # on which more scouts cost little, since they descend together
_BEAM = 2
_FRESH_ROUNDS = 4
_REDRAW_ROUNDS = 5
_FINALISTS = 4
_ATTEMPTS = 8
_LEAST_BINS, _BINS_PER_PARAMETER = 400, 20
_RIVAL = 1.25  # times the lowest loss on the bins
_WEAKEST = 3


def explore(space: SearchSpace, known: Sequence[Minimum]) -> list[Minimum]:
    """The lowest minima of the whole model, best first. Empty if it is undefined wherever it was tried."""
    found = list(known)
    if not space.pieces:
        return found or from_start(space, {})
    if len(space.pieces) > 1:
        rough = _from_bins(space) if space.is_large and space.can_be_binned else []
        is_enough = rough and _leaves_only_noise(space, rough[0])
        found += rough if is_enough else _attempts(space, [*known, *rough])
    else:
        found += _fresh(space)
        space.reach(0.55)
        found += _redrawn(space, found) if found and len(space.whole.names) > 1 else []
    space.reach(0.8)
    return _deepened(space, _distinct(space, found)[:_FINALISTS])


def _from_bins(space: SearchSpace) -> list[Minimum]:
    """Minima of a large sum that is searched on a few wide bins. A narrow piece may be lost in those."""
    count = max(_LEAST_BINS, _BINS_PER_PARAMETER * len(space.whole.names))
    if len(space.rows) < 2 * count:
        return []
    coarse = SearchSpace(
        space.design, binned(space.rows, count, space.pulse), lambda done: space.reach(done / 2)
    )
    coarse.is_large = True
    minima = _distinct(coarse, _attempts(coarse, []))[:_FINALISTS]
    close = [each.values for each in minima if each.loss <= _RIVAL * minima[0].loss]
    return _distinct(space, space.descend_all(close, FOLLOWING))


def _attempts(space: SearchSpace, known: Sequence[Minimum]) -> list[Minimum]:
    """Search a sum from scratch, again and again, until its lowest minimum has been reached twice."""
    is_large = space.is_large
    found: list[Minimum] = []
    reached: list[Minimum] = []
    space.confirmed = False
    for attempt in range(_ATTEMPTS // 2 if is_large else _ATTEMPTS):
        space.breadth = 3 if attempt and len(space.rows) <= _FEW_ROWS else 1
        minima = _assembled(space, first=attempt == 0) + _scout(space, space.pieces, {}, 1 if is_large else 4)
        if not (minima := [*known, *minima] if attempt == 0 else minima):
            continue
        minima += _redrawn(space, minima)
        found += minima
        reached.append(_distinct(space, minima)[0])
        best = _distinct(space, reached)[0]
        repeats = sum(not _is_better(space, best, other) for other in reached)
        is_noise = _leaves_only_noise(space, best)
        if repeats >= (1 if is_noise else 2) + (0 if is_large else 1):
            space.confirmed = True
            break
        space.confirmed = repeats > 1
        space.reach(0.8 - 0.2 / (attempt + 1))
    return found


def _is_better(space: SearchSpace, one: Minimum, other: Minimum) -> bool:
    """A gain below a hundredth of the noise's variance is only a slide along the same trough."""
    return merit(space, one) < merit(space, other) * (1 - 0.01 / len(space.rows)) - space.rounding


def _leaves_only_noise(space: SearchSpace, minimum: Minimum) -> bool:
    """Whether the sums of neighbouring residuals are no larger than chance makes them."""
    residuals = space.residuals(minimum.values)
    if minimum.loss <= 1e6 * space.rounding:
        return True
    for size in (2, 8, 32, 128):
        count = len(residuals) // size
        sums = residuals[: count * size].reshape(count, size).sum(axis=1)
        if count >= 4 and np.mean(sums**2) > size * np.mean(residuals**2) * (
            1 + 3 * np.sqrt(2 / count) * (1 - 1 / size)
        ):
            return False
    return True


def from_start(space: SearchSpace, start: Values) -> list[Minimum]:
    """The minimum below some given values. Any that are missing are searched for."""
    given = {name: start[name] for name in space.whole.names if name in start}
    if len(given) < len(space.whole.names):
        return _deepened(space, _scout(space, space.pieces, given, 4))[:1] if given else []
    return space.descend_all([given], THOROUGH)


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


def _deepened(space: SearchSpace, minima: Sequence[Minimum], effort: Effort = DEEPENING) -> list[Minimum]:
    """Scouts stop early, so those that could still win are followed to their minimum."""
    close = [minimum for minimum in minima if minimum.loss <= 5 * minima[0].loss + space.rounding]
    deeper = space.descend_all([minimum.values for minimum in close], effort)
    return _distinct(space, [scanned(space, minimum) for minimum in deeper], 1e-8)


def _scout(space: SearchSpace, pieces: Sequence[Piece], held: Values, tries: int) -> list[Minimum]:
    """Draw what is not held, and descend from the most promising candidates."""
    projection = space.projection(pieces)
    missing = sum(name not in held for name in projection.names)
    starts = [held]
    if missing:
        cells = len(space.rows) * max(missing // 3, 1)
        count = min(_CANDIDATES[min(missing, 3) - 1], max(_CELLS_PER_SCREEN // cells, 50))
        candidates = space.draw(pieces, held, count)
        for piece in pieces if len(space.pieces) > 1 and len(candidates) <= 4 else ():
            kept = (
                plausible(space, piece, {**held, **candidates})
                if set(piece.names) & set(candidates)
                else None
            )
            if kept is not None:
                candidates = {name: drawn[kept] for name, drawn in candidates.items()}
        losses = projection.screen(space.rows, held, candidates, space.pulse)
        tries *= space.breadth
        picks = promising(candidates, losses)[:tries]
        if known := space.known_pieces(held):
            tangents = space.projection(known).tangents(space.rows, held)
            losses = projection.screen(space.rows, held, candidates, space.pulse, tangents)
            picks = list(dict.fromkeys(picks + promising(candidates, losses)[:tries]))
        starts = picked(held, candidates, picks)
    minima = space.descend_all(starts, SCOUTING, pieces=pieces)
    return sorted(minima, key=lambda minimum: merit(space, minimum))


def promising(candidates: dict[str, Floats], losses: Floats) -> list[int]:
    """The best candidate of each niche, best first. The best overall would all lead to one minimum."""
    divisions = max(2, round(16 ** (1 / len(candidates))))
    niches = np.zeros(len(losses), dtype=np.int64)
    for values in candidates.values():
        ranks = np.argsort(np.argsort(values, kind="stable"))
        niches = (niches * divisions + ranks * divisions // len(ranks)) * 2 + (values > 0)
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    return order[np.sort(np.unique(niches[order], return_index=True)[1])].tolist()  # type: ignore[no-any-return]


def _with_piece(space: SearchSpace, placed: Sequence[Piece], piece: Piece, values: Values) -> list[Minimum]:
    """Add a piece where it helps most, or by parting a like one in two."""
    pieces = [*placed, piece]
    ways = space.descend_all([*splits(space, piece, placed, values)], STAYING, pieces=pieces)
    starts = [each.values for each in sorted(ways, key=lambda each: each.promised_loss)[:2]]
    parted = space.descend_all(starts, SCOUTING, pieces=pieces)
    return sorted([*_scout(space, pieces, values, 2), *parted], key=lambda minimum: merit(space, minimum))


def _assembled(space: SearchSpace, first: bool) -> list[Minimum]:
    """Add the pieces one at a time, each to what the earlier ones left.

    The first attempt keeps the best few ways. Later ones take the pieces in a random order.
    """
    beam: list[tuple[list[Piece], Values]] = [([], {})]
    minima: list[Minimum] = []
    order = [space.pieces[index] for index in space.random.permutation(len(space.pieces))]
    for added in range(len(space.pieces)):
        grown: dict[Minimum, list[Piece]] = {}
        for placed, values in beam:
            kinds = {piece.shape: piece for piece in reversed(space.pieces) if piece not in placed}
            for piece in kinds.values() if first else [order[added]]:
                grown |= {minimum: [*placed, piece] for minimum in _with_piece(space, placed, piece, values)}
        minima = _distinct(space, list(grown))
        if first:
            kept = minima[: 1 if space.is_large else _BEAM]
        else:
            kept = [minima[space.random.integers(min(3, len(minima)))]] if minima else []
        beam = [(grown[minimum], minimum.values) for minimum in kept]
        space.reach(0.4 * (added + 1) / len(space.pieces))
    return minima


def _fresh(space: SearchSpace) -> list[Minimum]:
    """Draw everything at once, again and again until the best minimum has been reached several times."""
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
    minima, idle = [best], 0
    moves: list[Callable[[Minimum], list[Minimum]]] = [
        partial(_redraw, space, *move) for move in _moves(space)
    ]
    if len(space.pieces) > 1:
        moves[:0] = [partial(_reassign, space, rank) for rank in range(min(_WEAKEST, len(space.pieces)))]
    for move in moves * _REDRAW_ROUNDS:
        minima += (new := move(best))
        idle += 1
        if new and _is_better(space, new[0], best):
            best, idle = _deepened(space, new[:1], FOLLOWING)[0], 0
            minima.append(best)
        if idle == len(moves) or (idle == _WEAKEST and space.is_large and _leaves_only_noise(space, best)):
            break
    return minima


def _redraw(space: SearchSpace, dropped: set[str], swapped: dict[str, str], best: Minimum) -> list[Minimum]:
    held = {name: best.values[swapped.get(name, name)] for name in best.values if name not in dropped}
    return _scout(space, space.pieces, held, 2)


def _reassign(space: SearchSpace, rank: int, best: Minimum) -> list[Minimum]:
    """Take out one of the pieces that are missed least, let the others close up, and add it again.

    That frees one of two pieces that share a peak, or that cancel each other.
    """

    def loss_without(piece: Piece) -> float:
        rest = space.at(best.values, pieces=space.others(piece))
        return rest.promised_loss if rest else math.inf

    piece = sorted(space.pieces, key=loss_without)[rank]
    closed = space.descend_all([best.values], SCOUTING, pieces=space.others(piece))
    return _with_piece(space, space.others(piece), piece, closed[0].values) if closed else []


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
