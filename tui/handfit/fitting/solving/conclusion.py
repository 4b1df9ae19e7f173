"""From a pooled fit's minimum to its finished groups, with their errors and their doubts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.fitting.fit import Fit, Pooling, common_baseline
from handfit.fitting.group_fit import GroupFit, Structure, assemble
from handfit.fitting.local_fit import active_constraints, on_active_constraints
from handfit.fitting.objectives import Scatter
from handfit.fitting.objectives.censored import Censored, is_beyond
from handfit.fitting.solving.joint_minimum import JointMinimum
from handfit.fitting.solving.likeliest_scale import at_likeliest_scale
from handfit.model import Values
from handfit.progress import Progress, unwatched

# The kinds of note that a pooled fit works out for itself.
JUDGED_AGAIN = ("runaway", "loose", "bound", "saturated", "extrapolation", "dip", "twins")
_MEANINGLESS = 1e4  # an error, in times its estimate


def concluded(
    minimum: JointMinimum,
    doubts: Mapping[str, GroupFit],
    known: Sequence[GroupFit],
    separate: Mapping[str, Values],
    progress: Progress,
) -> Fit:
    """`doubts` are fits of the groups by themselves, whose notes carry over."""
    likeliest = None
    if isinstance(minimum.stack.blocks[0].problem.objective, Censored):
        likeliest = at_likeliest_scale(
            minimum.descent, minimum.found, lambda _: progress(0.9), each=minimum.problem.has_own_scatters
        )
        groups = zip(minimum.problem.groups, likeliest.descent.stack.blocks, strict=True)
        problem = replace(minimum.problem, groups={name: block.problem for name, block in groups})
        minimum = replace(minimum, problem=problem, descent=likeliest.descent, found=likeliest.found)
    problem, is_active = minimum.problem, minimum.descent.active(minimum.found)[0]
    scatter = _on_a_group_s_df(minimum) if problem.has_own_scatters else minimum.scatter
    twins = [note for each in known for note in each.notes if note.kind == "twins"]
    structures = {each.model: each.structure for each in known}
    fits: dict[str, GroupFit] = {}
    shared: dict[str, float] = {}
    for index, (name, block) in enumerate(zip(problem.groups, minimum.stack.blocks, strict=True)):
        group, point, jumps = block.problem, minimum.points[index], block.held.intersection(block.design.free)
        fit = assemble(
            group, block.design, point, gradients=np.eye(len(point)), jumps=jumps, progress=unwatched
        )
        structure = replace(structures.get(group.model, Structure()), conventions=group.conventions)
        sharing = {key: shared.setdefault(key, fit.values[key]) for key in fit.free if key in problem.shared}
        fit = replace(
            fit,
            values={**fit.values, **sharing},
            root=minimum.roots[index] / group.relative_scatter,
            relative_scatter=group.relative_scatter,
            scatter=scatter,
            structure=structure,
        )
        fit = on_active_constraints(
            fit, active_constraints(group, is_active[index], jumps, fit.values), group.own
        )
        fit = likeliest.with_errors(index, fit) if likeliest else fit
        alone = doubts[name].notes if name in doubts and doubts[name].df > 0 else ()
        shared |= {key: fit.values[key] for key in sharing}
        fits[name] = fit.with_notes(*(each for each in alone if each.kind not in JUDGED_AGAIN), *twins)
    if not all(each.exact for each in fits.values()):
        fits = {name: replace(each, exact=False) for name, each in fits.items()}
    first, samples = next(iter(fits.values())), [each.sample for each in problem.groups.values()]
    pooling = Pooling(
        problem.shared,
        minimum.df,
        common_baseline(first.objective, samples),
        separate,
        problem.has_own_scatters,
    )
    return Fit(_with_runaways(minimum, fits, progress), {}, pooling)


def _on_a_group_s_df(minimum: JointMinimum) -> Scatter:
    """Each scatter rests on one group's rows, so quantiles take a typical group's degrees of freedom."""
    measured = [(~is_beyond(each.sample)).sum() for each in minimum.problem.groups.values()]
    room, whole = np.maximum(measured - minimum.leverages, 1), minimum.scatter
    df = min(round(1 / float(np.mean(1 / room))), whole.df)
    return whole._replace(root=whole.ratio * math.sqrt(df), df=df) if df else whole


def _has_no_error(fit: GroupFit, name: str) -> bool:
    """None that means anything. A runaway can be too far out for a refit to follow it."""
    return (fit.stderr[name] or 0.0) > _MEANINGLESS * abs(fit.values[name]) > 0


def _with_runaways(
    minimum: JointMinimum, fits: Mapping[str, GroupFit], progress: Progress
) -> Mapping[str, GroupFit]:
    if minimum.stack.is_linear.all() or not (noise := next(iter(fits.values())).pooled_noise):
        return fits
    from handfit.fitting.search import NO_WORSE, FarValues, with_looseness

    def rise(group: int, name: str, value: float) -> float:
        return (minimum.root_loss_holding(group, name, value) / noise) ** 2 - (minimum.root_loss / noise) ** 2

    wholes = {each.model: each for each in minimum.problem.merged()}
    far_values = {
        design: FarValues.of(wholes[design.model], design, progress)
        for design in {each.design for each in fits.values()}
        if design.nonlinear and (design.model.is_formula or design.model.is_integrated)
    }
    shared: dict[str, float] = {}
    judged = dict(fits)
    for index, (group, fit) in enumerate(fits.items()):
        if (far := far_values.get(fit.design)) is None:
            continue
        rises = {
            name: far.least_rise(fit, name, partial(rise, index, name))
            for name in far.names
            if name in fit.free and name not in shared
        }
        if minimum.is_at_a_limit and min(rises.values(), default=math.inf) >= NO_WORSE:
            rises |= {name: 0.0 for name in fit.free if _has_no_error(fit, name)}
        shared |= {name: value for name, value in rises.items() if name in minimum.problem.shared}
        fit = with_looseness(fit, {name: shared.get(name, math.inf) for name in fit.free})
        judged[group] = with_looseness(
            fit, {name: value for name, value in rises.items() if name not in shared}
        )
    return judged
