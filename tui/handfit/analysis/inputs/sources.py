"""From a Source to its Table, and the catalogue of the bundled data sets."""

import tomllib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handfit.analysis.inputs.simulation import simulated_rows
from handfit.analysis.inputs.stacking import StackedTable, labels_for, stacked
from handfit.data import (
    ReadOptions,
    Spool,
    Table,
    in_units_of,
    numbers_table,
    read_table,
    read_tables,
    table_holding,
    written_rows,
)
from handfit.errors import InputError
from handfit.progress import Progress, stage, unwatched
from handfit.text import closest
from handfit.workspace import Simulation, Source

PIPE_NAME = "piped data"
ALL_TABLES = "all"
# For a table that handfit wrote itself, the reader is left nothing to judge: -999 is a number.
OWN_CSV = ReadOptions(
    separator="comma",
    header="1",
    lines="1-",
    decimal="point",
    comments="none",
    row_names="no",
    missing="none",
    totals="keep",
)


class Dataset(NamedTuple):
    name: str
    about: str
    question: str
    x: str
    y: str
    units: dict[str, str]
    source: str
    terms: str

    def read(self) -> bytes:
        return (files("handfit.datasets") / f"{self.name}.csv").read_bytes()


@cache
def datasets() -> dict[str, Dataset]:
    entries = tomllib.loads((files("handfit.datasets") / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Dataset(name, **entry) for name, entry in entries.items()}


def source_named(name: str, options: ReadOptions, follow: bool = False) -> Source:
    """A file of that name wins over a bundled data set."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if name in datasets() and not path.is_file():
        return Source("bundled", name, options)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no file or data set named '{name}'. {_way_out(path)}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot open '{name}': {getattr(error, 'strerror', error)}.") from None
    return Source("file", str(path.absolute()), options, follow)


def _way_out(path: Path) -> str:
    neighbours = [each.name for each in path.parent.glob("*")]
    guess = closest(path.name, [*datasets(), *neighbours], 0.75)
    return f"Did you mean {guess}?" if guess else "Check the path; `handfit datasets` lists the data sets."


def title_of(source: Source) -> str:
    names = {"file": Path(source.name).name, "bundled": source.name, "piped": PIPE_NAME, "typed": "typed in"}
    if source.others:
        return f"{names['file']} and {len(source.others):,} more"
    return source.name if source.kind == "estimates" else names.get(source.kind, "simulated")


def is_stacked(source: Source) -> bool:
    return bool(source.others) or source.options.table == ALL_TABLES


def load_table(source: Source, pipe: Spool | None = None, progress: Progress = unwatched) -> Table:
    title = title_of(source)
    if source.kind == "typed":
        return numbers_table(title, {name: np.empty(0) for name in source.columns})
    if source.kind == "simulated":
        x, y = simulated_rows(source.simulation or Simulation())
        return numbers_table(title, {"x": x, "y": y})
    if source.kind == "bundled":
        return _bundled(source)
    if source.kind == "estimates":
        return read_table(source.content.encode(), title, source.options)
    if source.others:
        return _of_files(source, progress)
    if source.name:
        return _read(Path(source.name), title, source.options, progress)
    if pipe is None:
        raise InputError("The piped data was not kept with this workspace. Pipe it in again.")
    pipe.wait(progress)
    return _read(pipe.read(), title, source.options, progress)


def _read(content: Path | bytes, title: str, options: ReadOptions, progress: Progress) -> Table:
    if options.table != ALL_TABLES:
        return read_table(content, title, options, progress)
    tables = read_tables(content, title, replace(options, table=""), progress)
    return stacked(title, tables, "table", options)


def _of_files(source: Source, progress: Progress) -> StackedTable:
    """With all the tables of each, a label names the file and the table."""
    paths = [source.name, *source.others]
    tables, path_of = {}, {}
    for index, (file, path) in enumerate(zip(labels_for(paths), map(Path, paths), strict=True)):
        share = stage(progress, index / len(paths), (index + 1) / len(paths))
        table = _read(path, path.name, source.options, share)
        for name, part in (table.parts if isinstance(table, StackedTable) else {"": table}).items():
            label = f"{file} {name}".strip()
            tables[label], path_of[label] = part, paths[index]
    return replace(stacked(title_of(source), tables, "file", source.options), paths=path_of)


def cells_as_written(
    table: Table, source: Source, pipe: Spool | None, progress: Progress
) -> Iterator[list[str]] | None:
    """Each row's cells, from reading the source again. None if the table is all that there is."""
    content: Path | bytes
    if source.kind == "bundled":
        content = datasets()[source.name].read()
    elif source.kind in ("file", "piped") and source.name and Path(source.name).is_file():
        content = Path(source.name)
    elif source.kind == "piped" and pipe:
        content = pipe.read()
    else:
        return None
    if isinstance(table, StackedTable):
        return _stack_as_written(table, source, content)
    return written_rows(table, content, source.options, progress)


def _stack_as_written(stack: StackedTable, source: Source, first: Path | bytes) -> Iterator[list[str]]:
    """A column that was converted is given in the unit that the stack's header names."""
    options = replace(source.options, table="") if source.options.table == ALL_TABLES else source.options
    for label, part in stack.parts.items():
        content = Path(stack.paths[label]) if source.others else first
        for row, line in enumerate(written_rows(part, content, options)):
            cells = {
                column.name: column.text(row) if column.is_converted else text
                for column, text in zip(part.columns, line, strict=True)
            }
            yield [*(cells.get(column.name, "") for column in stack.columns[:-1]), label]


def spelling_of(options: ReadOptions) -> ReadOptions:
    """How cells are spelt, which carries over to any other file."""
    spelling = ("decimal", "brackets", "percent", "convert", "missing", "dates", "years_from", "clock")
    return ReadOptions(**{field: getattr(options, field) for field in spelling})


def options_for_test_file(options: ReadOptions) -> ReadOptions:
    """Which way its variables run carries over too; where its table lies does not."""
    carried = {field: getattr(options, field) for field in ("transpose", "plate", "hidden", "rules")}
    return replace(spelling_of(options), **carried)


def load_test_table(
    path: Path, *, like: Table, options: ReadOptions, columns: Sequence[str], progress: Progress
) -> Table:
    """The file's table that has these columns, in the units of `like`, which was read with `options`."""
    options = options_for_test_file(options)
    table = read_table(path, path.name, options, progress)
    if number := table_holding(table, columns):
        table = read_table(path, path.name, replace(options, table=number), progress)
    return in_units_of(table, like)


def table_before_growth(source: Source, fingerprint: str) -> Table | None:
    """The file as it was when it had this fingerprint, if it has only been appended to since."""
    if is_stacked(source):
        return None
    try:
        size = int(fingerprint.partition("-")[0], 16)
        with Path(source.name).open("rb") as stream:
            beginning = stream.read(min(size, Path(source.name).stat().st_size))
    except (OSError, ValueError):
        return None
    table = read_table(beginning, title_of(source), source.options)
    return table if table.fingerprint == fingerprint else None


def _bundled(source: Source) -> Table:
    if source.name not in datasets():
        raise InputError(f"There is no data set named '{source.name}'; `handfit datasets` lists them.")
    dataset = datasets()[source.name]
    table = read_table(dataset.read(), dataset.name, source.options)
    columns = tuple(replace(each, unit=dataset.units.get(each.name, "")) for each in table.columns)
    return replace(table, columns=columns)


def stamp_of(path: Path | None) -> Hashable:
    """Changes with the file, so that no result outlives the rows that it was for."""
    try:
        facts = path.stat() if path else None
    except (OSError, ValueError):
        return None  # reading it will say what is wrong
    return facts and (facts.st_size, facts.st_mtime_ns)
