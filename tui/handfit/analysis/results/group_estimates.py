"""The estimates of all groups as a table: to look through, or to fit in turn as data."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import ROW
from handfit.analysis.inputs.sources import OWN_CSV, load_table
from handfit.analysis.inputs.user_edits import mark_row
from handfit.analysis.results.findings import settled
from handfit.analysis.results.uncertainty import all_intervals, fit_notes, intervals
from handfit.errors import HandfitError, InputError
from handfit.fitting import Estimate, GroupFit, WeightedLeastSquares, derived_in_part, estimates
from handfit.progress import Progress
from handfit.workspace import Setup, Source, Workspace


@dataclass(frozen=True)
class GroupLine:
    name: str
    fit: GroupFit | None
    estimates: Mapping[str, Estimate]
    doubts: Sequence[str]  # the reason, if it has no fit


def group_lines(analysis: Analysis) -> list[GroupLine]:
    """The profile intervals and the checks join them when they arrive."""
    at_once = _quick_lines(analysis)
    return if_ready(lambda: _checked_lines(settled(analysis)[0])) or at_once


@cached("listing the estimates", "all_fits_key", keep=4)
def _quick_lines(analysis: Analysis) -> Work[list[GroupLine]]:
    whole = analysis.fit

    def line(name: str, fit: GroupFit | HandfitError) -> GroupLine:
        if isinstance(fit, HandfitError):
            return GroupLine(name, None, {}, [f"No fit: {fit}"])
        return GroupLine(
            name,
            fit,
            estimates(fit) | derived_in_part(fit, whole.part_of[name]),
            [each.text for each in fit.notes],
        )

    return done([line(each.name, analysis.outcome(each)) for each in analysis.groups])


@cached("checking the groups", "all_fits_key", "workspace.extras.label", keep=4)
def _checked_lines(analysis: Analysis) -> Work[list[GroupLine]]:
    lines, _ = _quick_lines(analysis), all_intervals(analysis)
    whole = analysis.detached()  # one job for all, so that the explorer does not wait for each in turn

    def checked(line: GroupLine) -> GroupLine:
        own = whole.of_group(line.name)
        doubts = [each.text for each in fit_notes(own)]
        return replace(line, estimates=intervals(own).estimates, doubts=doubts)

    def run(progress: Progress) -> list[GroupLine]:
        found: list[GroupLine] = []
        for line in lines:
            progress(len(found) / len(lines))
            found.append(checked(line) if line.fit else line)
        return found

    return Work(run, slow=True)


def estimates_as_data(analysis: Analysis, y: str) -> Workspace:
    """A row for each group, set to fit one estimate with its errors as σ. Untrusted fits are excluded."""
    lines = group_lines(analysis)
    columns = _describing(analysis)
    numeric = [name for name, cells in columns.items() if all(isinstance(each, float) for each in cells)]
    titles = {}
    for name in dict.fromkeys(name for line in lines for name in line.estimates):
        titles[name] = title = f"fitted_{name}" if name.casefold() in map(str.casefold, columns) else name
        found = [line.estimates.get(name) for line in lines]
        columns[title] = [each.value if each and math.isfinite(each.value) else "NA" for each in found]
        columns[f"{title}_stderr"] = [each.stderr if each and each.stderr else "NA" for each in found]
    if y not in titles:
        raise InputError("No group has a fit, so there are no estimates to open.")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
    source = Source("estimates", f"estimates of {analysis.table.name}", OWN_CSV, content=text.getvalue())
    table = load_table(source)
    excluded = [mark_row(table, row) for row, line in enumerate(lines) if line.fit and not line.fit.trusted]
    setup = Setup(x=numeric[0] if numeric else ROW, y=titles[y], excluded=tuple(excluded))
    workspace = Workspace(source, setup=setup).with_look(show_best=True)
    if any(each != "NA" for each in columns[f"{titles[y]}_stderr"]):
        return workspace.with_setup(objective=WeightedLeastSquares(f"{titles[y]}_stderr"))
    return workspace


def _describing(analysis: Analysis) -> dict[str, list[object]]:
    """What tells the groups apart: their cells, a column that is constant in each, a number in the name."""
    groups, table = analysis.groups, analysis.table
    columns: dict[str, list[object]] = {}
    if analysis.setup.grouping.columns:
        columns["column"] = [group.y for group in groups]
    others = [each for each in table.columns if each.name not in groups.by and each.kind == "number"]
    for column in [*map(table.column, groups.by), *(others if groups.by else [])]:
        values = [column.values[group.places] for group in groups]
        if column.name in groups.by and any(np.isnan(each[0]) for each in values):  # words among numbers
            columns[column.label] = [group.cells[groups.by.index(column.name)] for group in groups]
        elif all((each == each[0]).all() for each in values) and (
            column.name in groups.by or np.ptp([each[0] for each in values])
        ):
            firsts = [0 if group.places is None else int(group.places[0]) for group in groups]
            columns[column.label] = [
                float(column.values[row]) if column.kind == "number" else column.text(row) for row in firsts
            ]
    numbers = [re.findall(r"(?:(?<![^\s_=(])-)?\d+(?:\.\d+)?", group.name) for group in groups]
    is_numbered = all(len(each) == 1 for each in numbers) and len({each[0] for each in numbers}) == len(
        groups
    )
    if is_numbered and not any(isinstance(cells[0], float) for cells in columns.values()):
        columns["number"] = [float(each[0]) for each in numbers]
    return columns
