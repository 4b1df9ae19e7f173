"""The estimates of all groups as a table: to look through, or to fit in turn as data."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Kind, Work, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import ROW
from handfit.analysis.inputs.sources import OWN_CSV, load_table
from handfit.analysis.inputs.user_edits import mark_row
from handfit.analysis.results.group_findings import gather_groups
from handfit.errors import HandfitError, InputError
from handfit.fitting import Estimate, GroupFit, WeightedLeastSquares, derived_estimates, estimates
from handfit.workspace import Setup, Source, Workspace

_LINES = Kind("listing the estimates", keep=4)


@dataclass(frozen=True)
class GroupLine:
    name: str
    fit: GroupFit | None
    estimates: Mapping[str, Estimate]  # with quadratic intervals
    doubts: Sequence[str]  # the reason, if it has no fit


def group_lines(analysis: Analysis) -> list[GroupLine]:
    """The checks join the doubts when they arrive."""
    outcomes, findings = (
        {each.name: analysis.outcome(each) for each in analysis.groups},
        if_ready(lambda: gather_groups(analysis)),
    )
    found = findings.found if findings else {}

    def line(name: str, result: GroupFit | HandfitError) -> GroupLine:
        if name in found:  # its fit may be that of a shifted formula
            own = found[name]
            doubts = [each.text for each in (*own.fit.notes, *own.checks)]
            return GroupLine(name, own.fit, own.intervals.estimates, doubts)
        if isinstance(result, HandfitError):
            return GroupLine(name, None, {}, [f"No fit: {result}"])
        return GroupLine(
            name,
            result,
            {**estimates(result), **derived_estimates(result)},
            [each.text for each in result.notes],
        )

    work = Work(lambda _: [line(name, result) for name, result in outcomes.items()])
    return analysis.cache.get(_LINES, (analysis.all_fits_key, findings is None), lambda: work)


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
