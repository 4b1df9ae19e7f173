"""Derived quantities that compare groups, such as `ratio = ec50[A]/ec50[B]`."""

from collections.abc import Collection, Sequence

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import InputError
from handfit.fitting.groups.joint import JointDescent
from handfit.model import Model, Values
from handfit.model.calculus import derivative
from handfit.model.program import Program
from handfit.model.tree import Node, Parameter, parameters_of, substitute, with_values
from handfit.text import closest, listing


def contrast_trees(model: Model, groups: Collection[str], own: Collection[str]) -> dict[str, Node]:
    """Each in terms of parameters alone. Only those that are `own` keep a group in their name."""
    meanings = {name: Parameter(name) for name in model.parameters} | {
        each.name: each.tree for each in model.derived
    }
    trees = {}
    for contrast in model.contrasts:
        written: dict[str, Node] = {}
        for label in parameters_of(contrast.tree):
            name, group = split_label(label)
            if group is None:
                if name in own:
                    example = f"{name}[{next(iter(groups))}]"
                    raise InputError(f"{contrast.name} must say whose {name} it means, as in {example}.")
                continue
            if group not in groups:
                meant = closest(group, groups)
                mend = f"Did you mean {meant}?" if meant else f"The groups are {listing(list(groups))}."
                raise InputError(f"{contrast.name} needs a group named {group}, and there is none. {mend}")
            written[label] = substitute(meanings[name], {each: Parameter(f"{each}[{group}]") for each in own})
        trees[contrast.name] = substitute(contrast.tree, written)
    return trees


def split_label(label: str) -> tuple[str, str | None]:
    """The parameter and the group of `vmax[treated]`."""
    name, bracket, group = label.partition("[")
    return (name, group[:-1]) if bracket and group.endswith("]") else (label, None)


class Contrasts:
    """Their values and gradients at joint points."""

    def __init__(
        self, descent: JointDescent, groups: Sequence[str], trees: Sequence[Node], fixed: Values
    ) -> None:
        self._descent, design = descent, descent.design
        self._programs, self._places = [], []
        for tree in (with_values(each, fixed) for each in trees):
            labels = parameters_of(tree)
            self._programs.append(Program([tree, *(derivative(tree, Parameter(each)) for each in labels)]))
            parts = {label: (label, None) if label in design.free else split_label(label) for label in labels}
            self._places.append(
                {
                    label: (0 if group is None else groups.index(group), design.coordinates.index(name))
                    for label, (name, group) in parts.items()
                }
            )
        self._to_parameters = design.to_parameters(np.eye(len(design.free)))

    @np.errstate(all="ignore")
    def by_member(self, points: Floats, which: Ints) -> tuple[Floats, Floats]:
        """The gradients are by each member's design coordinates."""
        coordinates = self._descent.of_members(points)
        values, gradients = np.empty(len(points)), np.zeros(coordinates.shape)
        for index, (program, places) in enumerate(zip(self._programs, self._places, strict=True)):
            here = np.flatnonzero(which == index)
            parameters = {
                label: self._descent.batch.parameters(coordinates[here, member])[:, place]
                for label, (member, place) in places.items()
            }
            values[here], *slopes = program({}, parameters)
            for (member, place), slope in zip(places.values(), slopes, strict=True):
                gradients[here, member, place] += slope
        return values, gradients @ self._to_parameters

    def at(self, points: Floats, which: Ints) -> tuple[Floats, Floats]:
        values, gradients = self.by_member(points, which)
        return values, self._descent.sharing.summed(gradients)
