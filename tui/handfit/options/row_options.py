"""The options that say what the rows are: readings beyond a limit, and rows of one subject."""

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import usable_column
from handfit.options.option import Given, Option
from handfit.workspace import Limits, Workspace


def _limits(given: Given) -> Limits:
    return Limits.parse(given.get("limits"))


def _apply_subject(analysis: Analysis, given: Given) -> Workspace:
    spec = given.get("subject")
    is_none = spec in ("", "none") and not analysis.table.find(spec)
    return analysis.workspace.with_subject("" if is_none else usable_column(analysis.table, spec).name)


ROW_OPTIONS = (
    Option(
        "limits",
        "LOW,HIGH",
        "Readings at or beyond these are censored, as <0.05 is; give either end. none leaves such rows out.",
        details="See [limits](noise.md#readings-beyond-a-limit).",
        examples=lambda: ("none",),
        apply=lambda analysis, given: analysis.workspace.with_setup(limits=_limits(given)),
        check=_limits,
        read=lambda analysis: analysis.setup.limits.spec,
    ),
    Option(
        "subject",
        "COL",
        "Rows with one label here share an animal, a plate or a day, and errors allow for that.",
        details="See [subjects](noise.md#subjects).",
        takes="column",
        apply=_apply_subject,
        applies_first=True,
        read=lambda analysis: analysis.setup.subject,
    ),
)
