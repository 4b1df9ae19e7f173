"""The options that prepare the rows."""

from functools import partial
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.step_edits import with_bins, with_join, with_let, with_stack
from handfit.analysis.steps.bins import count_column
from handfit.analysis.steps.long_form import parse_stack
from handfit.analysis.steps.wording import stack_text
from handfit.errors import InputError
from handfit.fitting.objectives import ROLES
from handfit.model import defined_column
from handfit.options.noise_options import NOISE_OPTIONS
from handfit.options.option import BeyondOptions, Given, Option
from handfit.options.row_options import condition_of
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply_stack(analysis: Analysis, given: Given) -> Workspace:
    reserved = [each for name in ("x", "by", *ROLES) for each in given.each(name)]
    text = given.get("stack")
    return with_stack(analysis, parse_stack(analysis.edited.table, text, reserved) if text else None)


def _apply_joins(analysis: Analysis, given: Given) -> Workspace:
    for name in given.each("join"):
        analysis = analysis.of(with_join(analysis, Path(name)))
    return analysis.workspace


def _apply_lets(analysis: Analysis, given: Given) -> Workspace:
    names = [defined_column(text) for text in given.each("let")]
    if twice := next((name for name in names if names.count(name) > 1), ""):
        raise InputError(f"{remedy('let')} defines {twice} twice. Give the second another name.")
    for text in given.each("let"):
        analysis = analysis.of(with_let(analysis, text))
    return analysis.workspace


def _apply_bins(analysis: Analysis, given: Given) -> Workspace:
    if where := condition_of(given):  # the bins are made of the rows that it keeps
        analysis = analysis.of(analysis.workspace.with_filter(where))
    workspace = with_bins(analysis, given.get("bins"), given.get("x", analysis.setup.x))
    if (bins := workspace.steps.bins) and given.get("y", count := count_column(bins)) != count:
        raise InputError(
            f"With {remedy('bins')}, y is the {count}. Name the values with {remedy('x')} alone."
        )
    is_noise_chosen = any(each.name in given for each in NOISE_OPTIONS)
    return workspace.with_setup(objective=analysis.objective) if is_noise_chosen else workspace


def _read_bins(analysis: Analysis) -> str:
    if (bins := analysis.workspace.steps.bins) is None:
        return ""
    setup = analysis.setup
    if (setup.x, setup.y) != (bins.of, count_column(bins)):
        raise BeyondOptions
    return bins.spec


_step = partial(Option, applies_first=True)

STEP_OPTIONS = (
    _step(
        "stack",
        "[NAME=]COLS",
        "Turn columns into rows: their headers go in NAME, and their cells in value.",
        details="See [preparing rows](preparing.md).",
        repeats=True,
        apply=_apply_stack,
        read=lambda analysis: stack_text(stack) if (stack := analysis.workspace.steps.stack) else "",
    ),
    _step(
        "join",
        "FILE",
        "Add the columns of a map, matched on those that both have.",
        "steps.joins",
        takes="file",
        repeats=True,
        apply=_apply_joins,
    ),
    _step(
        "let",
        "NAME=EXPR",
        "Add a column, as in 'net = od - mean(od where role==\"blank\")'.",
        "steps.lets",
        repeats=True,
        parse=defined_column,
        apply=_apply_lets,
    ),
)

BINS_OPTION = _step(
    "bins",
    "SPEC",
    "Count x in bins, and fit the counts: FROM:TO:STEP, a number of bins, or auto.",
    examples=lambda: ("auto",),
    apply=_apply_bins,
    read=_read_bins,
)
