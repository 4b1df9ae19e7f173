"""A group's rows as a table of their own, so that choosing among them costs only their number."""

from dataclasses import dataclass, field, replace

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.data import Column, Table


@dataclass(frozen=True, eq=False)
class Excerpt(Table):
    whole: Table = field(kw_only=True)
    places: Ints = field(kw_only=True)  # in the whole, rising

    def lines(self, rows: Ints) -> Ints:
        return self.whole.lines(self.places[rows])

    def column(self, spec: str) -> Column:
        """A summary is of the whole table, whichever group asks."""
        return self.find(spec) or self.whole.column(spec).at(self.places)


def excerpt_of(table: Table, places: Ints | None) -> Table:
    """None is all the rows."""
    if places is None:
        return table
    columns = tuple(column.at(places) for column in table.columns)
    return Excerpt(table.name, columns, table.reading, table.fingerprint, whole=table, places=places)


def with_values(table: Table, values: dict[str, Floats]) -> Table:
    """As an excerpt, so that a summary such as mean(y) is still that of the table as it was."""
    rows = table if isinstance(table, Excerpt) else excerpt_of(table, np.arange(len(table)))
    columns = (
        replace(each, values=values[each.name]) if each.name in values else each for each in rows.columns
    )
    return replace(rows, columns=tuple(columns))


def whole_of(table: Table) -> Table:
    return table.whole if isinstance(table, Excerpt) else table


def own_rows(table: Table) -> Ints | slice:
    """Picks this table's rows from an array over the whole."""
    return table.places if isinstance(table, Excerpt) else slice(None)
