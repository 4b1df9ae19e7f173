"""One nonlinear problem, prepared for searching: its rows, its pieces and its parameters' roles."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.design import Design
from handfit.fitting.sample import Sample, squared_length
from handfit.fitting.search.minimising import ON_MANY_ROWS, THOROUGH, Effort, Minimum, descend, finish
from handfit.fitting.search.pieces import Piece, linear_values, nearest_to_zero, split
from handfit.fitting.search.roles import Roles
from handfit.fitting.search.seeds import PERIODIC, Seeder
from handfit.fitting.search.spectrum import highest_frequency
from handfit.fitting.search.thinning import ALL_ROWS_UP_TO, search_rows
from handfit.fitting.search.variable_projection import VariableProjection
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import Call, Node, parameters_of, walk
from handfit.progress import Progress

SEED = 0
_SURVEY = 64
_SORTED_ROWS = 200_000


class SearchSpace:
    def __init__(self, design: Design, sample: Sample, progress: Progress) -> None:
        self.design, self._progress, self._done = design, progress, 0.0
        periodic = any(
            isinstance(node, Call) and node.function in PERIODIC for node in walk(design.model.tree)
        )
        smooth = not periodic and not design.model.text_variables
        self.rows = search_rows(sample, design.model.variables, smooth, self.pulse)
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
        if not self.pieces:
            return set()
        few = {name: values[:: _SURVEY // 8] for name, values in self._survey[0].items()}
        losses = self.whole.screen(self.rows, {}, few, self.pulse)
        mirrored = set()
        for name in few if np.isfinite(losses).any() else ():
            flipped = self.whole.screen(self.rows, {}, few | {name: -few[name]}, self.pulse)
            if np.allclose(flipped, losses, rtol=1e-7, atol=0.0):
                mirrored.add(name)
        return mirrored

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

    def descend(
        self, pieces: Collection[Piece], start: Values, effort: Effort, held: Collection[str] = ()
    ) -> Minimum | None:
        return descend(
            self.projection(pieces),
            self.rows,
            start,
            effort,
            self.pulse,
            logarithmic=self.roles.steep,
            held=held,
        )

    def polished(self, start: Values) -> Minimum | None:
        """The minimum over every row, to full precision."""
        effort, enough = (ON_MANY_ROWS, 1e-8 / len(self.sample)) if self.reduced else (THOROUGH, 1e-22)
        minimum = descend(self.whole, self.sample, start, effort, self.pulse)
        return minimum and finish(self.whole, self.sample, minimum, enough, self.pulse)

    def same_loss(self, first: float, second: float, tolerance: float = 1e-5) -> bool:
        return math.isclose(first, second, rel_tol=tolerance, abs_tol=self.rounding)

    def nonlinear_values(self, minimum: Minimum) -> dict[str, float]:
        """The minimum's nonlinear values, with the amplitudes and phases that go with them."""
        coefficients = minimum.local.coefficients[len(self.design.plain) :].tolist()
        return {
            **minimum.values,
            **linear_values(self.whole.pieces, coefficients, minimum.values, self.edges),
        }

    def all_values(self, minimum: Minimum) -> dict[str, float]:
        """The value of every parameter, the plain and the fixed ones too."""
        design = self.design
        plain = design.basis.to_parameters @ (
            minimum.local.coefficients[: len(design.plain)] - design.basis.origin
        )
        return {
            **design.fixed,
            **dict(zip(design.plain, plain.tolist(), strict=True)),
            **self.nonlinear_values(minimum),
        }
