"""One model fitted to many sets of rows at once: shuffles, resamples or new samples."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.errors import FitError
from handfit.fitting.descent import Descent, Points, batch_of
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives.censored import Censored
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample, as_cases
from handfit.fitting.solving import solve_group
from handfit.progress import Progress, stage

_TOLERANCE = 1e-9
_SINGULAR = 1e-8
_OUT_OF_REACH = 1e-6  # about the chance that noise fits as well, from which a shuffle gets a whole search


@dataclass(frozen=True, eq=False)
class Refits:
    """A line for each set of rows. Columns follow the design's coordinates."""

    coordinates: Floats
    parameters: Floats  # NaN where the rows do not determine them, as when all share one x
    stderrs: Floats  # as for least squares
    r2: Floats  # for shuffles, which share the real rows' mean

    def __len__(self) -> int:
        return len(self.r2)

    @classmethod
    def joined(cls, pieces: Sequence["Refits"], most: int) -> "Refits":
        return cls(*(np.concatenate([getattr(p, each.name) for p in pieces])[:most] for each in fields(cls)))


def needs_search(fit: GroupFit, *, shuffled: bool) -> bool:
    """Whether a descent from this fit would sell other rows short.

    The real rows had a search. If a shuffle got less, a wave or a peak found in noise would look real.
    """
    if fit.jumps or isinstance(fit.objective, Censored):
        return True  # no descent moves a jump, or the scale that censored rows are weighed by
    if not shuffled:
        return False
    if fit.linear:
        return fit.objective.learns_scale
    unexplained = 1 - max(fit.scores.r2 or 0.0, 0.0)
    is_within_reach = unexplained ** (fit.df / 2) > _OUT_OF_REACH
    return bool(fit.objective.learns_scale or fit.structure.searched_amplitudes or is_within_reach)


@np.errstate(all="ignore")
def refit_each(
    problem: GroupProblem, fit: GroupFit, samples: Sequence[Sample], *, search: bool, progress: Progress
) -> Refits:
    """Each descends from `fit`, and with `search` is also solved afresh."""
    sizes = np.array(list(map(len, samples)))
    if np.ptp(sizes):  # as draws of whole subjects may be; those of one length descend together
        alike = [np.flatnonzero(sizes == size).tolist() for size in np.unique(sizes)]
        pieces = [
            refit_each(problem, fit, [samples[case] for case in cases], search=search, progress=progress)
            for cases in alike
        ]
        joined, order = Refits.joined(pieces, len(samples)), np.argsort(np.concatenate(alike))
        return Refits(*(each[order] for each in vars(joined).values()))
    together, batch = fit.refitting(problem).on(as_cases(samples)), batch_of(fit.design)
    descent = Descent.of(together, fit.design, lambda _: progress(0.0), held=fit.jumps)
    start = descent.at(np.tile(fit.point, (len(samples), 1)), np.arange(len(samples)))
    points = descent.run(start, tolerance=_TOLERANCE, iterations=60)
    determined, identity = _determined(points), np.eye(len(fit.free))
    triangles = np.where(determined[:, None, None], points.factors[:, 0, :, :-1], identity)
    spreads = lengths(fit.design.to_parameters(identity) @ np.linalg.inv(triangles), axis=2)
    coordinates, left = (
        points.coordinates[:, 0],
        np.sqrt(points.losses) * descent.stack.units[0] / fit.scores.root_baseline,
    )
    for case, sample in enumerate(samples if search else ()):
        with suppress(FitError):  # then the descent's end is the best there is
            found = solve_group(
                problem.on(sample), stage(progress, case / len(samples), (case + 1) / len(samples))
            )
            own = np.divide(found.scores.root_loss or 0.0, found.scores.root_baseline)
            if fit.objective.learns_scale or fit.jumps or own < left[case]:
                coordinates[case], left[case], determined[case] = batch.point(found.values), own, True
    return Refits(
        coordinates=coordinates,
        parameters=np.where(determined[:, None], batch.parameters(coordinates), np.nan),
        stderrs=spreads * np.sqrt(points.losses / (len(samples[0]) - len(fit.free)))[:, None],
        r2=1 - left**2,
    )


def _determined(points: Points) -> Mask:
    triangles = points.factors[:, 0, :, :-1]
    apart = np.abs(np.diagonal(triangles, axis1=1, axis2=2)) > _SINGULAR * lengths(triangles, axis=1)
    return np.asarray(apart.all(axis=1) & np.isfinite(points.losses))
