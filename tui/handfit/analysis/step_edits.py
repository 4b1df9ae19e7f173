"""Adding, changing and removing steps, with what goes and what stays. Every front end does it here."""

import re
from dataclasses import replace
from pathlib import Path

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.analysis.steps.bins import count_column
from handfit.analysis.steps.let import name_of_let
from handfit.analysis.steps.wording import ListedStep
from handfit.errors import InputError
from handfit.fitting import LeastSquares
from handfit.fitting.objectives import objective_of
from handfit.model import FormulaError, find_preset
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import BinsStep, Grouping, Hand, Setup, StackStep, Workspace

MOST_STEPS = 100  # of one kind


def with_stack(analysis: Analysis, step: StackStep | None) -> Workspace:
    return _checked(analysis, analysis.workspace.with_steps(stack=step))


def with_join(analysis: Analysis, path: Path, instead_of: str = "") -> Workspace:
    joins = _put(analysis.workspace.steps.joins, str(path.absolute()), instead_of or str(path.absolute()))
    return _checked(analysis, analysis.workspace.with_steps(joins=joins))


def with_let(analysis: Analysis, text: str, instead_of: str = "") -> Workspace:
    """It takes the place of one that has its name."""
    lets, name = analysis.workspace.steps.lets, name_of_let(text)
    instead_of = instead_of or next((each for each in lets if name_of_let(each) == name), "")
    return _checked(analysis, analysis.workspace.with_steps(lets=_put(lets, text.strip(), instead_of)))


def with_bins(analysis: Analysis, spec: str, of: str) -> Workspace:
    """x becomes the centres, y the counts, and the noise that of counts. An empty `spec` undoes that."""
    workspace = analysis.workspace
    if not spec:
        if workspace.steps.bins is None:
            return workspace
        return workspace.in_other_units().with_steps(bins=None).with_setup(y="", objective=LeastSquares())
    table = analysis.unbinned
    names = [each.name for each in table.columns if each.kind != "text" and not each.is_index]
    names = (
        [table.value_column] if table.value_column else [each for each in names if each not in analysis.by]
    )
    if not of and len(names) != 1:
        raise InputError(f"Say which values to count with {remedy('x')}, from {listing(names) or 'numbers'}.")
    quantity = numeric_quantity(table, of or names[0])
    step = BinsStep(of if quantity.expression else quantity.name, spec.strip().lower())
    if workspace.steps.bins is None or workspace.steps.bins.of != step.of:
        workspace = workspace.with_setup(
            x=step.of, y=count_column(step), objective=objective_of("counts", {})
        )
    return _checked(analysis, workspace.with_steps(bins=step).with_grouping(columns=()))


def _put(steps: tuple[str, ...], step: str, instead_of: str) -> tuple[str, ...]:
    if instead_of in steps:
        return tuple(step if each == instead_of else each for each in steps)
    if len(steps) >= MOST_STEPS:
        raise InputError(f"There may be at most {MOST_STEPS} steps of one kind.")
    return (*steps, step)


def _checked(analysis: Analysis, workspace: Workspace) -> Workspace:
    """A step that cannot be done is refused. Other rows make another split, which your values have seen."""
    if workspace.steps == analysis.workspace.steps:
        return workspace
    analysis.of(workspace).table  # noqa: B018
    is_reshaped = replace(workspace.steps, lets=()) != replace(analysis.workspace.steps, lets=())
    return workspace.dealt_again() if is_reshaped and workspace.setup.split else workspace


def without_step(analysis: Analysis, step: ListedStep) -> Workspace:
    workspace, steps = analysis.workspace, analysis.workspace.steps
    if step.kind == "bins":
        return with_bins(analysis, "", "")
    after = workspace.with_steps(
        stack=None if step.kind == "stack" else steps.stack,
        joins=tuple(each for each in steps.joins if (step.kind, step.stored) != ("join", each)),
        lets=tuple(each for each in steps.lets if (step.kind, step.stored) != ("let", each)),
    )
    if refusal(lambda: analysis.table):  # say a map has gone: they must be removable in any order
        return after
    try:
        return _checked(analysis, _without_lost_columns(analysis, after))
    except InputError as error:
        reason = error.reason if isinstance(error, FormulaError) else error
        raise InputError(f"A later step needs this one, so remove that first. Without it: {reason}") from None


def following_steps(analysis: Analysis, workspace: Workspace) -> Workspace:
    """For the explorer: the columns on screen stay chosen, and what named a column that has gone goes too."""
    if (binding := if_ready(lambda: analysis.binding)) and not workspace.steps.bins:
        setup = workspace.setup
        workspace = workspace.with_setup(
            **{axis: getattr(setup, axis) or each.name for axis, each in binding.chosen.items()}
        )
    return (
        workspace
        if refusal(lambda: analysis.of(workspace).unbinned)
        else _without_lost_columns(analysis, workspace)
    )


def _without_lost_columns(analysis: Analysis, workspace: Workspace) -> Workspace:
    before = if_ready(lambda: analysis.unbinned)
    names = {each.name for each in analysis.of(workspace).unbinned.columns}
    if before is None or not (lost := {each.name for each in before.columns} - names):
        return workspace

    def is_lost(text: str) -> bool:
        """A formula would quietly take the name of a lost column for a parameter."""
        if column := before.find(text):
            return column.name in lost
        return any(word.strip("`") in lost for word in re.findall(r'"[^"]*"|`[^`]*`|[\w.]+', text))

    def kept(text: str, otherwise: str = "") -> str:
        return otherwise if is_lost(text) else text

    setup, extras = workspace.setup, workspace.extras
    made_from = [each for each in before.made_from.get(setup.y, ()) if each in names]
    objective = LeastSquares() if any(map(is_lost, setup.objective.columns.values())) else setup.objective
    split = setup.split
    if split and split.kind != "file" and any(map(is_lost, (split.text, split.x, split.y))):
        split = None
    after = workspace.with_filter(kept(setup.where)).with_subject(kept(setup.subject))
    after = after.with_setup(
        x=kept(setup.x),
        y=kept(setup.y, next(iter(made_from), "")),
        model=setup.model if find_preset(setup.model) else kept(setup.model, Setup.model),
        objective=objective,
        split=split,
        limits=replace(setup.limits, flags=kept(setup.limits.flags)),
    )
    by, columns = (tuple(filter(kept, each)) for each in (setup.grouping.by, setup.grouping.columns))
    if (by, columns) != (setup.grouping.by, setup.grouping.columns):
        after = after.with_setup(grouping=Grouping(by, columns if len(columns) > 1 else ())).with_look(
            group=""
        )
    if after.setup.model != setup.model:
        after = replace(after, hand=Hand()).with_fixed({}).with_grouping(shared=None)
    after = after.with_extras(label=kept(extras.label), colour=kept(extras.colour))
    return after if after.setup == setup else after.in_other_units()
