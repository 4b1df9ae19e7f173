"""Starts for a system's responses, none of which need have a fit by itself.

The responses of one experiment are searched as one curve, which turns from one's tree to the next by row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.group_fit import GroupFit, Structure
from handfit.fitting.linear.design import Design
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.objectives.censored import Censored
from handfit.fitting.parameters import Constraint
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.sample import Sample, concatenated
from handfit.fitting.solving.likeliest_scale import first_scale
from handfit.fitting.solving.one_group import solve_group
from handfit.fitting.solving.s_estimate import resistant_scales
from handfit.model import Model
from handfit.model.constraints import Order
from handfit.model.tree import Apply, Indicator, Node, Parameter, label_of, parameters_of, substitute
from handfit.progress import Progress, stage

_RESPONSE = "`response`"  # no column's key is in backticks, but those of x and y


def experiment_fits(problem: Problem, progress: Progress) -> dict[Model, GroupFit]:
    """For each group's model, the fit of its experiment, or failing that of all experiments as one.

    Their scores and errors are not the group's.
    """
    experiments: dict[str, list[GroupProblem]] = {}
    for each in problem.groups.values():
        experiments.setdefault(each.model.experiment, []).append(each)
    fits: dict[str, GroupFit] = {}
    if len(experiments) > 1 and any(map(_labels, problem.groups.values())):
        for index, (name, groups) in enumerate(experiments.items()):
            try:
                share = stage(progress, index / len(experiments), (index + 1) / len(experiments))
                fits[name] = _as_one_curve(groups, problem, share)
            except FitError:
                continue
    if len(fits) < len(experiments):
        whole = _as_one_curve(list(problem.groups.values()), problem, progress)
        fits = {name: fits.get(name, whole) for name in experiments}
    own = {
        label: fits[experiment].values[name]
        for experiment, groups in experiments.items()
        for name, label in _labels(groups[0]).items()
    }
    found = {
        each.model: _labelled(fits[each.model.experiment], each, own) for each in problem.groups.values()
    }
    for each in problem.groups.values():
        if problem.has_own_scatters and each.objective.learns_scale:
            found[each.model] = _at_own_scale(
                found[each.model], each, len(problem.shared) // len(problem.groups)
            )
    return found


def _at_own_scale(fit: GroupFit, group: GroupProblem, free: int) -> GroupFit:
    """`free` is the group's share of the parameters."""
    objective, sample = group.objective, group.sample
    if isinstance(objective, Censored):
        return replace(fit, objective=first_scale(objective, sample, fit))
    residuals = sample.weigh(sample.y - fit.curve(sample.variables))
    scale = float(resistant_scales(residuals[None], free)[0])
    return replace(fit, objective=objective.scaled(sample, residuals, scale))


def _labels(group: GroupProblem) -> dict[str, str]:
    """Of the parameters that its experiment has for itself."""
    assert group.model.system
    return {name: label_of(name, group.model.experiment) for name in group.model.system.own}


def _as_one_curve(groups: Sequence[GroupProblem], problem: Problem, progress: Progress) -> GroupFit:
    """In the names that were written, so that several experiments are taken for one."""
    first = groups[0]
    trees: dict[Node, int] = {}
    samples, fixed = [], []
    for each in groups:
        written = {label: Parameter(name) for name, label in _labels(each).items()}
        index = trees.setdefault(substitute(each.model.tree, written), len(trees))
        samples.append(_numbered(_weighted(each, problem), index))
        labels = {name: _labels(each).get(name, name) for name in each.model.written_parameters}
        fixed.append({name: each.fixed.get(label) for name, label in labels.items()})
    *earlier, tree = trees
    for index, other in reversed(list(enumerate(earlier))):
        tree = Apply("ifelse", (Indicator(_RESPONSE, index, str(index)), other, tree))

    names = {_labels(first).get(name, name): name for name in parameters_of(tree)}
    orders = tuple(
        Order(each.text, substitute(each.margin, {label: Parameter(name) for label, name in names.items()}))
        for each in first.model.orders
        if set(parameters_of(each.margin)) <= names.keys()
    )
    rows = tuple(
        each._replace(name=name, shared=False, fixed=each.fixed and len({own[name] for own in fixed}) == 1)
        for each in first.parameters
        if (name := names.get(each.name))
    )
    objective = LeastSquares() if first.objective.moves_x else first.objective
    model = Model(first.model.response, tree, orders=orders)
    try:
        return solve_group(GroupProblem(model, concatenated(samples), rows, objective, first.steer), progress)
    except refusals.FarFromZero:
        raise FitError(
            "x is too far from 0 for these formulas: subtract a value near the data from it"
        ) from None
    except refusals.AtRows as error:
        raise FitError(str(error)) from None


def _weighted(group: GroupProblem, problem: Problem) -> Sample:
    """A response in large units must not drown the others, if each is to have a scatter of its own."""
    objective, sample = group.objective, group.sample
    if objective.moves_x:  # distances need one x, and the curve of all has the response's number too
        return objective.stand_in(sample)
    if not (problem.has_own_scatters and (objective.has_fixed_weights or objective.learns_scale)):
        return sample
    spread = sample.weighted_spread / len(sample) ** 0.5 or float(np.abs(sample.weigh(sample.y)).max()) or 1.0
    return replace(sample, sigma=spread * (np.ones(len(sample)) if sample.sigma is None else sample.sigma))


def _numbered(sample: Sample, response: int) -> Sample:
    return replace(sample, variables={_RESPONSE: np.full(len(sample), float(response)), **sample.variables})


def _labelled(fit: GroupFit, group: GroupProblem, own: Mapping[str, float]) -> GroupFit:
    labels, structure = _labels(group), fit.structure

    def label(name: str) -> str:
        return labels.get(name, name)

    conventions = tuple(
        Constraint(
            each.text + group.model.experiment, {label(n): w for n, w in each.weights.items()}, each.offset
        )
        for each in structure.conventions
    )
    found = {**fit.values, **own, **group.fixed}
    return replace(
        fit,
        design=Design(group.model, group.fixed, group.sample, lambda _: None, unmixed=group.free),
        coefficients=np.empty(0),
        values={name: found.get(name, 1.0) for name in group.model.parameters},
        structure=Structure(
            positions=frozenset(map(label, structure.positions)),
            periods={label(name): period for name, period in structure.periods.items()},
            searched_amplitudes=frozenset(map(label, structure.searched_amplitudes)),
            conventions=conventions,
        ),
        jumps=frozenset(map(label, fit.jumps)),
    )
