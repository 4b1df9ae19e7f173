"""Tests of nested models where the rise of the loss is no F by itself: with limits, and with subjects."""

import math
from collections.abc import Mapping

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.distributions import f_test_p
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.inference.nested_tests import NestedTest, against_simpler, nested_test
from handfit.fitting.inference.quantities import sensitivity
from handfit.fitting.objectives.censored import Censored
from handfit.fitting.sample import SUBJECT, Curve, Sample
from handfit.model import Variables

_PLACES_OF_A_BEND, _PLACES_PER_ROW = 3.0, 0.5  # about as many as are independent, erring high


def needs_adjusting(fit: GroupFit, sample: Sample) -> bool:
    return SUBJECT in sample.given or isinstance(fit.objective, Censored)


def adjusted_against_simpler(fit: GroupFit, simpler: GroupFit, sample: Sample) -> NestedTest | None:
    if SUBJECT in sample.given:
        test = against_curve(
            fit, sample, simpler.curve, lambda rows: simpler.design.finite_gradients(rows, simpler.values)
        )
    elif isinstance(fit.objective, Censored):
        extra = len(fit.free) - len(simpler.free)
        test = _likelihood_ratio(Fit({"": simpler}), Fit({"": fit}), {"": sample}, extra)
    else:
        test = against_simpler(fit, simpler, sample)
    return test and test._replace(p=min(test.p * _places_tried(fit, simpler), 1.0))


def _places_tried(fit: GroupFit, simpler: GroupFit) -> float:
    """An added peak, wave or break was put where it gains most, which an F test does not allow for."""
    if len(fit.structure.searched_amplitudes) <= len(simpler.structure.searched_amplitudes):
        return 1.0
    breaks = breakpoints_of(fit.design.nonlinear_tree)
    is_bend = len(breaks) > len(breakpoints_of(simpler.design.nonlinear_tree))
    if is_bend and not any(each.jumps for each in breaks):
        return _PLACES_OF_A_BEND
    return max(fit.scores.n * _PLACES_PER_ROW, _PLACES_OF_A_BEND)


@np.errstate(all="ignore")
def against_curve(fit: GroupFit, sample: Sample, curve: Curve, gradients: Curve) -> NestedTest | None:
    """With subjects, against the best curve of a simpler model, which has these derivatives."""
    size = len(fit.free)
    tangents, change, rise = np.zeros((size, 1)), np.zeros(size), 0.0
    for rows in sample.chunks():
        basis, working = weighted_basis(fit, rows), fit.objective.working(rows, fit.curve)
        variables: Variables = working.variables
        tangents = tangents + basis @ working.weigh(gradients(variables)).T
        change += basis @ working.weigh(fit.curve(variables) - curve(variables))
        theirs, own = (fit.objective.residuals(rows, each).standardised for each in (curve, fit.curve))
        rise += float((theirs - own) @ (theirs + own))
    # The directions that the simpler model lacks, in coordinates where the loss is a sphere.
    lacking = np.linalg.svd(tangents / np.abs(tangents).max(axis=0))[0][:, tangents.shape[1] :].T
    errors = lacking @ np.linalg.pinv(fit.root / (units := np.abs(fit.root).max(axis=1, keepdims=True)))
    errors = errors @ (fit.error_root / units)
    return _by_subjects(fit, rise, lacking @ change, np.eye(len(lacking)), errors @ errors.T)


@np.errstate(all="ignore")
def adjusted_difference(
    together: Fit, apart: Fit, samples: Mapping[str, Sample], name: str, *, extra: int, rise: float
) -> NestedTest | None:
    """`rise` is that of the loss, at one scale. With subjects, `apart` has their errors."""
    if not any(SUBJECT in each.given for each in samples.values()):
        return _likelihood_ratio(together, apart, samples, extra)
    users = [each for each in apart.groups.values() if name in each.free]
    if any(each.stderr[name] is None for each in users):
        return None
    from_first = np.c_[-np.ones(len(users) - 1), np.eye(len(users) - 1)]

    def covariance(roots: list[Floats], common: int) -> Floats:
        rows = [
            sensitivity(each, {name: each.relative_scatter}, root)
            for each, root in zip(users, roots, strict=True)
        ]
        own, shared = zip(*(np.split(each, [len(each) - common]) for each in rows), strict=True)
        whole = np.diag([each @ each for each in own]) + np.array(shared) @ np.array(shared).T
        return np.asarray(from_first @ whole @ from_first.T)

    gaps = from_first @ np.array([each.values[name] for each in users])
    if period := users[0].structure.periods.get(name):
        gaps -= period * np.round(gaps / period)
    by_curvature = covariance([each.root for each in users], len(apart.shared))
    by_subjects = covariance([each.error_root for each in users], apart.common_errors)
    return _by_subjects(apart.first, rise, gaps, by_curvature, by_subjects)


def _by_subjects(
    fit: GroupFit, rise: float, gaps: Floats, by_curvature: Floats, errors: Floats
) -> NestedTest | None:
    """The rise, shrunk as the gaps' errors have grown. For a linear model this is Hotelling's T²."""
    extra, noise, df = len(gaps), fit.pooled_noise, fit.scale_of(()).df
    if not (noise and df and 0 < extra <= df and np.isfinite(errors).all()) or fit.exact:
        return None
    if np.linalg.matrix_rank(errors, hermitian=True) < extra:
        return None
    usual, robust = (float(gaps @ np.linalg.solve(each, gaps)) for each in (by_curvature, errors))
    left = df - extra + 1
    f = max(rise, 0.0) / noise**2 * (robust / usual if usual else 0.0) / extra * left / df
    return NestedTest(f, f_test_p(f, extra, left), extra, left) if math.isfinite(f) else None


def _likelihood_ratio(
    simpler: Fit, larger: Fit, samples: Mapping[str, Sample], extra: int
) -> NestedTest | None:
    """Each fit has its own scale. The ratio is put as the rise of an SSE, which for normal noise it is."""

    def surprise(fit: GroupFit, name: str) -> float:
        assert isinstance(fit.objective, Censored)
        return fit.objective.total_surprise(samples[name], fit.curve)

    ratio = sum(
        surprise(simpler.groups[name], name) - surprise(each, name) for name, each in larger.groups.items()
    )
    first, ratio = larger.first, max(ratio, 0.0)
    assert isinstance(first.objective, Censored)
    root, s = first.scatter.root * first.relative_scatter, first.objective.s
    if first.exact or not root:
        return None
    is_estimated = first.covariance is not None
    theirs = (
        root * math.exp(min(ratio * (s / root) ** 2 / 2, 300))
        if is_estimated
        else math.hypot(root, s * ratio**0.5)
    )
    return nested_test(theirs, root, extra=extra, scale=first.scale)
