"""The groups of a table: by the cells of some columns, by several y, or both. With neither there is one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handfit.analysis.inputs.binding import Binding, bind
from handfit.analysis.inputs.quantities import (
    ColumnRefused,
    label_column,
    matching_rows,
    schema_of,
    usable_column,
)
from handfit.analysis.inputs.stacking import files_as_groups
from handfit.analysis.rows.excerpt import excerpt_of
from handfit.analysis.rows.responses import labelled_response, response_columns
from handfit.analysis.rows.selection import Rows, select_rows
from handfit.analysis.rows.subjects import Subjects
from handfit.analysis.rows.usable import Levels
from handfit.analysis.steps.labels import with_words_as_levels
from handfit.analysis.steps.prepared import Prepared, row_numbers
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Column, Table
from handfit.errors import HandfitError, InputError
from handfit.fitting.objectives.censored import Censored
from handfit.model import Model, parse_model
from handfit.progress import Progress
from handfit.text import counted, listing, natural_key
from handfit.workspace import Setup

MOST_GROUPS = 5_000

Cells = tuple[str, ...]


class Group(NamedTuple):
    name: str
    y: str  # its column, where there are several
    cells: Cells  # what its rows hold in the columns that group them
    places: Ints | None  # of those rows; None for all
    binding: Binding
    rows: Rows | HandfitError
    experiment: str = ""  # among the responses of a system, its name without that of the response


@dataclass(frozen=True, eq=False)
class Groups:
    each: tuple[Group, ...]
    by: tuple[str, ...]
    ungrouped: int  # rows that lack a cell to be grouped by
    names: frozenset[str] = frozenset()  # of groups and experiments, also those that the filter leaves no row
    unmodelled: tuple[str, ...] = ()  # the labels that a system has no equation for
    without_x: tuple[str, ...] = ()  # the labels with no x but 0, such as a plate's blanks and controls

    def __len__(self) -> int:
        return len(self.each)

    def __iter__(self) -> Iterator[Group]:
        return iter(self.each)

    def named(self, name: str) -> Group:
        """Or else the first that has rows."""
        return self.each[self.index(name)]

    def index(self, name: str) -> int:
        return self._indices.get(name, self._first_usable)

    @cached_property
    def usable(self) -> dict[str, Rows]:
        return {group.name: group.rows for group in self.each if isinstance(group.rows, Rows)}

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {group.name: index for index, group in enumerate(self.each)}

    @cached_property
    def _first_usable(self) -> int:
        return self._indices[next(iter(self.usable), self.each[0].name)]


def find_groups(
    table: Prepared,
    binding: Binding,
    setup: Setup,
    by: Sequence[str],
    test_table: Table | None,
    fold: int | None,
    progress: Progress,
) -> Groups:
    """`binding` is that of the first y. A label that the filter leaves no row, or no x, is no group."""
    model, columns = binding.model, [usable_column(table, name) for name in by]
    by = tuple(each.name for each in columns)
    ys = (response_columns(model) if model.has_responses else setup.grouping.columns) or [""]
    parts = _partition(columns, len(ys))
    tables = {cells: excerpt_of(table, places) for cells, places in parts.items()}
    tests = rows_of_groups(test_table, by, parts) if test_table is not None else {}
    marks = table.rows_marked(tuple(dict.fromkeys(setup.excluded)))
    subjects = (
        Subjects.named_by(with_words_as_levels(label_column(table, setup.subject))) if setup.subject else None
    )
    levels, count = _levels_of_groups(columns, tables, binding, setup.where), len(parts) * len(ys)
    without_x = _without_x(table, parts, binding, setup)
    groups: dict[str, Group] = {}
    names, unmodelled, left_out = set[str](), dict[str, None](), dict[str, None]()
    for y in ys:
        own, own_binding, refusal = _for_y(table, setup, binding, y)
        excluded = [row for row, only in marks if only in ("", own.y)]
        for cells, excerpt in tables.items():
            progress(len(groups) / count)
            name, bound = ", ".join(filter(None, (y, *cells))), own_binding
            experiment = ", ".join(cells) if model.has_responses else ""
            if model.system and model.system.labels_in:
                response, others = labelled_response(model, by, cells)
                if response is None:
                    unmodelled[cells[by.index(model.system.labels_in)]] = None
                    continue
                experiment = others if model.has_responses else ""
                bound = _for_model(table, own, binding, model.of_response(response))[0]
            names |= {name, experiment or name}
            may_vanish = own.where and count > 1 and not refusal
            if may_vanish and not matching_rows(excerpt, own.where, own_binding.chosen).any():
                continue
            if cells in without_x:
                left_out[" ".join(cells)] = None
                continue
            formula, test = (
                setup.formula_of(name),
                None if test_table is None else excerpt_of(test_table, tests[cells]),
            )
            try:
                if formula != setup.model:
                    bound = own_binding._replace(model=parse_model(formula, schema_of(table)))
                rows: Rows | HandfitError = refusal or select_rows(
                    table, excerpt, bound, replace(own, model=formula), excluded, test, fold, levels, subjects
                )
            except InputError as error:
                rows = _refused_in_file(table, setup, cells, bound.columns) or error.with_traceback(None)
            groups[name] = Group(name, y, cells, parts[cells], bound, rows, experiment)
    if not groups:
        select_rows(table, table, binding, setup, [], test_table, fold)  # says what is wrong with the filter
        raise InputError(f"No row has a value of {listing(by)} to group it by.")
    found, ungrouped = _with_one_objective(list(groups.values())), _ungrouped(table, parts, setup, binding)
    if ungrouped and all(
        len({*row_numbers(table, each)}) == 1 for each in parts.values() if each is not None
    ):
        raise InputError(
            f"Each {listing(by)} is written in one row only, and is missing in {counted(ungrouped, 'row')}. "
            "If a label holds for the rows under it, fill it down in the file."
        )
    return Groups(found, by, ungrouped, frozenset(names), (*unmodelled,), (*left_out,))


def _without_x(
    table: Prepared, parts: dict[Cells, Ints | None], binding: Binding, setup: Setup
) -> set[Cells]:
    """A whole file with no x is a failure to report, and so are unknowns that have no standards."""
    if not setup.grouping.by:
        return set()
    has_x = rows_with_x(table, binding, setup)
    for each in binding.predictors if setup.unknowns else ():
        has_x |= np.isnan(each.values(table))
    lacking = {cells for cells, places in parts.items() if not has_x[places].any()}
    file = slice(0 if files_as_groups(table.edited.original, setup) is None else 1)
    with_x = {cells[file] for cells in parts.keys() - lacking}
    return {cells for cells in lacking if cells[file] in with_x}


def rows_with_x(table: Table, binding: Binding, setup: Setup) -> Mask:
    """The rows that make a label a group. Controls at a dose of 0 trace no curve of their own."""
    has_x, needs_dose = np.ones(len(table), dtype=bool), not fits_controls(binding.model, setup)
    for each in binding.predictors:
        has_x &= np.isfinite(values := each.values(table))
        if needs_dose and binding.x_key and each.levels is None:
            has_x &= values != 0
    has_several_y = setup.grouping.columns or binding.model.has_responses  # a filter may differ for each
    if setup.where and not has_several_y:
        has_x &= matching_rows(table, setup.where, binding.chosen)
    return has_x


@np.errstate(all="ignore")
def fits_controls(model: Model, setup: Setup) -> bool:
    """Whether a group with no x but 0 shares so much that it determines the rest: a level, or nothing."""
    own = [
        name for name in model.parameters if name not in {*(setup.grouping.shared or ()), *dict(setup.fixed)}
    ]
    if model.system or not setup.grouping.shared or len(own) != 1:
        return bool(model.system or (setup.grouping.shared and not own))
    at_zero = dict.fromkeys(model.variables, np.zeros(1))
    return bool(abs(model.jacobian(at_zero, dict.fromkeys(model.parameters, 1.5), own)[0, 0]) > 0)


def _refused_in_file(
    table: Prepared, setup: Setup, cells: Cells, used: Sequence[str]
) -> ColumnRefused | None:
    """A stack has gaps where a file's column was refused. A column that a step made may rest on any."""
    stack = files_as_groups(table.edited.original, setup)
    if stack is None or (file := stack.parts.get(cells[0])) is None:
        return None
    are_its_own = all(map(file.find, used))
    reasons = (each.refusal for each in file.columns if each.name in used or not are_its_own)
    return next(map(ColumnRefused, filter(None, reasons)), None)


def _levels_of_groups(
    columns: Sequence[Column], tables: Mapping[Cells, Table], binding: Binding, where: str
) -> Levels:
    """Of the text columns that make groups and are in the formula, the levels that the filter keeps."""
    used = {binding.inputs[key].name for key in binding.model.text_variables}
    if not (places := [place for place, each in enumerate(columns) if each.name in used]):
        return {}
    kept = [
        cells
        for cells, each in tables.items()
        if not where or matching_rows(each, where, binding.chosen).any()
    ]
    return {
        columns[place].name: tuple(
            filter({cells[place] for cells in kept}.__contains__, columns[place].levels)
        )
        for place in places
    }


def _with_one_objective(groups: Sequence[Group]) -> tuple[Group, ...]:
    objectives = (each.rows.objective for each in groups if isinstance(each.rows, Rows))
    if (censored := next((each for each in objectives if isinstance(each, Censored)), None)) is None:
        return tuple(groups)
    return tuple(
        each._replace(rows=each.rows.among_censored(censored)) if isinstance(each.rows, Rows) else each
        for each in groups
    )


def _ungrouped(table: Prepared, parts: dict[Cells, Ints | None], setup: Setup, binding: Binding) -> int:
    """Of the rows that are wanted: a control that the filter leaves out needs no group."""
    is_stray = table.included(())
    for places in parts.values():
        is_stray[slice(None) if places is None else places] = False
    if setup.where and is_stray.any():
        is_stray &= matching_rows(table, setup.where, binding.chosen)
    return int(is_stray.sum())


def _for_y(table: Table, setup: Setup, first: Binding, y: str) -> tuple[Setup, Binding, InputError | None]:
    if not y:
        return setup, first, None
    split = setup.split and replace(setup.split, y=y if setup.split.y else "")
    model = first.model.of_response(y) if first.model.has_responses else first.model
    own = replace(setup, y=setup.y if first.model.has_responses and y == "y" else y, split=split)
    return own, *_for_model(table, own, first, model)


def _for_model(table: Table, setup: Setup, first: Binding, model: Model) -> tuple[Binding, InputError | None]:
    own = replace(setup, x=first.chosen["x"].name if "x" in first.chosen else setup.x)
    try:
        return bind(table, own, None, model), None
    except InputError as error:
        return first, error.with_traceback(None)


def _partition(columns: Sequence[Column], ys: int = 1) -> dict[Cells, Ints | None]:
    """The rows of each combination of cells. With no columns, that is all of them."""
    columns = [with_words_as_levels(column) for column in columns]
    if not columns:
        _refuse_many("That", ys)
        return {(): None}
    keys = np.array([sort_keys(column) for column in columns])
    rows = np.flatnonzero(np.isfinite(keys).all(axis=0))
    rows = rows[np.lexsort(keys[::-1, rows])]
    starts = np.flatnonzero((keys[:, rows[1:]] != keys[:, rows[:-1]]).any(axis=0)) + 1
    _refuse_many(listing([each.name for each in columns]), (len(starts) + 1) * ys)
    parts: dict[Cells, Ints | None] = {}
    for places in np.split(rows, starts) if len(rows) else []:
        cells = tuple(column.text(int(places[0])) for column in columns)
        if cells in parts:  # two values may be shown alike, as times within one second are
            cells = (*cells[:-1], f"{cells[-1]} ({len(parts) + 1})")
        parts[cells] = places
    return parts


def _refuse_many(cause: str, count: int) -> None:
    if count > MOST_GROUPS:
        raise InputError(f"{cause} makes {count:,} groups. The most is {MOST_GROUPS:,}.")


def sort_keys(column: Column) -> Floats:
    """Text goes in natural order, A2 before A10, unless it has an order of its own, as R's factors do."""
    is_sorted = column.kind != "text" or column.has_own_order
    return (column if is_sorted else column.with_levels_sorted(natural_key)).values


def rows_of_groups(table: Table, by: Sequence[str], wanted: Iterable[Cells]) -> dict[Cells, Ints | None]:
    """Each group's rows of another file; None for all. Only the grouping columns that it has can choose."""
    present = [index for index, name in enumerate(by) if table.find(name)]
    parts, none = _partition([table.column(by[index]) for index in present]), np.empty(0, np.intp)
    return {cells: parts.get(tuple(cells[index] for index in present), none) for cells in wanted}
