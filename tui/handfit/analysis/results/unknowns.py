"""x for each row that has only a y, read off the standard curve."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.results.prediction import predict, predictor, solutions
from handfit.analysis.rows.listing import label_column
from handfit.analysis.rows.subset import Subset
from handfit.data import Column
from handfit.errors import InputError
from handfit.fitting import GroupFit, Interval, Sample, invert
from handfit.fitting.inference.inversion import on_the_standards_branch
from handfit.progress import Progress
from handfit.remedies import remedy

_UNKNOWNS = Kind("reading the unknowns", keep=8)
MOST_UNKNOWNS = 2_000


@dataclass(frozen=True)
class Unknown:
    rows: tuple[int, ...]  # of the table, from 0; several for replicates that are taken together
    label: str
    y: float  # as the model's left side has it; the mean, for replicates
    x: float | None
    ci95: Interval | None
    flag: str  # why x is not to be relied on; "" if all is well
    extrapolated: bool


@dataclass(frozen=True)
class Unknowns:
    singly: tuple[Unknown, ...] = ()
    together: tuple[Unknown, ...] = ()  # for each label that has replicates


def unknowns(analysis: Analysis) -> Unknowns:
    if not analysis.setup.unknowns:
        return Unknowns()
    key, x = predictor(analysis)
    spec = analysis.workspace.extras.label

    def plan() -> Work[Unknowns]:
        fit, rows, standards = analysis.best, analysis.rows.unknowns, analysis.rows.train.ranges[key]
        if len(rows) > MOST_UNKNOWNS:
            raise InputError(
                f"{len(rows):,} rows have no {x.name}, and at most {MOST_UNKNOWNS:,} unknowns are read at "
                f"once. Choose some with {remedy('where')}."
            )
        names = _names(rows, spec)
        replicates = defaultdict(list)
        for place, name in enumerate(names):
            replicates[name].append(place)
        sets = [[place] for place in range(len(rows))]
        sets += [places for name, places in replicates.items() if name and len(places) > 1]

        def read(progress: Progress) -> Iterator[Unknown]:
            for done, places in enumerate(sets):
                progress(done / len(sets))
                sample = rows.sample.take(np.array(places))
                yield _unknown(
                    fit, key, standards, sample, tuple(rows.rows[places].tolist()), names[places[0]]
                )

        def run(progress: Progress) -> Unknowns:
            found = tuple(read(progress))
            return Unknowns(found[: len(rows)], found[len(rows) :])

        return Work(run, slow=True)

    return analysis.cache.get(_UNKNOWNS, (analysis.fit_key, spec), plan)


def _names(rows: Subset, spec: str) -> list[str]:
    """By the chosen column, else by the first text column that tells some of the unknowns apart."""

    def tells_apart(column: Column) -> bool:
        return column.kind == "text" and len(np.unique(column.values[rows.rows])) > 1

    column = label_column(rows.table, spec) or next(filter(tells_apart, rows.table.columns), None)
    return [column.text(row) if column else "" for row in rows.rows.tolist()]


def _unknown(
    fit: GroupFit, key: str, standards: tuple[float, float], sample: Sample, rows: tuple[int, ...], label: str
) -> Unknown:
    columns = {**sample.given, **({} if sample.sigma is None else {"sigma": sample.sigma})}
    readings = [
        {role: float(values[place]) for role, values in columns.items() if values[place] > 0}
        for place in range(len(sample))
    ]
    y = float(sample.y.mean())
    found = on_the_standards_branch(fit, key, invert(fit, key, y, standards, readings), standards)
    if not found:
        return Unknown(rows, label, y, x=None, ci95=None, flag="beyond the plateau", extrapolated=True)
    nearest = min(found, key=lambda each: max(standards[0] - each.x, each.x - standards[1], 0))
    flag = ""
    if nearest.extrapolated:
        flag = f"{'below' if nearest.x < standards[0] else 'above'} the standards"
    elif len(found) > 1:
        flag = f"one of {len(found)} solutions"
    elif nearest.ci95 and None in nearest.ci95:
        flag = "near the plateau"
    return Unknown(
        rows, label, y, x=nearest.x, ci95=nearest.ci95, flag=flag, extrapolated=nearest.extrapolated
    )


def answer_places(analysis: Analysis) -> list[tuple[float, float]]:
    """Where the predictions, and the readings turned into x, lie on the best curve."""
    extras = analysis.workspace.extras
    predicted = [(x, y) for x in extras.predict if (y := predict(analysis, x).fitted.y) is not None]
    solved = [solutions(analysis, reading) for reading in extras.invert]
    read = [(each.x, each.y) for each in unknowns(analysis).singly if each.x is not None]
    return predicted + [(each.x, result.level) for result in solved for each in result.found] + read
