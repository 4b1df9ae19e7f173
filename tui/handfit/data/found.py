"""A table found in a source of any format, and the choice among several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handfit.data.columns.body import Body
from handfit.data.layout.header_lines import Header
from handfit.data.notes import Notes
from handfit.data.spelling.names import matches, tidy
from handfit.errors import InputError
from handfit.text import counted, inert, listing

RawLine = tuple[int, str, str]


class NoTable(InputError):
    """The source holds no rows of data, or none yet."""


@dataclass(frozen=True)
class Found:
    body: Body
    weight: float
    """The heaviest table is read unless the user picks another."""
    report: Callable[[Notes], Sequence[RawLine]]
    """Notes how the table was found, and returns a sample of its lines."""
    title: str = ""
    """The name of its sheet or object."""
    place: str = ""
    header: Header | None = None

    @property
    def description(self) -> str:
        where = ", ".join(filter(None, (tidy(self.title), self.place)))
        names = listing([tidy(name)[:24] for name in self.body.names if name], limit=3)
        parts = (counted(self.body.rows, "row"), names and f"of {names}", where and f"({where})")
        return " ".join(filter(None, parts))


def choose(tables: Sequence[Found], wanted: str, notes: Notes) -> Found:
    """The table that `--table` names, else the largest, in which case the others are named in a warning."""
    numbered = [f"{number}: {table.description}" for number, table in enumerate(tables[:50], 1)]
    indices: Sequence[int] = range(len(tables))
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(tables):
        indices = [int(wanted) - 1]
    elif wanted:
        titles = [table.title for table in tables]
        named = {titles[index] for index in matches(wanted, titles, ())}
        indices = [index for index in indices if titles[index] in named]
        if not indices:
            raise InputError(
                f"There is no table '{inert(wanted)}'. --table can be {_some(numbered, len(tables))}."
            )
    best = max(indices, key=lambda index: (tables[index].weight, len(tables[index].body.names), -index))
    notes.judge("table", f"table {best + 1} of {len(tables)}", in_summary=len(tables) > 1)
    if len(indices) > 1:
        others = [text for index, text in enumerate(numbered) if index != best]
        notes.warn(
            f"There are {len(tables):,} tables. Read table {best + 1}: {tables[best].description}. "
            f"Choose another with --table {_some(others, len(tables) - 1)}."
        )
    return tables[best]


def _some(descriptions: Sequence[str], total: int, limit: int = 5) -> str:
    return "; ".join(descriptions[:limit]) + (f"; and {total - limit:,} more" if total > limit else "")
