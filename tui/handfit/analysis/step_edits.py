"""Adding, changing and removing steps, with what goes and what stays. Every front end does it here."""

from dataclasses import replace
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.analysis.steps.bins import count_column
from handfit.analysis.steps.let import name_of_let
from handfit.errors import InputError
from handfit.fitting import LeastSquares
from handfit.fitting.objectives import objective_of
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import BinsStep, StackStep, Workspace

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
