"""Row by row: what each one is called and used for, and what a curve makes of it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from handfit.analysis.rows.row_groups import Group
from handfit.analysis.rows.selection import Rows
from handfit.analysis.rows.subset import Subset
from handfit.analysis.steps.prepared import row_name
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Column, Table
from handfit.errors import InputError
from handfit.fitting import Curve


class Listing(NamedTuple):
    y: Floats  # the response as it is scored; NaN for a row that cannot be used
    fitted: Floats
    residuals: Floats
    uses: list[str]


def list_rows(rows: Rows, wanted: Ints, curve: Curve | None, of_test_file: bool = False) -> Listing:
    """The cost is that of the rows wanted, whatever the size of the table."""
    y, fitted, residuals = np.full((3, len(wanted)), np.nan)
    uses = np.full(len(wanted), "left out", dtype=object)
    split = rows.test is not None
    subsets = (rows.train, "train" if split else "used"), (rows.test, "test"), (rows.excluded, "excluded")
    for subset, use in subsets:
        if not subset or (subset.table is not rows.train.table) != of_test_file:
            continue
        present, places = places_in(subset, wanted)
        sample = subset.sample.take(places)
        y[present], uses[present] = sample.y, use
        if curve and len(sample):
            found = rows.objective.residuals(sample, curve)
            fitted[present], residuals[present] = found.fitted, found.raw
        if subset is rows.train and rows.folds is not None:
            uses[present] = [f"fold {fold + 1}" for fold in rows.folds[places].tolist()]
    if len(rows.unknowns) and not of_test_file:
        uses[places_in(rows.unknowns, wanted)[0]] = "unknown"
    return Listing(y, fitted, residuals, uses.tolist())


def places_in(subset: Subset, wanted: Ints) -> tuple[Mask, Ints]:
    """Which of the table's rows are in this subset, and where."""
    if subset.picked is None:
        return np.ones(len(wanted), dtype=bool), wanted
    places = np.searchsorted(subset.rows, wanted)
    present = places < len(subset)
    present[present] = subset.rows[places[present]] == wanted[present]
    return present, places[present]


def naming_column(table: Table) -> Column | None:
    """Unless one is chosen: the first text column that tells every row apart."""
    return next(
        (each for each in table.columns if each.kind == "text" and len(each.levels) == len(table)), None
    )


def row_label(table: Table, spec: str, row: int) -> str:
    column = table.find(spec) if spec else naming_column(table)
    name = column.text(row) if column else ""
    return f"{name} (row {row_name(table, row)})" if name else f"row {row_name(table, row)}"


def colour_column(table: Table, spec: str) -> Column:
    column = table.column(spec)
    if column.kind != "text":
        raise InputError(f"Points are coloured by a text column, and {column.name} is not one.")
    return column


def list_groups(
    groups: Iterable[Group], wanted: Ints, curve_of: Callable[[str], Curve | None], of_test_file: bool = False
) -> tuple[Listing, list[str]]:
    """The groups have one y. Also gives the name of each row's group."""
    y, fitted, residuals = np.full((3, len(wanted)), np.nan)
    uses, names = np.full(len(wanted), "left out", dtype=object), np.full(len(wanted), "", dtype=object)
    order = np.argsort(wanted)
    for group in groups if len(wanted) else ():
        rows = group.rows if isinstance(group.rows, Rows) else None
        places = (rows.test.rows if rows and rows.test else order[:0]) if of_test_file else group.places
        own = order if places is None else order[_found(places, wanted[order])]
        names[own] = group.name
        if rows and len(own):
            found = list_rows(rows, wanted[own], curve_of(group.name), of_test_file)
            y[own], fitted[own], residuals[own] = found.y, found.fitted, found.residuals
            uses[own] = found.uses
    return Listing(y, fitted, residuals, uses.tolist()), names.tolist()


def _found(places: Ints, wanted: Ints) -> Ints:
    """Where among the wanted rows a group's rows are. Both rise."""
    near = places[np.searchsorted(places, wanted[0]) : np.searchsorted(places, wanted[-1], "right")]
    at = np.searchsorted(wanted, near)
    return np.asarray(at[wanted[at] == near])
