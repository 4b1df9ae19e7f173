"""What the dialogs say of columns, and which they propose.

A proposal is only where a list's cursor starts.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from handfit.analysis.cache import CHANGE_ROWS, if_ready
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.rows.subset import span
from handfit.app.state.prompt import Choice
from handfit.app.state.session import Session
from handfit.arrays import Floats
from handfit.data import Column, Table
from handfit.data.spelling.names import split_unit
from handfit.digits import number
from handfit.model import quote
from handfit.remedies import remedy
from handfit.text import counted

_ERROR_WORD = re.compile(r"err(ors?)?|unc\w*|sig(ma)?|1?[sσ]|sd|sem?|std(dev|ev|err)?|[deu]")
_MOST_JUDGED = 40  # columns; a wider table holds wells or wavelengths
_SAMPLE_ROWS = 5_000


def axes_of(session: Session) -> Mapping[str, Quantity]:
    """What x and y mean, as far as they are chosen."""
    return if_ready(lambda: session.analysis.binding.chosen) or {}


def about_column(column: Column) -> str:
    if column.refusal:
        return f"can be read two ways: see {remedy('view_reading')}"
    if column.kind == "text":
        return counted(len(column.levels), "value")
    if not 0 < len(column.values) <= CHANGE_ROWS:
        return column.unit
    ends = span(column.values)
    if column.clock:
        return " to ".join(map(column.clock.format, ends))
    return f"{number(ends[0])} to {number(ends[1])} {column.unit}".rstrip()


def column_choices(columns: Iterable[Column], about: str = "") -> list[Choice]:
    return [Choice(each.name, about + about_column(each), fill=quote(each.name)) for each in columns]


def error_column(table: Table, name: str) -> str:
    """The column that is named as its error, such as mass_sd or errMass, or a bare sd that follows it."""

    names = [each.name for each in table.columns[:_MOST_JUDGED] if each.kind != "text"]
    own = _stem(name)
    for before, other in zip(["", *names], names, strict=False):
        rest = _stem(other).replace(own, "", 1)
        is_tied = rest != _stem(other) or (before == name and len(rest) > 1)
        if other != name and is_tied and _ERROR_WORD.fullmatch(rest):
            return other
    return ""


@lru_cache(maxsize=2 * _MOST_JUDGED)
def _stem(name: str) -> str:
    return re.sub(r"[\W_]", "", split_unit(name)[0].casefold())


def measured_columns(table: Table) -> list[Column]:
    """The likely x and y: no constants, errors or numbers of animals, as long as two are left."""
    columns = [each for each in table.columns if each.kind != "text" and not each.is_index]
    if len(columns) > _MOST_JUDGED:
        return columns
    errors = {error_column(table, each.name) for each in columns}
    for is_unlikely in (lambda each: each.name in errors or len(_levels(each)) < 2, _numbers_groups):
        likely = [each for each in columns if not is_unlikely(each)]
        columns = likely if len(likely) > 1 else columns
    return columns


def _levels(column: Column) -> Floats:
    values = column.values[:: len(column.values) // _SAMPLE_ROWS + 1]
    return np.unique(values[np.isfinite(values)])


def _numbers_groups(column: Column) -> bool:
    """1, 1, 2, 2, 3, 3."""
    levels = _levels(column)
    return 2 * len(levels) <= len(column.values) and np.array_equal(levels, np.arange(1, len(levels) + 1))
