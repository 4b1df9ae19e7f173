"""Whether the groups differ: in a parameter, or in their scatter."""

from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting.fit import Fit
from handfit.fitting.inference.adjusted_tests import adjusted_difference, needs_adjusting
from handfit.fitting.inference.distributions import f_test_p
from handfit.fitting.inference.jackknife import with_subjects
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.inference.nested_tests import NestedTest, nested_test
from handfit.fitting.objectives import Scale
from handfit.fitting.parameters import label_of
from handfit.fitting.problem import Problem
from handfit.fitting.sample import SUBJECT
from handfit.fitting.solving.conclusion import concluded
from handfit.fitting.solving.joint_minimum import JointMinimum, joint_descent, minimum_of
from handfit.fitting.solving.joint_search import lowest_minimum, searched, shared_starts
from handfit.model.program import Program
from handfit.model.tree import divisors_of
from handfit.notes import Note, Severity
from handfit.progress import Progress, unwatched
from handfit.remedies import remedy

_UNEQUAL = 1.25  # the variance of the groups that the test rests on, over the pooled one
_FEW = 6  # degrees of freedom
_SCATTER_LEVEL = 0.005
_LEAST_RATIO = 1.5


@np.errstate(all="ignore")
def difference(problem: Problem, fit: Fit, name: str, progress: Progress = unwatched) -> NestedTest | None:
    """The test of a parameter shared against apart. None if these rows allow no test.

    A blank has no centre or rate to compare: set free, it would find a bump in its noise, and seem to differ.
    """
    if fit.pooling is None:
        return None
    blanks, separate = {group for group, each in fit.pooling.blanks if each == name}, fit.pooling.separate
    fit = replace(fit, groups={group: each for group, each in fit.groups.items() if group not in blanks})
    if (users := sum(name in each.free for each in fit.groups.values())) < 2:
        return None
    asked = minimum_of(problem, fit, progress)
    if blanks:
        asked = lowest_minimum(asked.problem, asked.descent, [asked.values], asked.values[:1])
    problem = asked.problem.sharing(set(fit.shared) ^ {name})
    descent = joint_descent(
        problem, frozenset().union(*(each.jumps for each in fit.groups.values())), progress
    )
    alone = [separate.get(group, values) for group, values in zip(fit.groups, asked.values, strict=True)]
    try:
        other = lowest_minimum(problem, descent, [asked.values, alone], shared_starts(descent, asked.values))
        if not descent.stack.is_linear.all():
            other = searched(other, [], separate, progress)[0]
        if _has_pole(other) and not _has_pole(asked):  # nobody would be warned of that curve
            other = lowest_minimum(problem, descent, [asked.values], asked.values)
            if _has_pole(other):
                return None
    except FitError:
        return None
    together, apart = (asked, other) if name in fit.shared else (other, asked)
    if fit.groups.keys() <= separate.keys():  # so what a group loses apart, it loses by running away
        together, apart = (replace(each, is_at_a_limit=True) for each in (together, apart))
    return _tested(fit, together, apart, name, users, progress)


def _has_pole(minimum: JointMinimum) -> bool:
    """Whether some group's curve has a divisor that changes its sign among the rows."""
    for group, values in zip(minimum.problem.groups.values(), minimum.values, strict=True):
        divisors = Program(divisors_of(group.model.tree))(group.sample.variables, values)
        if any(np.min(each) < 0 < np.max(each) for each in divisors):
            return True
    return False


@np.errstate(all="ignore")
def experiment_difference(
    problem: Problem, switched: Problem, fit: Fit, name: str, progress: Progress = unwatched
) -> NestedTest | None:
    """Between a system's experiments.

    `switched` shares the parameter if `problem` does not, and vice versa.
    """
    system = fit.first.model.system
    assert system
    labels = [label_of(name, each) for each in system.experiments]
    asked = minimum_of(problem, fit, progress)
    groups = {
        group: replace(
            switched.groups[group], objective=each.objective, relative_scatter=each.relative_scatter
        )
        for group, each in fit.groups.items()
    }
    switched, values = replace(switched, groups=groups), asked.shared_values
    if name in system.own:
        own = [values[each] for each in labels if each in values]
        starts = [{**values, name: float(each)} for each in np.quantile(own, [0, 0.5, 1])]
    else:
        starts = [{**values, **dict.fromkeys(labels, values[name])}]
    descent = joint_descent(switched, frozenset(), progress)
    try:
        other = lowest_minimum(switched, descent, [[each | starts[0] for each in asked.values]], starts)
    except FitError:
        return None
    together, apart = (other, asked) if name in system.own else (asked, other)
    return _tested(fit, together, apart, name, len(labels), progress)


def _tested(
    fit: Fit, together: JointMinimum, apart: JointMinimum, name: str, users: int, progress: Progress
) -> NestedTest | None:
    assert fit.pooling
    separate = fit.pooling.separate
    # A curve that sharing forces to a limit, such as a step, loses rank but no parameter.
    extra, scale = min(apart.rank - together.rank, users - 1), fit.first.objective.scale(apart.scatter)
    if fit.first.exact and not scale.stated:
        return None
    samples = {group: each.sample for group, each in apart.problem.groups.items()}
    if needs_adjusting(fit.first, samples[next(iter(samples))]):
        joined, parted = (
            concluded(each, {}, [*fit.groups.values()], separate, progress) for each in (together, apart)
        )
        rise = (together.root_loss - apart.root_loss) * (together.root_loss + apart.root_loss)
        parted = with_subjects(apart.problem, parted, progress)
        return adjusted_difference(joined, parted, samples, name, extra=extra, rise=rise)
    test = nested_test(together.root_loss, apart.root_loss, extra=extra, scale=scale)
    return test and _allowing_for_unequal_scatter(test, scale, together, apart)


def _allowing_for_unequal_scatter(
    test: NestedTest, scale: Scale, together: JointMinimum, apart: JointMinimum
) -> NestedTest:
    """The rise of the loss comes mostly from the groups that sharing overrules, which are the small ones.

    If those scatter more than the rest, the test is Brown and Forsythe's with Mehrotra's degrees of freedom.
    For two groups its F is Welch's.
    """
    room = apart.stack.row_counts - apart.leverages
    if scale.estimate is None or not scale.noise or room.min() < 0.5:
        return test
    variances = np.array([(each.root / scale.noise) ** 2 for each in apart.scatters]) / room
    shares = np.clip(apart.leverages - together.leverages, 0, 1)
    parts = shares * variances * test.extra / shares.sum()
    inflation = float(parts.sum()) / test.extra
    # A few rows can hide a wide scatter by chance, so a tiny group among larger ones is always allowed for.
    is_lopsided = inflation > _UNEQUAL or room.min() < min(_FEW, np.median(room) / 2)
    if not (is_lopsided or apart.problem.has_own_scatters):
        return test
    df = float(parts.sum() ** 2 / (parts**2 / room).sum())
    if is_lopsided:  # Satterthwaite's are then too many: half of them, or Cochran's, kept the size under 7%
        df = max(df / 2, float(parts.sum() / (parts / room).sum()))
    overruling = 1 - shares
    extra = parts.sum() ** 2 / ((variances**2 * (1 - 2 * overruling)).sum() + (variances @ overruling) ** 2)
    p = f_test_p(test.f / inflation, float(np.clip(np.nan_to_num(extra, nan=1), 1, test.extra)), df)
    return NestedTest(test.f / inflation, p, test.extra, max(round(df), 1)) if p > test.p else test


@np.errstate(all="ignore")
def scatter_check(problem: Problem, fit: Fit) -> Note | None:
    """Levene's test of the one scale that a pooled fit assumes."""
    sizes, is_one_scatter = {}, fit.pooling and not fit.pooling.has_own_scatters
    for name, each in fit.groups.items() if is_one_scatter else ():
        rows = problem.groups[name].sample.thinned(2_000)
        if SUBJECT in rows.given:  # their errors assume no such thing
            return None
        room = 1 - (weighted_basis(each, rows) ** 2).sum(axis=0)
        discounted = each.objective.discounted(rows, each.curve)
        usable = (room > 0.05) if discounted is None else (room > 0.05) & ~discounted
        if room[usable].sum() >= 3:
            scores = each.objective.normal_scores(rows, each.curve)[usable] / (each.noise or 1.0)
            # That power of a normal's size is nearly normal.
            sizes[name] = np.abs(scores / np.sqrt(room[usable])) ** (2 / 3)
    if len(sizes) < 2 or fit.first.exact:
        return None
    means, everything = {name: each.mean() for name, each in sizes.items()}, np.concatenate([*sizes.values()])
    between = sum(len(each) * (means[name] - everything.mean()) ** 2 for name, each in sizes.items())
    within = sum(((each - means[name]) ** 2).sum() for name, each in sizes.items())
    # The residuals of one group are not independent: there are only as many as degrees of freedom.
    extra, df = len(sizes) - 1, len(everything) - len(sizes)
    p = f_test_p(float(between / extra / (within / df)) * fit.df / fit.scores.n, extra, df)
    widest, narrowest = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
    ratio = float((means[widest] / means[narrowest]) ** 1.5)
    if not (p < _SCATTER_LEVEL and ratio > _LEAST_RATIO):
        return None
    how_much = "{ratio:2} times as much as" if ratio < 1e6 else "far more than"
    return Note(
        "spread",
        Severity.CHECK,
        "{widest} scatters " + how_much + " {narrowest} ({p:p}), but the errors rest on one scatter for all.",
        {"widest": widest, "narrowest": narrowest, "ratio": ratio, "p": p},
        f"Give each its own with {remedy('scatter', 'each')}, or fit the groups apart.",
    )
