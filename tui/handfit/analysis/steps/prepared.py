"""The table after its steps. Rows are still named, excluded and corrected as the source has them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from handfit.analysis.cache import Work, outcome, unless_refused
from handfit.analysis.inputs.user_edits import Edited, marked_rows
from handfit.analysis.steps.summaries import Summarised, summarise
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Column, Table
from handfit.errors import HandfitError, InputError
from handfit.model import is_summary
from handfit.notes import Note
from handfit.progress import unwatched
from handfit.remedies import remedy
from handfit.text import inert
from handfit.workspace import RowMark


@dataclass(frozen=True, eq=False, kw_only=True)
class Prepared(Table):
    edited: Edited  # the table before the steps
    stacked: tuple[str, ...] = ()  # of its columns. Each of its rows has become a run of rows, one for each
    value_column: str = ""  # holds their cells
    made_from: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # what each `let` column reads
    exclusions: tuple[tuple[int, str], ...] = ()  # as `rows_marked` gives them; summaries skip these
    summaries_from: "Prepared | None" = None  # for rows to predict, the table that was fitted
    edges: Floats | None = None  # if the rows are bins
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, edited: Edited) -> Self:
        table = edited.table
        return cls(table.name, table.columns, table.reading, table.fingerprint, table.line_map, edited=edited)

    def with_columns(self, columns: Sequence[Column], *notes: Note) -> Self:
        return replace(self, columns=tuple(columns), notes=(*self.notes, *notes))

    @property
    def has_steps(self) -> bool:
        return self.columns is not self.edited.table.columns

    @property
    def next_position(self) -> int:
        """A new column takes none that the source has, so `-y 3` means the same with any steps."""
        return max((each.position for each in (*self.edited.table.columns, *self.columns)), default=0) + 1

    # The way back to the source

    @property
    def run_length(self) -> int:
        """How many rows each of the source's has become."""
        return len(self.stacked) or 1

    def lines(self, rows: Ints) -> Ints:
        if self.edges is not None:
            return np.zeros(len(rows), np.int64)
        return self.edited.table.lines(rows // self.run_length)

    def source_of(self, row: int) -> tuple[int, str]:
        """The source's row, and the stacked column if there is one."""
        source_row, place = divmod(row, self.run_length)
        return source_row, self.stacked[place] if self.stacked else ""

    def cell_in_source(self, row: int, column: str) -> tuple[int, str] | None:
        """None for a cell that a step has made."""
        source_row, stacked = self.source_of(row)
        if column == self.value_column:
            return source_row, stacked
        return (source_row, column) if column in self._source_columns and self.edges is None else None

    @cached_property
    def corrected(self) -> frozenset[tuple[int, str]]:
        """The user's corrections, as rows and columns of this table."""
        places = {name: place for place, name in enumerate(self.stacked)}
        return frozenset(
            (row * self.run_length + place, self.value_column if column in places else column)
            for row, column in (self.edited.corrected if self.edges is None else ())
            for place in ([places[column]] if column in places else range(self.run_length))
        )

    @cached_property
    def _source_columns(self) -> set[str]:
        return {each.name for each in self.edited.table.columns}.difference(self.stacked)

    def rows_marked(self, marks: Sequence[RowMark]) -> list[tuple[int | None, str]]:
        """The rows that exclusions apply to, each with the y that it is limited to. None for a lost mark."""
        places = {name: place for place, name in enumerate(self.stacked)}
        found: list[tuple[int | None, str]] = []
        for mark, row in zip(marks, marked_rows(self.edited, marks), strict=True):
            if row is None:
                found.append((None, mark.column))
            elif self.edges is not None:
                continue  # it was left out before the counting
            elif mark.column in places:
                found.append((row * self.run_length + places[mark.column], ""))
            else:
                first = row * self.run_length
                found += [(each, mark.column) for each in range(first, first + self.run_length)]
        return found

    def excluding(self, marks: Sequence[RowMark]) -> Self:
        exclusions = tuple((row, only) for row, only in self.rows_marked(marks) if row is not None)
        return replace(self, exclusions=exclusions) if exclusions else self

    def included(self, columns: Collection[str]) -> Mask:
        """The rows that the user has not excluded, as a whole or for one of these columns."""
        included = np.ones(len(self), dtype=bool)
        included[[row for row, only in self.exclusions if not only or only in columns]] = False
        return included

    # Summaries

    def column(self, spec: str) -> Column:
        if self.edges is not None and not self.find(spec) and (lost := self.edited.table.find(spec)):
            raise InputError(
                f"A bin holds many rows, and so has no {inert(lost.name)}. "
                f"Do without it, or make bins for each with {remedy('by')}."
            )
        return self.summary(spec).column if self.names_summary(spec) else super().column(spec)

    def names_summary(self, spec: str) -> bool:
        return is_summary(spec) and self.find(spec) is None

    def summary(self, text: str) -> Summarised:
        """Worked out once, however many groups ask."""
        if text not in self._summaries:
            work = Work(lambda _: summarise(self, text))
            self._summaries[text] = outcome(work, unwatched)
        return unless_refused(self._summaries[text])

    @cached_property
    def _summaries(self) -> dict[str, Summarised | HandfitError]:
        return {}


def row_numbers(table: Table, rows: Ints | Sequence[int]) -> list[int]:
    """From 1, as the source counts."""
    run_length = table.run_length if isinstance(table, Prepared) else 1
    return list((np.asarray(rows, np.int64) // run_length + 1).tolist())


def row_name(table: Table, row: int) -> str:
    """As an exclusion is written: 3, or 3:rep2 for one cell of a stack."""
    row, column = table.source_of(row) if isinstance(table, Prepared) else (row, "")
    return f"{row + 1}:{column}" if column else str(row + 1)


def row_in_words(table: Table, row: int, line: int) -> str:
    """'row 15 (line 6)', or for a plate 'row 15 (line 6, B3)'."""
    well = table.find("well") if table.reading.is_plate else None
    details = ", ".join(filter(None, (f"line {line}" if line else "", well.text(row) if well else "")))
    return f"row {row_name(table, row)}" + (f" ({details})" if details else "")
