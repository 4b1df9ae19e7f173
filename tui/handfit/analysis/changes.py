"""What goes, and what stays, when the model or a column changes. Every front end changes them here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import starts_at_best
from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.given_values import name_and_group
from handfit.analysis.inputs.own_presets import holding_presets
from handfit.analysis.inputs.quantities import Quantity, schema_of
from handfit.analysis.rows.holdout import pinned
from handfit.fitting import FarFromZero, LeastSquares, Objective
from handfit.fitting.parameters import split_label
from handfit.model import parse_model, quote, with_names_replaced
from handfit.workspace import Hand, Limits, OwnFormula, Setup, Workspace

_REAL_COLUMNS = {"x": "`x`", "y": "`y`"}


def with_model(analysis: Analysis, text: str, *, afresh: bool = False) -> Workspace:
    """An edited formula keeps the values and states of the names that it shares. A preset starts afresh."""
    workspace, before = analysis.workspace, _bound(analysis)
    model = parse_model(text, schema_of(analysis.table), workspace.setup.presets)
    if text == workspace.setup.model and not afresh:
        return workspace
    shared = () if afresh or model.preset or model.initial else model.parameters
    values = tuple(pair for pair in workspace.hand.values if pair[0] in shared)
    workspace = workspace.with_hand(
        values=values,
        auto=tuple(name for name in workspace.hand.auto if name in shared),
        seen_test=workspace.hand.seen_test and bool(values),
    )
    fixed = {name: value for name, value in workspace.setup.fixed if name_and_group(name, model)[0] in shared}
    workspace = (
        holding_presets(workspace.with_fixed(fixed).with_setup(model=text)).unsteered().without_draws()
    )
    if names := workspace.setup.grouping.shared:
        workspace = workspace.with_grouping(
            shared=tuple(each for each in names if each in model.parameters) or None
        )
    if before:  # the columns on screen stay, even if only the old formula named them
        workspace = workspace.with_setup(
            **{axis: each.name for axis, each in before.chosen.items() if axis not in before.inputs}
        )
    after = _bound(analysis.of(workspace))
    if before:
        workspace = replace(
            workspace, setup=_spelt_out(workspace.setup, before.chosen, after.chosen if after else {})
        )
    same_axes = before and after and (before.x, before.response.name) == (after.x, after.response.name)
    if not (same_axes and after and after.x_key):
        workspace = workspace.with_extras(predict=(), invert=()).with_look(zoom_x=None, zoom_y=None)
    return workspace.with_look(
        steps=(), selected="", predictor="", show_best=starts_at_best(model) or analysis.is_grouped
    )


def with_column(analysis: Analysis, axis: str, quantity: Quantity) -> Workspace:
    """Whatever was meant for the old axis goes with it: hand values, zoom, and the error bars of a y."""
    before = _bound(analysis)
    chosen = dict(before.chosen) if before else {}
    if axis == "y" and analysis.setup.grouping.columns:
        return with_column(analysis.of(with_several_y(analysis, [quantity.name])), axis, quantity)
    if chosen.get(axis) == quantity:
        return analysis.workspace
    after = {**chosen, axis: quantity}
    workspace = analysis.workspace.in_other_units().with_extras(**{f"log_{axis}": False, f"{axis}_title": ""})
    workspace = replace(workspace, setup=_spelt_out(workspace.setup, chosen, after))
    # Both are written down: the other axis may be a default, which must not move aside.
    workspace = workspace.with_setup(**{name: each.name for name, each in after.items()})
    if axis == "y" and before and before.response.columns != quantity.columns:
        if before.given:
            workspace = workspace.with_setup(objective=LeastSquares())
        if workspace.setup.limits.are_fitted:
            workspace = workspace.with_setup(limits=Limits())
    split, binding = workspace.setup.split, _bound(analysis.of(workspace))
    if split and binding and split.kind == "last":
        return workspace.with_split(pinned(split, binding, analysis.edited))
    return workspace


def with_several_y(analysis: Analysis, columns: Sequence[str]) -> Workspace:
    """One column is a plain y."""
    workspace, before = analysis.workspace, _bound(analysis)
    if before and "x" in before.chosen and before.chosen["x"].name not in columns:
        workspace = workspace.with_setup(x=before.chosen["x"].name)
    several = tuple(columns) if len(columns) > 1 else ()
    return _regrouped(analysis, workspace.with_setup(y=columns[0]).with_grouping(columns=several))


def with_groups_by(analysis: Analysis, columns: Sequence[str]) -> Workspace:
    """The columns on screen stay, though the defaults for x and y depend on which make the groups."""
    workspace = analysis.workspace.with_grouping(by=tuple(columns))
    before, after = _bound(analysis), _bound(analysis.of(workspace))
    if before and not workspace.setup.grouping.columns and (not after or after.chosen != before.chosen):
        workspace = workspace.with_setup(**{axis: each.name for axis, each in before.chosen.items()})
    return _regrouped(analysis, workspace)


def with_files_merged(analysis: Analysis, merged: bool) -> Workspace:
    return _regrouped(analysis, analysis.workspace.with_grouping(merges_files=merged))


def _bound(analysis: Analysis) -> Binding | None:
    return if_ready(lambda: analysis.binding)


def _regrouped(analysis: Analysis, workspace: Workspace) -> Workspace:
    """Your values were meant for other rows, and a split takes its share from each group."""
    if workspace.setup == analysis.setup:
        return workspace
    if not analysis.of(workspace).is_grouped:
        workspace = workspace.with_grouping(shared=None, scatter="")
    workspace = replace(workspace, hand=Hand()).unsteered().with_grouping(formulas=())
    if model := if_ready(lambda: analysis.first_binding.model):
        fixed = workspace.setup.fixed
        workspace = workspace.with_fixed({name: value for name, value in fixed if name in model.parameters})
    workspace = workspace.dealt_again() if workspace.setup.split else workspace
    return workspace.with_look(group="", show_best=True, steps=(), zoom_x=None, zoom_y=None)


def with_objective(analysis: Analysis, objective: Objective) -> Workspace:
    """The columns on screen stay, though the defaults for x and y depend on which hold error bars."""
    workspace, before = analysis.workspace.with_setup(objective=objective), _bound(analysis)
    if before is None:
        return workspace
    on_screen = {axis: each.name for axis, each in before.chosen.items()}
    after = _bound(analysis.of(workspace))
    # Of a date, a value and its error, the last two were only a guess at x and y.
    if after and (after.chosen == before.chosen or set(objective.columns.values()) & set(on_screen.values())):
        return workspace
    return workspace.with_setup(**on_screen)


def _spelt_out(setup: Setup, before: Mapping[str, Quantity], after: Mapping[str, Quantity]) -> Setup:
    """A filter or a split goes on picking the same rows: an axis that has changed is named outright."""
    changed = {axis: as_written(old) for axis, old in before.items() if after.get(axis) != old}
    split = setup.split
    if split and split.kind == "condition":
        split = replace(split, text=with_names_replaced(split.text, changed))
    return replace(setup, where=with_names_replaced(setup.where, changed), split=split)


def as_written(quantity: Quantity) -> str:
    """As a condition names it, whatever is later chosen as x and y."""
    text = quote(quantity.name) if quantity.expression is None else f"({quantity.name})"
    return with_names_replaced(text, _REAL_COLUMNS)


RECENTRED = (
    "x is too far from 0 for the formula as it was, so the formula now has x minus a value near the data."
)


def recentred(analysis: Analysis) -> Workspace | None:
    """The workspace with x shifted in its formula, if an amplitude at x = 0 is beyond any float.

    Groups that are fitted apart are each given the formula that they would have alone.
    """
    setup, failure = analysis.setup, refusal(lambda: analysis.fit)
    failures = {"": failure} if failure else if_ready(lambda: analysis.fit.failures) or {}
    shifted = {
        name: each.model.text
        for name, each in failures.items()
        if isinstance(each, FarFromZero) and each.model.text != setup.formula_of(name)
    }
    if not shifted:
        return None
    unmoved = (*analysis.nonlinear, analysis.model.constant)
    values = tuple(each for each in analysis.workspace.hand.values if split_label(each[0])[0] in unmoved)
    workspace = analysis.workspace.with_hand(values=values).unsteered()
    if "" in shifted or analysis.is_pooled:
        return workspace.with_setup(model=next(iter(shifted.values())))
    kept = [
        each for each in setup.grouping.formulas if each.model == setup.model and each.group not in shifted
    ]
    own = [OwnFormula(name, setup.model, formula) for name, formula in shifted.items()]
    return workspace.with_grouping(formulas=(*kept, *own))
