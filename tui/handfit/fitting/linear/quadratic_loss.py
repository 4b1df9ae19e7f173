"""The error of a linear model at any values, without another pass over the rows."""

from collections.abc import Collection, Iterator

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.qr import pseudo_inverse, triangle
from handfit.fitting.sample import Sample, chunk_slices, length
from handfit.fitting.scores import Scores, scores_from_roots
from handfit.model import Values
from handfit.progress import Progress, unwatched


class QuadraticLoss:
    """Reduces the basis and the best curve's residuals, over any rows, to a triangle [R z].

    Moving the coefficients by d then leaves an error of |R d - z|^2.
    """

    @np.errstate(all="ignore")
    def __init__(self, fit: GroupFit, sample: Sample, progress: Progress = unwatched) -> None:
        self._fit, self._n, self._baseline = fit, len(sample), fit.objective.baseline(sample)
        width = len(fit.free) + 1
        self._sums = np.zeros(width)
        weighted_sums, weighted_factors, weight = np.zeros(width), [], 0.0

        def blocks() -> Iterator[Floats]:
            nonlocal weighted_sums, weight
            for rows in chunk_slices(len(sample), progress):
                chunk = sample.take(rows)
                block = fit.design.columns_and_rest(chunk.variables, fit.values)
                block[-1] = chunk.y - (fit.coefficients @ block[:-1] + block[-1])
                self._sums += block.sum(axis=1)
                if chunk.sigma is not None:
                    weights = sample.weights(rows)
                    weighted_sums, weight = weighted_sums + block @ weights, weight + float(weights.sum())
                    weighted_factors.append(triangle([chunk.weigh(block)], width).T)
                yield block

        self._plain = triangle(blocks(), width)
        self._weighted = None if sample.sigma is None else triangle(weighted_factors, width)
        means = (self._sums / self._n if sample.sigma is None else weighted_sums / weight)[:-1]
        self.means: Values = dict(
            zip(fit.free, (means @ fit.design.basis.from_parameters).tolist(), strict=True)
        )
        """The (weighted) mean of what each free parameter multiplies."""
        self._solvers: dict[tuple[str, ...], Floats] = {}

    @np.errstate(all="ignore")
    def scores(self, values: Values) -> Scores:
        errors = self._errors(values)
        sse = length(self._plain @ errors)
        return scores_from_roots(
            self._n,
            sse=sse,
            loss=sse if self._weighted is None else length(self._weighted @ errors),
            baseline=self._baseline,
            overshoot=float(self._sums @ errors),
        )

    @np.errstate(all="ignore")
    def solve_auto(self, values: Values, auto: Collection[str]) -> dict[str, float]:
        """All values, with the `auto` ones at their least-squares values given the rest."""
        fit, reduced = self._fit, self._plain if self._weighted is None else self._weighted
        names = tuple(name for name in fit.free if name in auto)
        solved = {**fit.values, **values, **{name: fit.values[name] for name in names}}
        if not names or not np.isfinite(reduced).all():
            return solved
        if names not in self._solvers:
            effects = fit.design.basis.from_parameters[:, [fit.free.index(name) for name in names]]
            self._solvers[names] = pseudo_inverse(reduced[:, :-1] @ effects) @ reduced
        errors = self._errors(solved)
        if len(names) == len(fit.free) and _is_minimum(reduced):
            return solved
        for name, change in zip(names, (self._solvers[names] @ errors).tolist(), strict=True):
            solved[name] -= change
        return solved

    def _errors(self, values: Values) -> Floats:
        """The mix of the triangle's columns that gives predicted minus observed."""
        mix = np.empty(len(self._sums))
        mix[:-1], mix[-1] = self._fit.coefficients_at(values) - self._fit.coefficients, -1.0
        return mix


def _is_minimum(reduced: Floats) -> bool:
    """Whether these are the fit's own rows, where solving again could only add rounding."""
    return bool(np.abs(reduced[:-1, -1]).max() <= 1e-7 * abs(reduced[-1, -1]))
