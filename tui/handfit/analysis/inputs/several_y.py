"""What `-y` may name: a column, an expression, or several columns by a list, a pattern or a range."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from handfit.analysis.inputs.quantities import numeric_quantity, schema_of, split_list
from handfit.data import Column, Table
from handfit.errors import InputError
from handfit.model import parse_expression
from handfit.text import listing, natural_key


def y_columns(table: Table, specs: Iterable[str], reserved: Collection[str] = ()) -> tuple[str, ...]:
    """Patterns and ranges pass over text, and over the `reserved` columns, such as x."""
    taken = {column.name for spec in reserved if (column := table.find(spec))}
    return tuple(dict.fromkeys(name for spec in specs for name in _named(table, spec, taken)))


def _named(table: Table, spec: str, taken: set[str]) -> list[str]:
    if column := table.find(spec):
        return [column.name]
    found = _range(table, spec)
    if found is None and _is_expression(table, spec):
        return [numeric_quantity(table, spec).name]
    if found is None and len(items := split_list(spec)) > 1:
        return [name for item in items for name in _named(table, item, taken)]
    if found is None and re.search(r"[*?]", spec):
        pattern = spec.casefold().replace("[", "[[]")
        found = [each for each in table.columns if fnmatchcase(each.name.casefold(), pattern)]
        if not found and not (spec.strip("*") != spec or "?" in spec):
            found = None  # more like a product with a misspelt name
    if found is None:
        return [numeric_quantity(table, spec).name]
    if not (names := [each.name for each in found if each.kind != "text" and each.name not in taken]):
        columns = listing([each.name for each in table.columns], limit=20)
        raise InputError(f"'{spec}' matches no column of numbers besides x. The columns are {columns}.")
    return sorted(names, key=natural_key) if names == sorted(names) else names


def _range(table: Table, spec: str) -> list[Column] | None:
    """2-97 by position, or A1:H12 by name. Between names, a minus is a subtraction."""
    ends = re.fullmatch(r"\s*(\d{1,9})\s*-\s*(\d{1,9})?\s*", spec) or re.fullmatch(
        r"(.+?)(?::|\.\.)(.+)", spec
    )
    if not ends:
        return None
    final = max(table.columns, key=lambda each: each.position)
    first, last = (table.find(each.strip().strip("`")) if each else final for each in ends.groups())
    if first and last:
        low, high = sorted((first.position, last.position))
        return [each for each in table.columns if low <= each.position <= high]
    if ends[1].isdecimal():
        raise InputError(f"'{spec}' goes beyond the columns, which are numbered 1 to {final.position}.")
    return None


def _is_expression(table: Table, spec: str) -> bool:
    try:
        parse_expression(spec, schema_of(table))
    except InputError:
        return False
    return True
