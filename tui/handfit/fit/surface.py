"""The error of a linear model at any values, without another pass over the rows."""

from collections.abc import Collection, Iterator

import numpy as np

from handfit.arrays import Floats
from handfit.fit.result import Fit
from handfit.fit.sample import Sample, squared_length
from handfit.fit.scores import Scores, scores_from_sums
from handfit.fit.triangle import pseudo_inverse, triangle
from handfit.model import Values
from handfit.progress import Progress, unwatched


class Surface:
    """Reduces the basis and the best curve's residuals, over any rows, to a triangle [R z].

    Moving the coefficients by d then leaves an error of |R d - z|^2.
    """

    @np.errstate(all="ignore")
    def __init__(self, fit: Fit, sample: Sample, progress: Progress = unwatched) -> None:
        self._fit, self._n, self._sst = fit, len(sample), sample.sst
        width = len(fit.free) + 1
        self._sums = np.zeros(width)
        weighted_sums, weighted_parts, weight = np.zeros(width), [], 0.0

        def blocks() -> Iterator[Floats]:
            nonlocal weighted_sums, weight
            for chunk in sample.chunks(progress):
                block = fit.form.parts(chunk.variables, fit.values)
                block[-1] = chunk.y - (fit.coefficients @ block[:-1] + block[-1])
                self._sums += block.sum(axis=1)
                if chunk.sigma is not None:
                    weights = chunk.sigma**-2.0
                    weighted_sums, weight = weighted_sums + block @ weights, weight + float(weights.sum())
                    weighted_parts.append(triangle([chunk.weigh(block)], width).T)
                yield block

        self._plain = triangle(blocks(), width)
        self._weighted = None if sample.sigma is None else triangle(weighted_parts, width)
        means = (self._sums / self._n if sample.sigma is None else weighted_sums / weight)[:-1]
        self.means: Values = dict(
            zip(fit.free, (means @ fit.form.basis.from_parameters).tolist(), strict=True)
        )
        """The (weighted) mean of what each free parameter multiplies."""
        self._solvers: dict[tuple[str, ...], Floats] = {}

    @np.errstate(all="ignore")
    def scores(self, values: Values) -> Scores:
        errors = self._errors(values)
        chi2 = None if self._weighted is None else squared_length(self._weighted @ errors)
        sse, overshoot = squared_length(self._plain @ errors), float(self._sums @ errors)
        return scores_from_sums(self._n, sse, chi2, overshoot, self._sst)

    @np.errstate(all="ignore")
    def settle(self, values: Values, auto: Collection[str]) -> dict[str, float]:
        """All values, with the `auto` ones at their least-squares values given the rest."""
        fit, reduced = self._fit, self._plain if self._weighted is None else self._weighted
        names = tuple(name for name in fit.free if name in auto)
        settled = {**fit.values, **values, **{name: fit.values[name] for name in names}}
        if not names or not np.isfinite(reduced).all():
            return settled
        if names not in self._solvers:
            effects = fit.form.basis.from_parameters[:, [fit.free.index(name) for name in names]]
            self._solvers[names] = pseudo_inverse(reduced[:, :-1] @ effects) @ reduced
        errors = self._errors(settled)
        if len(names) == len(fit.free) and _is_minimum(reduced):
            return settled
        for name, change in zip(names, (self._solvers[names] @ errors).tolist(), strict=True):
            settled[name] -= change
        return settled

    def _errors(self, values: Values) -> Floats:
        """The mix of the triangle's columns that gives predicted minus observed."""
        mix = np.empty(len(self._sums))
        mix[:-1], mix[-1] = self._fit.coefficients_at(values) - self._fit.coefficients, -1.0
        return mix


def _is_minimum(reduced: Floats) -> bool:
    """Whether these are the fit's own rows, where solving again could only add rounding."""
    return bool(np.abs(reduced[:-1, -1]).max() <= 1e-7 * abs(reduced[-1, -1]))
