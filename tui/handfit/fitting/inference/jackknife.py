"""Errors for rows that share a subject, from how the fit moves when each subject is left out in turn."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import FitError
from handfit.fitting.descent import batch_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import Covariance, GroupFit
from handfit.fitting.inference.cross_validation import along_constraints, without_each_fold
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.linear.qr import lengths, triangle
from handfit.fitting.objectives import Scale
from handfit.fitting.objectives.censored import Censored
from handfit.fitting.objectives.objective import pearson
from handfit.fitting.problem import Problem
from handfit.fitting.sample import SUBJECT, Sample, length
from handfit.model.tree import parameters_of
from handfit.notes import Note, Severity
from handfit.progress import Progress, stage, unwatched
from handfit.remedies import remedy

_FEW = 6  # subjects, below which intervals may cover less than they say
_MOST_TAKEN_UP = 4  # variances for each row
_NUDGE = 1e-3  # in the logarithm of the scale


@np.errstate(all="ignore")
def with_subjects(problem: Problem, fit: Fit, progress: Progress = unwatched) -> Fit:
    """The same estimates. A fit whose rows name no subjects stays as it is."""
    if not any(SUBJECT in each.sample.given for each in problem.groups.values()):
        return fit
    groups: dict[str, GroupFit] = {}
    for index, part in enumerate(fit.parts):
        groups |= _jackknifed(
            problem, part, stage(progress, index / len(fit.parts), (index + 1) / len(fit.parts))
        )
    return replace(fit, groups=groups)


def subject_folds(problem: Problem) -> dict[str, Ints]:
    """A fold for each subject, with the same number in every group."""
    labels = {name: each.sample.given[SUBJECT] for name, each in problem.groups.items()}
    subjects = np.unique(np.concatenate([*labels.values()]))
    return {name: np.searchsorted(subjects, each) for name, each in labels.items()}


def _jackknifed(problem: Problem, part: Fit, progress: Progress) -> Mapping[str, GroupFit]:
    if not part.free or not part.first.noise or part.first.exact:
        return part.groups
    samples = {name: problem.groups[name].sample for name in part.groups}
    folds = subject_folds(problem.only(part.groups))
    count = 1 + max(int(each.max()) for each in folds.values())
    are_groups_whole = bool(part.shared) and not any(map(np.ptp, folds.values()))
    try:
        points = (
            _without_whole_groups(part, samples, folds, count)
            if are_groups_whole
            else without_each_fold(problem, part, folds, progress, count)
        )
    except FitError:
        return {name: _without_errors(each, count) for name, each in part.groups.items()}

    rescalings = _rescalings(part, samples, folds, count)
    moves = []
    for own, found in zip(part.groups.values(), points, strict=True):
        found = found + rescalings[:, None] * _move_with_scale(own)
        moves.append((found - found.mean(axis=0)).T * math.sqrt((count - 1) / count) / (own.noise or 1.0))
    common = np.vstack(moves)
    if count > len(common):  # fewer columns give the same covariance
        common = triangle([common], len(common)).T
    roots = np.split(common, np.cumsum([len(each) for each in moves])[:-1])

    # A new reading is of a new subject. The residuals understate its scatter by what the curve took up.
    taken_up = sum(map(_variance_of_curve, part.groups.values(), samples.values(), roots))
    is_stated = part.first.scale.stated is not None
    wider = 1.0 if is_stated else math.sqrt(max((part.df + taken_up) / part.scores.n, 1.0))
    optimism = (taken_up - (len(part.shared) if are_groups_whole else part.free)) / len(roots)
    behind = _subjects_behind(part, folds)
    of_all = {name for name, subjects in behind.items() if len(subjects) == count}
    groups = {}
    for (name, own), root in zip(part.groups.items(), roots, strict=True):
        # What is a group's own rests on that group's subjects alone.
        has_own = not are_groups_whole and not set(own.free) <= of_all
        own_count, noise = len(np.unique(folds[name])) if has_own else count, (own.noise or 0.0) * wider
        covariance = Covariance(
            np.c_[own.root[:, : -len(part.shared)] if are_groups_whole else _held(own), root] / wider,
            root.shape[1],
            Scale(noise, max(own_count - 1, 1)),
            joint_scale=Scale(noise, count - 1),
            subjects=behind,
            optimism=optimism,
        )
        notes = [_too_few(own_count)] if own_count < _FEW else []
        groups[name] = replace(own, covariance=covariance).with_notes(*notes)
    return groups


def _subjects_behind(part: Fit, folds: Mapping[str, Ints]) -> dict[str, frozenset[int]]:
    """Of each shared parameter. A system's responses also share those that are one experiment's own."""
    found = dict.fromkeys(part.shared, frozenset[int]())
    for group, each in part.groups.items():
        for name in found.keys() & parameters_of(each.model.tree):
            found[name] |= frozenset(np.unique(folds[group]).tolist())
    return found


def _without_whole_groups(
    part: Fit, samples: Mapping[str, Sample], folds: Mapping[str, Ints], count: int
) -> list[Floats]:
    """Where each group is of one subject, only what they share can be judged so. One linear step moves it.

    A group's own parameters are that subject's, and keep the errors that its rows give them.
    """
    shared = len(part.shared)
    remaining, pulls = np.tile(np.eye(shared), (count, 1, 1)), np.zeros((count, shared))
    for name, own in part.groups.items():
        for rows in samples[name].chunks():
            basis = weighted_basis(own, rows)[-shared:]
            remaining[folds[name][0]] -= basis @ basis.T
            pulls[folds[name][0]] += basis @ pearson(own.objective, rows, own.curve) / own.relative_scatter
    if not np.linalg.eigvalsh(remaining).min() > 1e-6:
        raise FitError("one subject determines what is shared")
    steps = np.linalg.solve(remaining, pulls[..., None])[..., 0]
    return [
        own.point - steps @ own.root[:, -shared:].T * own.relative_scatter for own in part.groups.values()
    ]


def _held(fit: GroupFit) -> Floats:
    """No refit may leave a bound that the fit ends on, so across it the usual errors stay."""
    every = np.eye(fit.root.shape[1])
    return fit.root @ (every - along_constraints(fit, every)) if fit.active else fit.root[:, :0]


def _variance_of_curve(fit: GroupFit, sample: Sample, root: Floats) -> float:
    """Summed over the rows, in variances of one row.

    It is by the curve's slopes, which mean nothing for a value that runs away with or without a subject.
    """
    other = replace(fit, root=root)
    size = math.hypot(*(length(lengths(weighted_basis(other, rows))) for rows in sample.chunks()))
    is_sound = fit.linear or (not fit.weak and size < math.sqrt(_MOST_TAKEN_UP * len(sample)))
    return size**2 if is_sound else len(fit.free)


def _move_with_scale(fit: GroupFit) -> Floats:
    """Of a fit to censored rows, for a unit of the scale's logarithm. The refits keep the scale."""
    if not (isinstance(fit.objective, Censored) and fit.covariance and fit.covariance.scale_error):
        return np.zeros(len(fit.free))
    return fit.covariance.root[:, -1] * fit.objective.s / fit.covariance.scale_error


def _rescalings(part: Fit, samples: Mapping[str, Sample], folds: Mapping[str, Ints], count: int) -> Floats:
    """By one Newton step, how the logarithm of that scale would change without each subject."""
    slopes = np.zeros(count)
    for name, own in part.groups.items():
        if not (isinstance(own.objective, Censored) and own.covariance and own.covariance.scale_error):
            break
        for step in (_NUDGE, -_NUDGE):
            curve = batch_of(own.design).curves((own.point + step * _move_with_scale(own))[None])
            objective = own.objective.at_scale(own.objective.s * math.exp(step))
            surprise = objective.surprise(samples[name], curve(samples[name].variables)[0])
            slopes += np.bincount(folds[name], surprise, count) / (4 * step) * own.covariance.scale_error**2
    return slopes * count / max(count - 1, 1)


def _too_few(count: int) -> Note:
    finding = "the errors rest on only {count:#subject}, so they are rough"
    return Note("few subjects", Severity.WARNING, finding, {"count": count})


def _without_errors(fit: GroupFit, count: int) -> GroupFit:
    note = Note(
        "few subjects",
        Severity.WARNING,
        "there are no errors, since without one of the {count:#subject} the rest cannot be fitted"
        if count > 1
        else "there are no errors, since all the rows are of {count:#subject}",
        {"count": count},
        f"give each group and each term several subjects, or leave out {remedy('subject')}",
    )
    unknown = Covariance(fit.root, fit.root.shape[1], Scale(None, 0))
    return replace(fit, covariance=unknown).with_notes(note)
