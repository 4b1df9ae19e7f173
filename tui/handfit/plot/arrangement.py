"""Where each of many small plots goes: as the wells of a plate, or else in rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from handfit.data import well_at, well_name

Place = tuple[int, int]  # a row and a column

_FEWEST_WELLS = 7


@dataclass(frozen=True)
class Arrangement:
    places: list[Place]
    row_names: Sequence[str] = ()  # of a plate
    column_names: Sequence[str] = ()

    @property
    def rows(self) -> int:
        return max(row for row, _ in self.places) + 1

    @property
    def columns(self) -> int:
        return max(column for _, column in self.places) + 1


def as_plate(names: Sequence[str]) -> Arrangement | None:
    """If the names are those of wells. Rows and columns with no well are left out."""
    wells = [well for name in names if (well := well_at(name))]
    rows, columns = sorted({row for row, _ in wells}), sorted({column for _, column in wells})
    if len(set(wells)) < max(len(names), _FEWEST_WELLS) or len(rows) < 2:  # S1, S2, S3 are samples
        return None
    places = [(rows.index(row), columns.index(column)) for row, column in wells]
    return Arrangement(
        places, [well_name((row, 0))[:-1] for row in rows], [str(each + 1) for each in columns]
    )


def in_columns(count: int, columns: int) -> Arrangement:
    return Arrangement([divmod(index, columns) for index in range(count)])


def in_rows(count: int, shape: float) -> Arrangement:
    """`shape` is the width of the room over its height, each counted in plots of a pleasing shape."""
    columns = max(range(1, count + 1), key=lambda each: min(shape / each, 1 / math.ceil(count / each)))
    return in_columns(count, columns)


def nearest_ahead(places: Iterable[Place], here: Place, down: int, right: int) -> Place:
    """Where an arrow key leads. Sideways, it keeps to its row."""
    ahead = [
        (row, column)
        for row, column in places
        if (row - here[0]) * down > 0 or (row == here[0] and (column - here[1]) * right > 0)
    ]
    return min(ahead, key=lambda each: (abs(each[0] - here[0] - down), abs(each[1] - here[1])), default=here)
