"""The text columns that name and colour the points."""

from handfit.data import Column, Table
from handfit.errors import InputError


def label_column(table: Table, spec: str) -> Column | None:
    """The chosen column, else the first text column that tells every row apart."""
    if spec:
        return table.column(spec)
    return next(
        (each for each in table.columns if each.kind == "text" and len(each.levels) == len(table)), None
    )


def row_label(table: Table, spec: str, row: int) -> str:
    column = table.find(spec) if spec else label_column(table, "")
    name = column.text(row) if column else ""
    return f"{name} (row {row + 1})" if name else f"row {row + 1}"


def colour_column(table: Table, spec: str) -> Column:
    column = table.column(spec)
    if column.kind != "text":
        raise InputError(f"Points are coloured by a text column, and {column.name} is not one.")
    return column
