"""The options that choose the rows and say what they are: readings beyond a limit, or of one subject."""

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import usable_column
from handfit.analysis.inputs.user_edits import exclusions_text, parse_exclusions
from handfit.options.option import BeyondOptions, Given, Option
from handfit.workspace import Limits, Workspace

_MOST_EXCLUDED_IN_A_COMMAND = 200


def condition_of(given: Given) -> str:
    """A row must meet every --where."""
    conditions = list(filter(None, given.each("where")))
    return " and ".join(f"({each})" for each in conditions) if len(conditions) > 1 else "".join(conditions)


def _apply_exclusions(analysis: Analysis, given: Given) -> Workspace:
    marks = parse_exclusions(given.get("exclude"), analysis.edited, analysis.setup)
    return analysis.workspace.with_setup(excluded=tuple(dict.fromkeys(analysis.setup.excluded + marks)))


def _read_exclusions(analysis: Analysis) -> str:
    if len(analysis.setup.excluded) > _MOST_EXCLUDED_IN_A_COMMAND:
        raise BeyondOptions
    return exclusions_text(analysis.edited, analysis.setup.excluded)


def _apply_subject(analysis: Analysis, given: Given) -> Workspace:
    spec = given.get("subject")
    is_none = spec in ("", "none") and not analysis.table.find(spec)
    return analysis.workspace.with_subject("" if is_none else usable_column(analysis.table, spec).name)


ROW_OPTIONS = (
    Option(
        "where",
        "COND",
        "Keep the rows that match, as in 'state==\"treated\"'.",
        "setup.where",
        repeats=True,
        apply=lambda analysis, given: analysis.workspace.with_filter(condition_of(given)),
    ),
    Option(
        "exclude",
        "3,7,10-12",
        "Leave out data rows, counted from 1.",
        details="Wells are `B3` or `B3:C6`; one cell of a stack is `7:rep2`.",
        repeats=True,
        apply=_apply_exclusions,
        read=_read_exclusions,
    ),
    Option(
        "limits",
        "LOW,HIGH",
        "What the instrument can read; either end may be left out. none drops readings such as <0.05.",
        "setup.limits",
        details="Or name a column that flags those. See [limits](noise.md#readings-beyond-a-limit).",
        examples=lambda: ("none",),
        parse=Limits.parse,
        read=lambda analysis: analysis.setup.limits.spec,
    ),
    Option(
        "subject",
        "COL",
        "For repeated measures: the column that names each animal, plate or day.",
        "setup.subject",
        details="See [subjects](noise.md#subjects).",
        takes="column",
        apply=_apply_subject,
        applies_first=True,
    ),
)
