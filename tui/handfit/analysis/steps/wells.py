"""A table's rows as the wells of plates."""

from typing import NamedTuple

import numpy as np

from handfit.analysis.steps.labels import holds_wells
from handfit.arrays import Ints
from handfit.data import Column, Table, well_at
from handfit.data.layout.wells import Well


class PlateRows(NamedTuple):
    """A well may have many rows, as for many times or plates. The nth row of each well makes the nth page."""

    column: Column
    wells: list[Well]  # by level
    places: dict[Well, Ints]  # the rows of each, rising

    @property
    def shape(self) -> tuple[int, int]:
        return max(row for row, _ in self.places) + 1, max(column for _, column in self.places) + 1

    @property
    def pages(self) -> int:
        return max(map(len, self.places.values()))

    def place_of(self, row: int) -> tuple[Well, int]:
        """A row's well and page. A row that has no well counts as the first."""
        if np.isnan(code := self.column.values[row]):
            return min(self.places), 0
        well = self.wells[int(code)]
        return well, int(np.searchsorted(self.places[well], row))

    def page(self, index: int) -> dict[Well, int]:
        return {well: int(rows[index]) for well, rows in self.places.items() if index < len(rows)}


def well_column(table: Table) -> Column | None:
    """S1, S2 and S3 are samples: a plate has two rows of wells at least."""
    return next(
        (
            each
            for each in table.columns
            if holds_wells(each) and len({level[0] for level in each.levels}) > 1
        ),
        None,
    )


def plate_rows(column: Column) -> PlateRows:
    wells = [well_at(level) or (0, 0) for level in column.levels]
    order = np.argsort(column.values, kind="stable")
    starts = np.searchsorted(column.values[order], np.arange(len(wells) + 1) - 0.5)
    places: dict[Well, Ints] = {}
    for well, start, end in zip(wells, starts, starts[1:], strict=False):
        if end > start:  # A1 and A01 are one well
            places[well] = np.union1d(places[well], order[start:end]) if well in places else order[start:end]
    return PlateRows(column, wells, places)
