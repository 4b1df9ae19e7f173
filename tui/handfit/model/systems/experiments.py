"""Several responses, measured in each of several experiments.

A parameter that is not shared by all is still shared by the responses of one experiment. So it becomes a
parameter for each experiment, `A0[run 1]`, and the groups share all of those.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from handfit.errors import InputError
from handfit.model.constraints import Bound, Order
from handfit.model.model import Derived, Model
from handfit.model.source import MAX_PARAMETERS
from handfit.model.tree import Node, Parameter, label_of, parameters_of, split_label, substitute
from handfit.remedies import remedy
from handfit.text import listing


def over_experiments(model: Model, experiments: Sequence[str], shared: Collection[str]) -> Model:
    """With its limits and derived quantities written out for each. `of_response` then picks one curve."""
    assert model.system
    own = tuple(name for name in model.parameters if name not in shared)
    system = replace(model.system, experiments=tuple(experiments), own=own)
    if (count := len(system.parameters)) > MAX_PARAMETERS:
        raise InputError(
            f"A system may have {MAX_PARAMETERS} parameters, and these experiments need {count}. "
            f"Share some with {remedy('share')}, or choose fewer rows with {remedy('where')}."
        )
    bounds, orders, derived = dict[str, Bound](), [], {}
    for experiment in experiments:
        labels, limited = system.labels(experiment), model.in_group(experiment)
        for bound in limited.bounds:
            name = label_of(bound.name, experiment if bound.name in own else "")
            so_far = bounds.setdefault(name, bound)
            bounds[name] = bound._replace(
                name=name, low=max(bound.low, so_far.low), high=min(bound.high, so_far.high)
            )
        orders += [Order(each.text, substitute(each.margin, labels)) for each in limited.orders]
        for each in model.derived:
            is_own = not set(own).isdisjoint(parameters_of(each.tree))
            derived[label_of(each.name, experiment if is_own else "")] = substitute(each.tree, labels)

    meanings: dict[str, Node] = {name: Parameter(name) for name in system.parameters} | derived
    for each in model.contrasts:
        derived[each.name] = substitute(
            each.tree, {label: _meaning(label, meanings, experiments) for label in parameters_of(each.tree)}
        )
    return replace(
        model,
        system=system,
        bounds=tuple(bounds.values()),
        orders=tuple(dict.fromkeys(orders)),
        derived=tuple(Derived(*each) for each in derived.items()),
        contrasts=(),
        group_limits=tuple(each for each in model.group_limits if each.group not in experiments),
    )


def _meaning(label: str, meanings: dict[str, Node], experiments: Sequence[str]) -> Node:
    name, experiment = split_label(label)
    if label in meanings or (name in meanings and experiment in experiments):
        return meanings.get(label) or meanings[name]
    raise InputError(f"{label} must name one of {listing(list(experiments), last='or')} in square brackets.")
