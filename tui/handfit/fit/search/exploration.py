"""The global search: build the model piece by piece, then redraw each piece until none does better."""

import itertools
from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fit.search.descent import FOLLOWING, SCOUTING, THOROUGH, Effort, Valley
from handfit.fit.search.pieces import Piece
from handfit.fit.search.terrain import Terrain
from handfit.model import Values

_CANDIDATES = (200, 600, 1200)
"""By the number of parameters drawn at once."""
_CELLS_PER_SCREEN = 1_500_000
_BEAM = 2
_FRESH_ROUNDS = 4
_REDRAW_ROUNDS = 5
_FINALISTS = 4


def explore(terrain: Terrain, known: Sequence[Valley]) -> list[Valley]:
    """The deepest valleys of the whole model, best first. Empty if it is undefined wherever it was tried."""
    found = list(known)
    if not terrain.pieces:
        return found or from_start(terrain, {})
    found += _assembled(terrain) if len(terrain.pieces) > 1 else []
    terrain.reach(0.4)
    found += _fresh(terrain)
    terrain.reach(0.55)
    found += _redrawn(terrain, found) if found and len(terrain.whole.names) > 1 else []
    terrain.reach(0.8)
    return _deepened(terrain, _distinct(terrain, found)[:_FINALISTS])


def from_start(terrain: Terrain, start: Values) -> list[Valley]:
    """The valley of some given values. Any that are missing are searched for."""
    given = {name: start[name] for name in terrain.whole.names if name in start}
    if len(given) < len(terrain.whole.names):
        return _deepened(terrain, _scout(terrain, terrain.pieces, given, 4))[:1] if given else []
    return list(filter(None, [terrain.descend(terrain.pieces, given, THOROUGH)]))


def merit(terrain: Terrain, valley: Valley) -> float:
    """The loss, with a handicap that an alias overcomes only by fitting clearly better."""
    if not terrain.is_alias(valley.values):
        return valley.loss
    return valley.loss * (1 + 12 / len(terrain.rows)) + 1e6 * terrain.rounding


def _distinct(terrain: Terrain, valleys: Sequence[Valley], tolerance: float = 1e-5) -> list[Valley]:
    kept: list[tuple[float, Valley]] = []
    for valley in valleys:
        own = merit(terrain, valley)
        if not any(terrain.same_loss(own, other, tolerance) for other, _ in kept):
            kept.append((own, valley))
    return [valley for _, valley in sorted(kept, key=lambda pair: pair[0])]


def _deepened(terrain: Terrain, valleys: Sequence[Valley], effort: Effort = THOROUGH) -> list[Valley]:
    """Scouts stop early, so those that could still win are followed to the bottom."""
    close = [valley for valley in valleys if valley.loss <= 5 * valleys[0].loss + terrain.rounding]
    deeper = [terrain.descend(terrain.pieces, valley.values, effort) or valley for valley in close]
    return _distinct(terrain, deeper, 1e-8)


def _scout(terrain: Terrain, pieces: Sequence[Piece], held: Values, tries: int) -> list[Valley]:
    """Draw what is not held, and descend from the most promising candidates."""
    projection = terrain.projection(pieces)
    missing = sum(name not in held for name in projection.names)
    starts = [held]
    if missing:
        count = min(_CANDIDATES[min(missing, 3) - 1], _CELLS_PER_SCREEN // len(terrain.rows))
        candidates = terrain.draw(pieces, held, count)
        losses = projection.screen(terrain.rows, held, candidates, terrain.pulse)
        picks = _promising(candidates, losses)[:tries]
        if known := terrain.known_pieces(held):
            tangents = terrain.projection(known).tangents(terrain.rows, held)
            losses = projection.screen(terrain.rows, held, candidates, terrain.pulse, tangents)
            picks = list(dict.fromkeys(picks + _promising(candidates, losses)[:tries]))
        starts = [
            {**held, **{name: float(drawn[pick]) for name, drawn in candidates.items()}} for pick in picks
        ]
    valleys = filter(None, (terrain.descend(pieces, start, SCOUTING) for start in starts))
    return sorted(valleys, key=lambda valley: merit(terrain, valley))


def _promising(candidates: dict[str, Floats], losses: Floats) -> list[int]:
    """The best candidate of each niche, best first. The best overall would all lie in one valley."""
    divisions = max(2, round(16 ** (1 / len(candidates))))
    niches = np.zeros(len(losses), dtype=np.int64)
    for values in candidates.values():
        ranks = np.argsort(np.argsort(values, kind="stable"))
        niches = (niches * divisions + ranks * divisions // len(ranks)) * 2 + (values > 0)
    order = np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()]
    return order[np.sort(np.unique(niches[order], return_index=True)[1])].tolist()  # type: ignore[no-any-return]


def _assembled(terrain: Terrain) -> list[Valley]:
    """Add the pieces one at a time, each to what the earlier ones left, keeping the best few ways."""
    beam: list[tuple[list[Piece], Values]] = [([], {})]
    valleys: list[Valley] = []
    for added in range(len(terrain.pieces)):
        grown: dict[Valley, list[Piece]] = {}
        for pieces, values in beam:
            kinds = {piece.shape: piece for piece in reversed(terrain.pieces) if piece not in pieces}
            for piece in kinds.values():
                grown |= {valley: [*pieces, piece] for valley in _scout(terrain, [*pieces, piece], values, 2)}
        valleys = _distinct(terrain, list(grown))
        beam = [(grown[valley], valley.values) for valley in valleys[:_BEAM]]
        terrain.reach(0.4 * (added + 1) / len(terrain.pieces))
    return valleys


def _fresh(terrain: Terrain) -> list[Valley]:
    """Draw everything at once, again and again until the best valley has been reached several times."""
    if len(terrain.pieces) > 1:
        return _scout(terrain, terrain.pieces, {}, 4)
    found: list[Valley] = []
    for _ in range(_FRESH_ROUNDS):
        found += _scout(terrain, terrain.pieces, {}, 3 + 2 * len(terrain.whole.names))
        lowest = min((valley.loss for valley in found), default=0.0)
        if sum(terrain.same_loss(valley.loss, lowest) for valley in found) >= min(
            3, len(terrain.whole.names)
        ):
            break
    return found


def _redrawn(terrain: Terrain, found: Sequence[Valley]) -> list[Valley]:
    """Keep most of the best valley's values and try the rest afresh, until no such move does better."""
    best = _deepened(terrain, _distinct(terrain, found)[:1], FOLLOWING)[0]
    valleys, idle, moves = [best], 0, _moves(terrain)
    for dropped, swapped in moves * _REDRAW_ROUNDS:
        held = {name: best.values[swapped.get(name, name)] for name in best.values if name not in dropped}
        valleys += (new := _scout(terrain, terrain.pieces, held, 2))
        idle += 1
        # Smaller gains than a hundredth of the noise's variance are a slide along the same valley.
        enough = merit(terrain, best) * (1 - 0.01 / len(terrain.rows)) - terrain.rounding
        if new and merit(terrain, new[0]) < enough:
            best, idle = _deepened(terrain, new[:1], FOLLOWING)[0], 0
            valleys.append(best)
        if idle == len(moves):
            break
    return valleys


def _moves(terrain: Terrain) -> list[tuple[set[str], dict[str, str]]]:
    """For each move, the parameters that are drawn again and those that trade values."""
    pieces, positions = terrain.pieces, terrain.roles.positions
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
