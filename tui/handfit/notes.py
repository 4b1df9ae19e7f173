"""What is said of a fit besides its numbers. Logic reads a note's kind and figures, and never its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from string import Formatter
from typing import Any, Self

from handfit.digits import number, p_equals, percent
from handfit.text import counted, listing

MOST_ROWS = 1_000
NAMED_ROWS = 6
_LEAST_P = 1e-15  # that a note quotes


class Severity(IntEnum):
    """The most serious first."""

    FAILURE = 0  # there is no fit
    DISTRUST = 1  # there is one, but it is not to be trusted
    WARNING = 2
    CHECK = 3  # a pattern in the residuals
    REMARK = 4  # it casts no doubt


@dataclass(frozen=True)
class Note:
    """`finding` is a template, which users' text enters only as a figure.

    `{size:3}` has three digits, `{p:p}` reads "p = 0.03", `{share:%}` is a percentage and `{count:#row}`
    reads "2 rows". A tuple is listed, a mapping is listed as assignments, and `{rows}` names the note's rows.
    """

    kind: str
    severity: Severity
    finding: str
    figures: Mapping[str, Any] = field(default_factory=dict, hash=False)
    remedy: str = ""
    rows: tuple[int, ...] = ()  # from 0: of the sample within `fitting`, and of the table above it
    row_names: tuple[str, ...] = ()  # of the first few
    groups: tuple[str, ...] = ()  # none if it is about the whole

    @property
    def statement(self) -> str:
        """What was found, without the remedy."""
        names = self.row_names or [f"row {row + 1}" for row in self.rows[:NAMED_ROWS]]
        more = self.figures.get("count", len(self.rows)) - len(names) if names else 0
        rows = (*names, f"{more:,} more") if more else tuple(names)
        return _Spelling().vformat(self.finding, (), {"rows": rows, **self.figures})

    @property
    def text(self) -> str:
        statement = self.statement
        if not self.remedy:
            return statement
        return f"{statement}{' ' if statement.endswith('.') else '; '}{self.remedy}"

    def at_rows(self, rows: Sequence[int], names: Sequence[str] = ()) -> Self:
        return replace(self, rows=tuple(rows[:MOST_ROWS]), row_names=tuple(names))


class _Spelling(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Mapping):
            return listing([f"{name} = {each:.6g}" for name, each in value.items()], limit=4)
        if isinstance(value, tuple):
            return listing(value)
        if format_spec.isdecimal():
            return number(value, int(format_spec))
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        if format_spec in ("p", "%"):
            return p_equals(value, _LEAST_P) if format_spec == "p" else percent(value)
        return format(value, format_spec)
