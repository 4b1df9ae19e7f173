"""A table found in a source of any format, and the choice among several."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from handfit.data.columns.body import Body
from handfit.data.columns.number_column import NumberCollector
from handfit.data.notes import Notes, quoted
from handfit.data.spelling.names import NameIndex, tidy
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import counted, inert, listing

RawLine = tuple[int, str, str]

_LONGEST_RAW_LINE = 400


class NoTable(InputError):
    """The source holds no rows of data, or none yet."""


@dataclass(frozen=True)
class FoundTable:
    body: Body
    weight: float
    """The heaviest table is read unless the user picks another."""
    report: Callable[[Notes], Sequence[RawLine]] = lambda notes: ()
    """Notes how the table was found, and returns a sample of its lines."""
    title: str = ""
    """The name of its sheet or object."""
    place: str = ""
    index: int = 0
    """The position of a column that the format says only numbers the rows."""
    is_hidden: bool = False
    heading: str = ""
    """The title above it."""
    is_settings: bool = False
    """It is a list of named values, which is no rival to a table. It still has a number."""

    def described(self, with_span: bool = False) -> str:
        where = ", ".join(filter(None, (tidy(self.title), "hidden" if self.is_hidden else "", self.place)))
        spans = [self._span() if with_span else ""]
        names = [tidy(name)[:24] + span for name, span in zip_longest(self.body.names, spans, fillvalue="")]
        listed = listing([name.strip() for name in names if name], limit=3)
        parts = (
            self.heading and f"{quoted(self.heading)},",
            counted(self.body.rows, "row"),
            listed and f"of {listed}",
            where and f"({where})",
        )
        return " ".join(filter(None, parts))

    def _span(self) -> str:
        """From where to where its first column runs."""
        self.body.flush()
        first = self.body.collectors[0]
        ends = first.ends if isinstance(first, NumberCollector) else ()
        return f" ({ends[0]:g} to {ends[1]:g})" if ends else ""


def descriptions(tables: Sequence[FoundTable]) -> list[str]:
    """Tables whose titles and names are all the same, such as spectra, say what range they cover."""
    keys = [(each.title, each.heading, *each.body.names) for each in tables]
    counts = Counter(keys)
    return [each.described(with_span=counts[key] > 1) for each, key in zip(tables, keys, strict=True)]


def raw_line(number: int, text: str, role: str) -> RawLine:
    """One of the sample in `Reading.raw`."""
    return number, inert(text[:_LONGEST_RAW_LINE].expandtabs()), role


def ranked(tables: Sequence[FoundTable]) -> list[int]:
    """The indices of the tables, the likeliest to be wanted first."""
    merits = [(not table.is_hidden, table.weight, len(table.body.names)) for table in tables]
    return sorted(range(len(tables)), key=merits.__getitem__, reverse=True)


def rivals(tables: Sequence[FoundTable], chosen: int) -> list[int]:
    """The indices of the tables that are worth naming beside this one, itself included."""
    return [at for at, table in enumerate(tables) if tables[chosen].is_settings or not table.is_settings]


def choose(tables: Sequence[FoundTable], wanted: str, notes: Notes) -> int:
    """The index of the table that is named, else of the likeliest. A warning then names the others."""
    described = descriptions(tables)
    numbered = [f"{number}: {text}" for number, text in enumerate(described[:50], 1)]
    indices = ranked(tables)
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(tables):
        indices = [int(wanted) - 1]
    elif wanted:
        named = set(NameIndex([table.title for table in tables]).matches(wanted))
        named = named or set(NameIndex([table.heading for table in tables]).matches(wanted))
        indices = [index for index in indices if index in named]
        if not indices:
            choices = _some(numbered, len(tables))
            raise InputError(f"There is no table '{inert(wanted)}'. {remedy('table')} can be {choices}.")
    best = indices[0]
    if len(real := rivals(tables, best)) > 1 and len(set(indices) & set(real)) > 1:
        others = [numbered[index] for index in real if index != best and index < len(numbered)]
        notes.warn(
            f"There are {len(real):,} tables. Read table {best + 1}: {described[best]}. "
            f"Choose another with {remedy('table')} {_some(others, len(real) - 1)}."
        )
    return best


def _some(descriptions: Sequence[str], total: int, limit: int = 5) -> str:
    return "; ".join(descriptions[:limit]) + (f"; and {total - limit:,} more" if total > limit else "")
