"""The best fit's intervals, tests and checks.

In the explorer they come from a worker: no nudge waits for them.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from handfit import fitting
from handfit.analysis.cache import Work, cached, done, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.given_values import name_and_group
from handfit.analysis.rows.listing import places_in, row_label
from handfit.analysis.rows.subjects import possible_kinds, possible_subjects
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.fitting import (
    Estimate,
    GroupIntervals,
    Intervals,
    contrast_trees,
    difference,
    run_checks,
    scatter_check,
)
from handfit.fitting.inference.differences import experiment_difference
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.fitting.inference.pattern_checks import Surroundings
from handfit.fitting.inference.profile_curve import trace_profile
from handfit.model.tree import Node
from handfit.notes import NAMED_ROWS, Note
from handfit.progress import Progress

_LOGARITHM = re.compile(r"(?i)(?<![a-z])(d*c[qtp]|ph|db|ln|log)(?![a-z])")


@cached("finding the intervals", "all_fits_key", keep=32)
def all_intervals(analysis: Analysis) -> Work[Intervals]:
    trees = if_ready(lambda: _contrast_trees(analysis))
    return Work(partial(fitting.intervals, analysis.problem, analysis.fit, contrasts=trees), slow=True)


def intervals(analysis: Analysis) -> GroupIntervals:
    """Of the group that is looked at."""
    _ = analysis.best  # says why, if it has no fit
    return all_intervals(analysis).groups[analysis.group.name]


def contrasts(analysis: Analysis) -> Mapping[str, Estimate]:
    """The derived quantities that name groups, such as `ec50[A]/ec50[B]`."""
    return all_intervals(analysis).contrasts if _contrast_trees(analysis) else {}


def _contrast_trees(analysis: Analysis) -> dict[str, Node]:
    own = [name for name in analysis.free if name not in analysis.shared]
    return contrast_trees(analysis.model, [group.name for group in analysis.groups], own)


@cached("testing whether the groups differ", "all_fits_key", keep=32)
def differs(analysis: Analysis, name: str) -> Work[NestedTest | None]:
    if not analysis.has_responses:
        return Work(partial(difference, analysis.problem, analysis.fit, name), slow=True)
    shared = tuple(sorted({*(analysis.setup.grouping.shared or ())} ^ {name}))
    if not (
        switched := if_ready(lambda: analysis.of(analysis.workspace.with_grouping(shared=shared)).problem)
    ):
        return done(None)
    return Work(partial(experiment_difference, analysis.problem, switched, analysis.fit, name), slow=True)


def compared_parameters(analysis: Analysis) -> list[str]:
    """Those that `differs` can test in a pooled fit."""
    if not analysis.has_responses:
        return list(analysis.fit.first.free)
    if len(analysis.experiments) < 2 or analysis.setup.subject:
        return []
    fixed = {name_and_group(label, analysis.model)[0] for label, _ in analysis.setup.fixed}
    return [name for name in analysis.model.written_parameters if name not in fixed]


def checks(analysis: Analysis) -> list[Note]:
    """Of the group that is looked at."""
    return checks_in_part(analysis)[analysis.group.name]


def checks_in_part(analysis: Analysis) -> dict[str, list[Note]]:
    """Of that group and those that it is pooled with, which share their errors."""
    return _checked_part(analysis, next(iter(analysis.part.groups)))


@cached("checking the residuals", "all_fits_key", "workspace.extras.label", keep=64)
def _checked_part(analysis: Analysis, first_group: str) -> Work[dict[str, list[Note]]]:
    runs = {name: _checking(analysis.of_group(name)) for name in analysis.part.groups}
    return Work(lambda progress: {name: run(progress) for name, run in runs.items()}, slow=True)


def _checking(analysis: Analysis) -> Callable[[Progress], list[Note]]:
    fit, train, label = analysis.best, analysis.rows.train, analysis.workspace.extras.label
    among, binding, setup, by = len(analysis.part.groups), analysis.binding, analysis.setup, analysis.by

    def in_table(note: Note) -> Note:
        rows = note.rows if train.picked is None else train.rows[list(note.rows)].tolist()
        return note.at_rows(rows, [row_label(train.table, label, row) for row in rows[:NAMED_ROWS]])

    def run(progress: Progress) -> list[Note]:
        picked = slice(None) if train.picked is None else train.rows
        used = {*binding.columns, *by}
        surroundings = Surroundings(
            {} if setup.subject else possible_subjects(train.table, picked, used),
            possible_kinds(train.table, picked, used),
            x_name=binding.x.name if binding.x else "x",
            is_logarithm=bool(_LOGARITHM.search(binding.response.name)),
        )
        return list(
            map(in_table, run_checks(fit, train.sample, progress, among=among, surroundings=surroundings))
        )

    return run


@cached("checking the residuals", "all_fits_key")
def pooling_checks(analysis: Analysis) -> Work[list[Note]]:
    """Those that are no single group's."""
    problem, fit = analysis.problem, analysis.fit
    return Work(lambda _: list(filter(None, [scatter_check(problem, fit)])), slow=bool(fit.pooling))


def fit_notes(analysis: Analysis) -> list[Note]:
    """What must go wherever the best fit goes."""
    return [*analysis.best.notes, *checks(analysis)]


def flagged_rows(analysis: Analysis) -> tuple[Subset, str] | None:
    """The training rows that a check names, and a word for them. None until the checks are in."""
    notes = if_ready(lambda: checks(analysis)) or ()
    if not (rows := sorted({row for each in notes for row in each.rows})):
        return None
    train = analysis.rows.train
    flagged = train.take(places_in(train, np.array(rows))[1])
    return flagged, "discounted" if any("discounted" in each.figures for each in notes) else "check"


@np.errstate(all="ignore")
def assumed_bars(analysis: Analysis, subset: Subset) -> Floats | None:
    """The error bars on y, as given or as the noise model implies them, where they differ between rows."""
    sample = subset.sample
    if sample.sigma is not None or analysis.objective.has_fixed_weights:
        return sample.sigma
    if not (fit := if_ready(lambda: analysis.best)) or not fit.noise:
        return None
    sigma = fit.objective.reading_sigma(fit.curve(sample.variables), sample.given)
    return None if sigma is None or (sigma == sigma[:1]).all() else fit.noise * sigma


@cached("finding the intervals", "fit_key", keep=32)
def profile_curve(analysis: Analysis, name: str) -> Work[tuple[Floats, Floats] | None]:
    """Values across a parameter's interval, and the least loss at each: the curve that it is read from."""
    if (ends := intervals(analysis).parameters[name].ci95) is None:
        return done(None)
    return Work(
        partial(trace_profile, analysis.problem, analysis.fit, analysis.group.name, name, ends), slow=True
    )
