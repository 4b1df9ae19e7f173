"""Files to tables. pandas lives here, and is imported only for large files.

`read` drives it: `formats` turns bytes into lines or rows, `layout` finds the tables among the lines,
`columns` converts their cells, and `assemble` makes the Table and what the user must hear about it.
All of them know a cell's possible spellings from `spelling`.
"""

from handfit.data.clock import Clock
from handfit.data.data_table import Column, Reading, Table
from handfit.data.follow import Follower, Growth, Spool
from handfit.data.layout.wells import well_at, well_name
from handfit.data.matching import alike_columns, in_units_of, only_second_is_set, table_holding
from handfit.data.read import column_names, looks_like_table, read_map, read_table, read_tables, written_rows
from handfit.data.read_options import READ_OPTIONS, ReadOption, ReadOptions
from handfit.data.typed_cells import numbers_table, with_edits

__all__ = [
    "READ_OPTIONS",
    "Clock",
    "Column",
    "Follower",
    "Growth",
    "ReadOption",
    "ReadOptions",
    "Reading",
    "Spool",
    "Table",
    "alike_columns",
    "column_names",
    "in_units_of",
    "looks_like_table",
    "numbers_table",
    "only_second_is_set",
    "read_map",
    "read_table",
    "read_tables",
    "table_holding",
    "well_at",
    "well_name",
    "with_edits",
    "written_rows",
]
