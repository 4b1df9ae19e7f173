"""x for each row that has only a y, read off the standard curve."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.results.prediction import mean_band, predict, predictor, solutions
from handfit.analysis.rows.listing import naming_column
from handfit.analysis.rows.subset import Subset
from handfit.analysis.steps.prepared import row_numbers
from handfit.data import Column
from handfit.errors import InputError
from handfit.fitting import GroupFit, Interval, Inversion, Sample
from handfit.fitting.inference.bands import Readings
from handfit.fitting.inference.inversion import invert_each, on_the_standards_branch
from handfit.fitting.objectives.censored import SIDE, is_beyond
from handfit.notes import Note, Severity
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import listing

MOST_UNKNOWNS = 2_000
_DISAGREEMENT_LEVEL = 0.002
# Names of columns: one of numbers that tells samples apart, and one of text that only sorts them into kinds.
_OF_A_SAMPLE = re.compile(r"(?i)(?<![a-z])(id|sample|patient|subject|animal|mouse|donor|dilution)(?![a-z])")
_OF_A_KIND = re.compile(
    r"(?i)(?<![a-z])(type|kind|group|arm|class|role|condition|treatment|sex|plate)(?![a-z])"
)


class Unknown(NamedTuple):
    rows: tuple[int, ...]  # of the source, from 0; several for replicates that are taken together
    label: str
    y: float  # as the model's left side has it; the mean, for replicates
    x: float | None
    ci95: Interval | None
    flag: str  # why x is not to be relied on; "" if all is well
    extrapolated: bool


class Unknowns(NamedTuple):
    singly: tuple[Unknown, ...] = ()
    together: tuple[Unknown, ...] = ()  # for each label that has replicates
    notes: tuple[Note, ...] = ()


def unknowns(analysis: Analysis) -> Unknowns:
    return _unknowns(analysis) if analysis.setup.unknowns else Unknowns()


@cached("reading the unknowns", "fit_key", "workspace.extras.label")
def _unknowns(analysis: Analysis) -> Work[Unknowns]:
    key, x = predictor(analysis)
    fit, rows, standards = analysis.best, analysis.rows.unknowns, analysis.rows.train.ranges[key]
    if len(rows) > MOST_UNKNOWNS:
        raise InputError(
            f"{len(rows):,} rows have no {x.name}, and at most {MOST_UNKNOWNS:,} unknowns are read at "
            f"once. Choose some with {remedy('where')}."
        )
    band = mean_band(analysis) if len(rows) else None
    names, doubtful = _names(rows, analysis.workspace.extras.label, x.reading)
    replicates = defaultdict(list)
    for place, name in enumerate(names):
        replicates[name].append(place)
    sets = [[place] for place in range(len(rows))]
    sets += [places for name, places in replicates.items() if name and len(places) > 1 and not doubtful]

    def run(progress: Progress) -> Unknowns:
        samples = [rows.sample.take(np.array(places)) for places in sets]
        levels, readings = [float(each.y.mean()) for each in samples], list(map(_readings, samples))
        solved = invert_each(fit, key, levels, standards, readings, band, progress)
        found = tuple(
            _unknown(
                fit,
                on_the_standards_branch(fit, key, inversions, standards),
                standards,
                sample,
                tuple(number - 1 for number in row_numbers(rows.table, rows.rows[places])),
                names[places[0]],
            )
            for places, sample, inversions in zip(sets, samples, solved, strict=True)
        )
        notes = (_label_advice(doubtful),) if doubtful else ()
        return Unknowns(found[: len(rows)], found[len(rows) :], notes)

    return Work(run, slow=True)


def _names(rows: Subset, spec: str, x: str) -> tuple[list[str], list[str]]:
    """Each unknown's label; and, unless it is certain that a label means a sample, the columns that may."""

    def count(*columns: Column) -> int:
        return int(
            np.unique([np.nan_to_num(each.values[rows.rows], nan=-1) for each in columns], axis=1).shape[1]
        )

    def labels(column: Column | None) -> list[str]:
        return [column.text(row) if column else "" for row in rows.rows.tolist()]

    if spec or not len(rows):
        return labels(rows.table.column(spec) if spec else None), []
    in_x = column.unreadable if (column := rows.table.find(x)) else {}
    if len(set(words := [in_x.get(row, "") for row in rows.rows.tolist()])) > 1 and all(words):
        return words, []  # a layout has the standards' amounts, and in the other wells the samples' names
    telling = [
        each
        for each in rows.table.columns
        if (each.kind == "text" or _OF_A_SAMPLE.search(each.name)) and count(each) > 1
    ]
    finest = max(telling, key=lambda each: (count(each), each.kind == "text"), default=None)
    repeating = [each.name for each in telling if count(each) < len(rows)]
    is_certain = (
        finest
        and finest.kind == "text"
        and count(finest) == count(*telling) < len(rows)
        and not _OF_A_KIND.search(finest.name)
    )
    return labels(finest or naming_column(rows.table)), [] if is_certain else repeating


def _label_advice(columns: Sequence[str]) -> Note:
    return Note(
        "label",
        Severity.REMARK,
        "No unknowns are read together, since it is not certain that {columns} names their samples.",
        {"columns": listing(columns, 4, "or")},
        f"If one does, give it with {remedy('label')}.",
    )


def _readings(sample: Sample) -> Readings:
    columns = {**sample.given, **({} if sample.sigma is None else {"sigma": sample.sigma})}
    return [
        {role: float(values[place]) for role, values in columns.items() if values[place] > 0}
        for place in range(len(sample))
    ]


def _unknown(
    fit: GroupFit,
    found: Sequence[Inversion],
    standards: tuple[float, float],
    sample: Sample,
    rows: tuple[int, ...],
    label: str,
) -> Unknown:
    y, do_disagree = float(sample.y.mean()), _disagree(fit, sample, _readings(sample))
    if (beyond := is_beyond(sample)).any():
        side = "above" if sample.given[SIDE][beyond][0] > 0 else "below"
        flag = f"{'they disagree, and one is ' if do_disagree else ''}{side} the limit"
        return Unknown(rows, label, y, x=None, ci95=None, flag=flag, extrapolated=True)
    if not found:
        flag = "they disagree" if do_disagree else "beyond the plateau"
        return Unknown(rows, label, y, x=None, ci95=None, flag=flag, extrapolated=True)
    nearest = min(found, key=lambda each: max(standards[0] - each.x, each.x - standards[1], 0))
    flag = ""
    if do_disagree:  # the interval is that of one sample, which they may not be
        flag, nearest = "they disagree", nearest._replace(ci95=None)
    elif nearest.extrapolated:
        flag = f"{'below' if nearest.x < standards[0] else 'above'} the standards"
    elif len(found) > 1:
        flag = f"one of {len(found)} solutions"
    elif nearest.ci95 and None in nearest.ci95:
        flag = "near the plateau"
    return Unknown(
        rows, label, y, x=nearest.x, ci95=nearest.ci95, flag=flag, extrapolated=nearest.extrapolated
    )


@np.errstate(all="ignore")
def _disagree(fit: GroupFit, sample: Sample, readings: Readings) -> bool:
    """Whether replicates lie further apart than the standards' scatter allows.

    One that is beyond a limit counts only as far as it must differ.
    """
    beyond = is_beyond(sample)
    level = np.array([sample.y[~beyond].mean() if not beyond.all() else sample.y.mean()])
    y = np.where(sample.given.get(SIDE, 0) * (level - sample.y) > 0, level, sample.y)
    sigmas = [each for given in readings if (each := fit.objective.reading_sigma(level, given)) is not None]
    if len(y) < 2 or len(sigmas) < len(y) or not fit.noise or fit.exact or not np.all(sigmas):
        return False
    spread = Sample({}, y, fit.noise * np.concatenate(sigmas)).weighted_spread
    return fit.scale.p(spread * spread, len(y) - 1) < _DISAGREEMENT_LEVEL


def answer_places(analysis: Analysis) -> list[tuple[float, float]]:
    """Where the predictions, and the readings turned into x, lie on the best curve."""
    extras = analysis.workspace.extras
    predicted = [(x, y) for x in extras.predict if (y := predict(analysis, x).fitted.y) is not None]
    solved = [solutions(analysis, reading) for reading in extras.invert]
    read = [(each.x, each.y) for each in unknowns(analysis).singly if each.x is not None]
    return predicted + [(each.x, result.level) for result in solved for each in result.found] + read
