"""One nonlinear problem, prepared for searching: its rows, its pieces and its parameters' roles."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.design import Design
from handfit.fitting.sample import Sample, squared_length
from handfit.fitting.search.minimising import (
    ON_MANY_ROWS,
    STAYING,
    THOROUGH,
    Effort,
    Minimum,
    descend,
    minima_among,
)
from handfit.fitting.search.pieces import Piece, linear_values, nearest_to_zero, split
from handfit.fitting.search.roles import Roles
from handfit.fitting.search.seeds import PERIODIC, Seeder
from handfit.fitting.search.spectrum import highest_frequency
from handfit.fitting.search.thinning import ALL_ROWS_UP_TO, search_rows
from handfit.fitting.search.variable_projection import VariableProjection
from handfit.model import Values
from handfit.model.program import Numbers, compute
from handfit.model.tree import Call, Node, parameters_of, walk
from handfit.progress import Progress

SEED = 0
_LARGE = 300_000
"""Rows times the square of the searched parameters, beyond which an attempt at a sum takes seconds."""
_SURVEY, _PROBES = 64, 8
_PROBED_ROWS = 500
_FINISHING_STEPS = 25
_SORTED_ROWS = 200_000


class SearchSpace:
    def __init__(self, design: Design, sample: Sample, progress: Progress) -> None:
        self.design, self._progress, self._done = design, progress, 0.0
        periodic = any(
            isinstance(node, Call) and node.function in PERIODIC for node in walk(design.model.tree)
        )
        self.can_be_binned = len(design.model.variables) == 1 and not (
            periodic or design.model.text_variables
        )
        self.rows = search_rows(sample, design.model.variables, self.can_be_binned, self.pulse)
        self.reduced = len(sample) > ALL_ROWS_UP_TO
        self.sample = sample if self.reduced else self.rows
        self.edges = nearest_to_zero(self.rows)
        self._all_pieces = split(design, self.rows)
        self.pieces = [piece for piece in self._all_pieces if piece.names]
        self._projections: dict[tuple[Piece, ...], VariableProjection] = {}
        self._limits: dict[Node, float] = {}
        self.random = np.random.default_rng(SEED)
        self.whole = self.projection(self.pieces)
        self.rounding = 1e-28 * squared_length(self.rows.weigh(self.rows.y))
        """A loss that cannot be told from zero."""
        self.is_large = len(self.rows) * len(self.whole.names) ** 2 > _LARGE
        self.breadth = 1
        """How many times the usual number of candidates descend."""
        self.confirmed = True
        """False if a sum was searched several times, and its lowest minimum reached only once."""

    def reach(self, share: float) -> None:
        self._done = max(self._done, share)
        self.pulse(0.0)

    def pulse(self, share: float) -> None:
        """The progress of inner loops, whose length says nothing about the whole."""
        self._progress(self._done)

    def projection(self, pieces: Collection[Piece]) -> VariableProjection:
        """These pieces, with all that needs no search."""
        chosen = tuple(piece for piece in self._all_pieces if piece in pieces or not piece.names)
        if chosen not in self._projections:
            self._projections[chosen] = VariableProjection(self.design.basis.columns, chosen)
        return self._projections[chosen]

    def known_pieces(self, values: Values) -> list[Piece]:
        return [piece for piece in self.pieces if all(name in values for name in piece.names)]

    def draw(self, pieces: Sequence[Piece], held: Values, count: int) -> dict[str, Floats]:
        """Candidates for the pieces' parameters that are not held."""
        drawn = self._draw(pieces, held, count)[0]
        return {name: np.abs(values) if name in self.mirrored else values for name, values in drawn.items()}

    def _draw(self, pieces: Sequence[Piece], held: Values, count: int) -> tuple[dict[str, Floats], Roles]:
        residuals = self.projection(self.known_pieces(held)).residuals(self.rows, held)
        heights = (False, True) if any(not piece.terms for piece in pieces) else (False,)
        seeders = []
        for heights_first in heights:
            seeders.append(Seeder(self.rows, residuals, held, count // len(heights), self.random, self.limit))
            for piece in pieces:
                self.pulse(0.0)
                seeders[-1].draw(piece, heights_first)
        names = [name for name in seeders[0].values if name not in held]
        return {name: np.concatenate([s.values[name] for s in seeders]) for name in names}, seeders[0].roles

    @cached_property
    def _survey(self) -> tuple[dict[str, Floats], Roles]:
        return self._draw(self.pieces, {}, _SURVEY)

    @property
    def roles(self) -> Roles:
        return self._survey[1]

    @cached_property
    def mirrored(self) -> set[str]:
        """The parameters whose sign makes no difference, so that half of the candidates would be repeats."""
        drawn = {name: self._survey[0][name][:: _SURVEY // _PROBES] for name in self.whole.names}
        return {name for name, values in drawn.items() if self._asymmetry(name, values) <= 1e-7}

    @cached_property
    def _horizons(self) -> dict[str, float]:
        """A large size for each parameter that passes smoothly through infinity, as km and tau do.

        One whose curve has stopped changing out there, as a step has, would never come back.
        """
        along_x = {*self.roles.positions, *self.roles.waves}
        sizes = {name: self.typical(name)[1] for name in self.whole.names if name not in along_x}
        return {
            name: size for name, size in sizes.items() if 1e-12 < self._asymmetry(name, 1e5 * size) < 1e-3
        }

    def _asymmetry(self, name: str, values: Floats | float) -> float:
        """The most that the loss of some candidates changes, as a share, between these values and -values."""
        few = {each: np.tile(drawn[:: _SURVEY // _PROBES], 2) for each, drawn in self._survey[0].items()}
        few[name] = np.outer([1, -1], np.broadcast_to(values, _PROBES)).ravel()
        rows = self.rows.thinned(max(_PROBED_ROWS, 8 * len(self.design.free)))
        own, flipped = self.whole.screen(rows, {}, few, self.pulse).reshape(2, -1)
        changes = np.where(flipped == own, 0.0, np.abs(flipped / own - 1))
        return float(changes.max()) if np.isfinite(own).any() else math.inf

    def typical(self, name: str) -> tuple[float, float]:
        """A small and a large size for a parameter; for a position, both are the spread of the data."""
        drawn = self._survey[0][name]
        drawn = drawn[np.isfinite(drawn)]
        if not len(drawn):
            return 1.0, 1.0
        if name in self.roles.positions:
            spread = 2 * float(np.ptp(np.quantile(drawn, [0.25, 0.75])))
            return spread, spread
        small, large = np.quantile(np.abs(drawn), [0.2, 0.9]).tolist()
        return small, large

    def limit(self, carrier: Node) -> float:
        """The highest angular frequency that the rows support along this axis."""
        if carrier not in self._limits:
            self._limits[carrier] = highest_frequency(self._neighbours(carrier))
        return self._limits[carrier]

    def _neighbours(self, carrier: Node) -> Floats:
        """The carrier at every row of a stretch in the middle of the data that is short enough to sort."""
        positions = compute(carrier, self.rows.variables, {})
        if not self.reduced:
            return positions  # type: ignore[no-any-return]
        half = 0.5 * min(1.0, _SORTED_ROWS / len(self.sample))
        low, high = np.nanquantile(positions, [0.5 - half, 0.5 + half])
        chunks = (compute(carrier, chunk.variables, {}) for chunk in self.sample.chunks(self.pulse))
        stretch = np.concatenate([np.unique(chunk[(low <= chunk) & (chunk <= high)]) for chunk in chunks])
        return stretch if low < high else positions

    def is_alias(self, values: Values) -> bool:
        """Whether a wave is faster than the sampling supports."""
        return any(
            abs(compute(frequency, {}, values)) > self.limit(carrier) * (1 + 1e-6)
            for frequency, carrier in self.roles.waves.values()
            if set(parameters_of(frequency)) <= set(values)
        )

    def others(self, piece: Piece) -> list[Piece]:
        return [other for other in self.pieces if other is not piece]

    def residuals(self, values: Values) -> Floats:
        return self.whole.residuals(self.rows, values)

    def screen(self, held: Values, candidates: Numbers) -> Floats:
        return self.whole.screen(self.rows, held, candidates, self.pulse)

    @np.errstate(all="ignore")
    def descend_all(
        self,
        starts: Sequence[Values],
        effort: Effort,
        held: Collection[str] = (),
        *,
        pieces: Collection[Piece] | None = None,
        every_row: bool = False,
    ) -> list[Minimum]:
        """The minimum below each start at which the model, or the part with these pieces, is defined."""
        projection = self.whole if pieces is None else self.projection(pieces)
        names, rows = projection.names, self.sample if every_row else self.rows
        if not starts:
            return []
        points = np.array([[start[name] for name in names] for start in starts], dtype=float)
        linearise = partial(projection.linearise, rows, progress=self.pulse)
        if not effort.steps:
            return minima_among(linearise(points), names)
        moves = np.array([name not in held for name in names], dtype=bool)
        by_ratio = np.array([not every_row and name in self.roles.steep for name in names], dtype=bool)
        horizons = np.array([math.inf if every_row else self._horizons.get(name, math.inf) for name in names])
        return minima_among(descend(linearise, points, effort, moves, by_ratio, horizons), names)

    def descend(self, start: Values, effort: Effort, held: Collection[str] = ()) -> Minimum | None:
        return next(iter(self.descend_all([start], effort, held)), None)

    def at(
        self, values: Values, *, pieces: Collection[Piece] | None = None, every_row: bool = False
    ) -> Minimum | None:
        """With only the linear parameters solved. None where the model is undefined."""
        return next(iter(self.descend_all([values], STAYING, pieces=pieces, every_row=every_row)), None)

    def polished(self, start: Values) -> Minimum | None:
        """The minimum over every row, to full precision.

        The loss stops changing once the values have half their digits, so a descent, which watches it, cannot
        find the rest. Gauss-Newton steps, which follow the gradient, still can.
        """
        effort, enough = (ON_MANY_ROWS, 1e-8 / len(self.sample)) if self.reduced else (THOROUGH, 1e-22)
        if not (found := self.descend_all([start], effort, every_row=True)):
            return None
        best, (step, promise) = found[0], found[0].step()
        for _ in range(_FINISHING_STEPS):
            if promise <= enough * best.loss:
                break
            changes = zip(best.values.items(), step.tolist(), strict=True)
            moved = self.at({name: value + change for (name, value), change in changes}, every_row=True)
            if moved is None or moved.loss > best.loss * (1 + 1e-9):
                break
            step, next_promise = moved.step()
            if not next_promise < promise:
                break
            best, promise = moved, next_promise
        return best

    def same_loss(self, first: float, second: float, tolerance: float = 1e-5) -> bool:
        return math.isclose(first, second, rel_tol=tolerance, abs_tol=self.rounding)

    def nonlinear_values(self, minimum: Minimum) -> dict[str, float]:
        """The minimum's nonlinear values, with the amplitudes and phases that go with them."""
        coefficients = minimum.coefficients[len(self.design.plain) :].tolist()
        return {
            **minimum.values,
            **linear_values(self.whole.pieces, coefficients, minimum.values, self.edges),
        }

    def all_values(self, minimum: Minimum) -> dict[str, float]:
        """The value of every parameter, the plain and the fixed ones too."""
        design = self.design
        plain = design.basis.to_parameters @ (minimum.coefficients[: len(design.plain)] - design.basis.origin)
        return {
            **design.fixed,
            **dict(zip(design.plain, plain.tolist(), strict=True)),
            **self.nonlinear_values(minimum),
        }


def picked(held: Values, candidates: Mapping[str, Floats], places: Iterable[int]) -> list[Values]:
    """Some of the candidates, each as a start."""
    return [{**held, **{name: float(drawn[place]) for name, drawn in candidates.items()}} for place in places]
