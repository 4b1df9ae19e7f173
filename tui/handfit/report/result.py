"""All that can be said of a fit of any number of groups, as plain values that any writer can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, NamedTuple

from handfit.errors import FitError
from handfit.fitting import Estimate, Interval
from handfit.notes import Note, Severity
from handfit.report.document import Block

Row = dict[str, Any]


class Term(NamedTuple):
    """A row of the table of estimates."""

    group: str  # "" for one that compares groups
    name: str
    label: str  # tells it from all others: km, vmax[treated]
    estimate: Estimate
    is_tested: bool = False  # whether anyone would test it against zero
    runs_away: bool = False


@dataclass(frozen=True)
class GroupSummary:
    """Part of a group's row in the table of groups."""

    group: str
    cells: Row = field(default_factory=dict)  # at full precision
    shown: Mapping[str, str] = field(default_factory=dict)  # the few that a reader sees, by heading


class Answer(NamedTuple):
    """A row of the table of answers, such as an unknown that was read off a group's curve."""

    group: str
    cells: Row


class Fields(NamedTuple):
    """Part of a fit's JSON. Objects that several topics add to are merged."""

    values: Row


class Placement(IntEnum):
    """In the report, from the top."""

    HEAD = auto()
    ESTIMATES = auto()
    COMPARISONS = auto()
    NOTES = auto()
    ANSWERS = auto()
    SCORES = auto()
    DATA = auto()
    MEANING = auto()


class Section(NamedTuple):
    place: Placement
    blocks: Sequence[Block]
    heading: str = ""  # those of one heading are shown together
    group: str = ""


class Method(NamedTuple):
    """A sentence of the methods paragraph."""

    text: str


Item = Term | GroupSummary | Answer | Fields | Section | Method | Note


class Record(NamedTuple):
    """The JSON of one fit: that of a group, or of several that are pooled."""

    groups: tuple[str, ...]
    fields: Row
    row_numbers: Callable[[Sequence[int]], list[int]] = list  # a note's rows, as users count them


@dataclass(eq=False)
class Result:
    names: dict[str, Row]  # each group's source, and its name there if it has one
    is_full: bool = False
    is_pooled: bool = False
    terms: list[Term] = field(default_factory=list)
    summaries: dict[str, GroupSummary] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # each of one group, or of the whole

    def add(self, item: Item) -> None:
        """Fields go to the latest record."""
        match item:
            case Term():
                self.terms.append(item)
            case GroupSummary(group, cells, shown):
                so_far = self.summaries.get(group, GroupSummary(group))
                self.summaries[group] = GroupSummary(group, so_far.cells | cells, {**so_far.shown, **shown})
            case Answer():
                self.answers.append(item)
            case Fields(values):
                _merge(self.records[-1].fields, values)
            case Section():
                self.sections.append(item)
            case Method():
                self.methods += [] if item in self.methods else [item]
            case Note():
                self.notes.append(item)

    @property
    def is_one_fit(self) -> bool:
        return self.is_pooled or "" in self.names

    @property
    def exit_status(self) -> int:
        """The worst of any group."""
        doubts = (each for each in self.notes if each.severity <= Severity.DISTRUST)
        return max((each.figures.get("status", FitError.exit_code) for each in doubts), default=0)

    def notes_by_group(self) -> dict[str, list[Note]]:
        """Each group's own, after those of the whole."""
        common = [each for each in self.notes if not each.groups]
        found = {name: list(common) for name in self.names}
        for note in self.notes:
            for name in note.groups:
                found[name].append(note)
        return found


def interval_columns(name: str, interval: Interval | None) -> Row:
    low, high = interval or (None, None)
    return {f"{name}_low": low, f"{name}_high": high}


def about(group: str, note: Note) -> Note:
    return replace(note, groups=(group,)) if group else note


def _merge(fields: Row, more: Row) -> None:
    for name, value in more.items():
        if isinstance(value, dict) and isinstance(fields.get(name), dict):
            _merge(fields[name], value)
        else:
            fields[name] = value
