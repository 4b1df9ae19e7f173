"""A finished fit: its values, its curve and how sure they are."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats
from handfit.fit.form import Form
from handfit.fit.polynomial import to_float
from handfit.fit.sample import Sample, chunk_slices
from handfit.fit.scores import Scores, finite, score_chunks
from handfit.fit.triangle import column_scales, lengths
from handfit.model import Model, Values, Variables
from handfit.model.program import row_count
from handfit.progress import Progress

_ROUNDING = 4 * float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Fit:
    """Holds nothing per row, so it is cheap to keep."""

    form: Form
    coefficients: Floats
    values: Values
    scores: Scores
    root: Floats
    """The covariance of the form's coordinates is `noise**2 * root @ root.T`."""
    noise: float | None
    """S, or 1 with absolute sigma. None without degrees of freedom."""
    absolute_sigma: bool
    exact: bool
    """Whether the residuals are only rounding, so that a t would compare noise with noise."""
    warnings: tuple[str, ...] = ()
    searched_amplitudes: frozenset[str] = frozenset()
    runaways: frozenset[str] = frozenset()

    @property
    def model(self) -> Model:
        return self.form.model

    @property
    def free(self) -> tuple[str, ...]:
        return self.form.free

    @property
    def df(self) -> int:
        return self.scores.n - len(self.free)

    @property
    def linear(self) -> bool:
        """In the free parameters."""
        return not self.form.shaping

    @cached_property
    def stderr(self) -> Mapping[str, float | None]:
        errors: dict[str, float | None] = dict.fromkeys(self.model.parameters)
        if self.noise is not None:
            spreads = lengths(self.form.to_parameters(self.root), axis=1).tolist()
            for name, spread in zip(self.form.coordinates, spreads, strict=True):
                errors[name] = None if name in self.runaways else finite(self.noise * spread)
        return errors

    def curve(self, variables: Variables, values: Values | None = None) -> Floats:
        """The best curve, or that of other values, which keep the fixed ones."""
        coefficients = self.coefficients if values is None else self.coefficients_at(values)
        curve = np.empty(row_count(variables))
        for rows in chunk_slices(len(curve)):
            chunk = {key: column[rows] for key, column in variables.items()}
            curve[rows] = self.form.curve(chunk, coefficients, values or self.values)
        return curve

    def is_near(self, values: Values) -> bool:
        """Whether these values are better read as a change from the best ones than from zero.

        The best values, rounded to floats, may not give back the best curve at all. Values that were
        nudged from them stand for the best curve plus the nudge; values typed afresh stand for themselves.
        """
        return self._reading(values)[1]

    def coefficients_at(self, values: Values) -> Floats:
        return self._reading(values)[0]

    @np.errstate(all="ignore")
    def _reading(self, values: Values) -> tuple[Floats, bool]:
        basis, plain = self.form.basis, np.array([values[name] for name in self.form.plain], dtype=float)
        change = plain - self._best_plain
        if self._reach @ np.abs(change) <= self._reach @ np.abs(plain):
            return self.coefficients + basis.from_parameters @ change, True
        return basis.origin + basis.from_parameters @ plain, False

    @cached_property
    def _best_plain(self) -> Floats:
        return np.array([self.values[name] for name in self.form.plain])

    @cached_property
    def _reach(self) -> Floats:
        """About how far one unit of each plain parameter moves the curve."""
        return lengths(self.form.basis.from_parameters)


@np.errstate(all="ignore")
def assemble(
    form: Form, sample: Sample, coefficients: Floats, shaping: Values, gradients: Floats, progress: Progress
) -> Fit:
    """`gradients` is the triangle of the weighted derivatives by the form's coordinates."""
    found = {name: to_float(value) for name, value in form.exact_plain(coefficients).items()}
    values = {name: float({**form.fixed, **found, **shaping}[name]) for name in form.model.parameters}
    curves = (form.curve(chunk.variables, coefficients, values) for chunk in sample.chunks(progress))
    scores = score_chunks(sample, curves)
    df = len(sample) - len(form.free)
    noise = (
        1.0
        if sample.absolute_sigma
        else math.sqrt(scores.loss / df)
        if df and scores.loss is not None
        else None
    )
    size = math.hypot(math.sqrt(sample.sst), math.sqrt(len(sample)) * sample.mean)
    exact = scores.sse is not None and math.sqrt(scores.sse) <= _ROUNDING * size
    scales = column_scales(gradients)
    _, strengths, directions = np.linalg.svd(gradients / scales)
    root = directions.T / np.maximum(strengths, 1e-30) / scales[:, None]
    return Fit(form, coefficients, values, scores, root, noise, sample.absolute_sigma, exact)
