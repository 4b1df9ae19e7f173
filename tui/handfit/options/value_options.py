"""The options that give parameters values: to hold, or as your own model."""

from dataclasses import replace
from functools import partial

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.given_values import name_and_group, parse_assignments, refuse_broken_limits
from handfit.analysis.results.findings import has_hand
from handfit.errors import InputError
from handfit.model import (
    Values,
    quote,
)
from handfit.model.tree import label_of
from handfit.options.option import BeyondOptions, Given, Option
from handfit.workspace import Hand, Workspace


def _apply_values(analysis: Analysis, given: Given) -> Workspace:
    model = analysis.typed_model
    newly_fixed = parse_assignments(given.get("fix"), model)
    fixed = dict(analysis.setup.fixed) | newly_fixed
    workspace = analysis.workspace.with_fixed(fixed, *newly_fixed)
    by_hand = parse_assignments(given.get("set"), model)
    if not by_hand:
        return workspace
    for name in by_hand.keys() & fixed.keys():
        if by_hand[name] != fixed[name]:
            raise InputError(f"{name} is both set and fixed, to different values. Give one of them.")
    values = {**model.initial, **by_hand}
    refuse_broken_limits(model, {**values, **fixed})
    named = {name_and_group(label, model)[0] for label in values}
    auto = tuple(name for name in model.parameters if name not in named and name not in fixed)
    if given.get("model"):
        workspace = workspace.with_look(show_best=False)
    pairs = tuple(values.items())
    return replace(workspace, hand=Hand(pairs, auto)).with_setup(start=pairs)


def _read_hand(analysis: Analysis) -> str:
    if analysis.setup.steer:
        raise BeyondOptions  # a start is only tried; no option keeps the fit in the minimum nearest to it
    if not has_hand(analysis):
        return ""
    if analysis.is_grouped:
        hand, model = analysis.workspace.hand, analysis.first_binding.model
        names = {label: name_and_group(label, model)[0] for label, _ in hand.values}
        if not {*names.values(), *hand.auto, *analysis.shared, *analysis.fixed} >= set(analysis.free):
            raise BeyondOptions  # no option leaves a parameter at its best
        return _assignments(
            analysis, {label: value for label, value in hand.values if names[label] not in hand.auto}
        )
    hand_model = HandModel(analysis).when_final()
    by_hand = [name for name in analysis.free if name not in hand_model.auto]
    # Parameters left out of --set are auto, except where a numbers-only equation gives them a value.
    if not by_hand or analysis.model.initial:
        by_hand = list(analysis.free)
    return _assignments(analysis, {name: hand_model.values[name] for name in by_hand})


def _assignments(analysis: Analysis, values: Values) -> str:
    def written(label: str) -> str:
        name, group = name_and_group(label, analysis.first_binding.model)
        return label_of(quote(name), group or "")

    return ",".join(f"{written(label)}={float(value)!r}" for label, value in values.items())


_option = partial(Option, repeats=True, apply=_apply_values)

VALUE_OPTIONS = (
    _option(
        "fix",
        "c=0",
        "Hold parameters at these values.",
        read=lambda analysis: _assignments(analysis, dict(analysis.setup.fixed)),
    ),
    _option(
        "set",
        "a=1,b=2",
        "Score a curve of your own, and try it as a start. Parameters left out are fitted.",
        read=_read_hand,
    ),
)
