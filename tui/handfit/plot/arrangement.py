"""Where each of many small plots goes: as the wells of a plate, or else in rows."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

_WELL = re.compile(r"([A-Pa-p])0?([1-9]|1\d|2[0-4])")
_FEWEST_WELLS = 7


@dataclass(frozen=True)
class Arrangement:
    places: list[tuple[int, int]]  # the row and the column of each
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
    found = [_WELL.fullmatch(name) for name in names]
    wells = [(each[1].upper(), int(each[2])) for each in found if each]
    if len(set(wells)) < max(len(names), _FEWEST_WELLS):
        return None
    letters, numbers = sorted({letter for letter, _ in wells}), sorted({number for _, number in wells})
    if len(letters) < 2:
        return None  # S1, S2, S3 are samples
    places = [(letters.index(letter), numbers.index(number)) for letter, number in wells]
    return Arrangement(places, letters, list(map(str, numbers)))


def in_rows(count: int, shape: float) -> Arrangement:
    """`shape` is the width of the room over its height, each counted in plots of a pleasing shape."""
    columns = max(range(1, count + 1), key=lambda each: min(shape / each, 1 / math.ceil(count / each)))
    return Arrangement([divmod(index, columns) for index in range(count)])
