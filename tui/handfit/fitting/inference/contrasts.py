"""Derived quantities that compare groups, such as `ratio = ec50[A]/ec50[B]`."""

from collections.abc import Collection

from handfit.errors import InputError
from handfit.fitting.parameters import label_of, split_label
from handfit.model import Model
from handfit.model.tree import Node, Parameter, parameters_of, substitute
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
                    example = label_of(name, next(iter(groups)))
                    raise InputError(f"{contrast.name} must say whose {name} it means, as in {example}.")
                continue
            if group not in groups:
                meant = closest(group, groups)
                mend = f"Did you mean {meant}?" if meant else f"The groups are {listing(list(groups))}."
                raise InputError(f"{contrast.name} needs a group named {group}, and there is none. {mend}")
            written[label] = substitute(
                meanings[name], {each: Parameter(label_of(each, group)) for each in own}
            )
        trees[contrast.name] = substitute(contrast.tree, written)
    return trees
