"""Asks every topic about every fit, and makes one Result of what they say."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import ALL_TABLES, stamp_of
from handfit.analysis.inputs.stacking import files_as_groups
from handfit.analysis.results.candidates import ranking_behind
from handfit.analysis.results.findings import quoted, settled
from handfit.analysis.results.uncertainty import all_intervals
from handfit.analysis.steps.prepared import row_numbers
from handfit.data import Table
from handfit.errors import HandfitError
from handfit.fitting import Fit
from handfit.notes import Severity
from handfit.progress import Progress, unwatched
from handfit.report.command_line import short_path
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Record, Result, Row, about
from handfit.report.topics import OF_EACH_FIT, OF_THE_WHOLE
from handfit.workspace import Look


def gather(analysis: Analysis, messages: Sequence[str] = (), *, full: bool = False) -> Result:
    """`messages` are what was said on opening the source."""
    analysis, notes = settled(analysis)
    whole = analysis.of(replace(analysis.workspace, look=Look(), kept=()))
    stamp = stamp_of(Path(name)) if (name := whole.workspace.extras.predict_file) else None
    result = _gathered(whole, full, stamp)
    notes = [*(quoted("opening", each) for each in messages), *notes, *result.notes]
    return replace(result, notes=notes)


def gather_group(analysis: Analysis, group: str, *, full: bool = False) -> Result:
    """One group of a settled analysis, laid out as a plain fit is."""
    own = analysis.of_group(group)
    part = Part(analysis, Fit({"": own.best}), {"": own}, full)
    return _result(Result({"": {"source": analysis.table.name}}, full), analysis, [part], unwatched)


@cached("writing the report", "table_key", "all_fits_key", "workspace", keep=2, is_handed_on=False)
def _gathered(whole: Analysis, full: bool, predicted_file: Hashable) -> Work[Result]:
    """Many groups are one job, on its own cache, so that the explorer does not wait for each in turn."""
    if not whole.is_grouped:
        _ = whole.best  # with nothing else to report, a failure is a refusal
    _ = all_intervals(whole), ranking_behind(whole)  # slow, and worth keeping for the other views

    def run(analysis: Analysis, progress: Progress) -> Result:
        files = _files(analysis)
        result = Result(_names(analysis, files), full, bool(analysis.fit.pooling))
        return _result(result, analysis, list(_parts(analysis, result, files)), progress)

    if len(whole.groups) == 1:
        return done(run(whole, unwatched))
    own = whole.detached()
    return Work(lambda progress: run(own, progress), slow=True)


def _files(analysis: Analysis) -> dict[str, tuple[str, Table]]:
    """Among several files, each group's path and table. They come in the order of the files."""
    if (stack := files_as_groups(analysis.original, analysis.setup)) is None:
        return {}
    order = {label: place for place, label in enumerate(stack.paths)}
    labels = {each.name: each.cells[0] for each in analysis.groups if each.cells[0] in order}
    in_order = sorted(labels.items(), key=lambda pair: order[pair[1]])
    return {name: (stack.paths[label], stack.parts[label]) for name, label in in_order}


def _names(analysis: Analysis, files: Mapping[str, tuple[str, Table]]) -> dict[str, Row]:
    names: dict[str, Row] = {name: {} for name in files}
    for group in analysis.groups:
        source, name = analysis.table.name, group.name
        if name in files:
            source = short_path(Path(files[name][0]))
            if analysis.workspace.source.options.table != ALL_TABLES:  # the source says which file it is
                name = ", ".join(filter(None, (group.y, *group.cells[1:]))) or name
        names[group.name] = {"source": source, "group": name} if name else {"source": source}
    return names


def _parts(analysis: Analysis, result: Result, files: Mapping[str, tuple[str, Table]]) -> Iterator[Part]:
    fit = analysis.fit
    if fit.pooling:
        yield Part(analysis, fit, {name: analysis.of_group(name) for name in fit.groups}, result.is_full)
        return
    for name in (each for each in result.names if each in fit.groups):
        own = {name: analysis.of_group(name)}
        yield Part(analysis, Fit({name: fit.groups[name]}), own, result.is_full, files.get(name))


def _result(result: Result, whole: Analysis, parts: Sequence[Part], progress: Progress) -> Result:
    failures = {
        group.name: outcome
        for group in whole.groups
        if group.name in result.names and isinstance(outcome := whole.outcome(group), HandfitError)
    }
    said: dict[Part, list[Item]] = {}
    for part in parts:
        progress(len(said) / len(parts))
        if progress is not unwatched:
            whole.cache.watch(lambda _: progress(len(said) / len(parts)))
        try:
            said[part] = [item for topic in OF_EACH_FIT for item in topic(part)]
        except HandfitError as error:
            if part.is_alone:
                raise
            failures |= dict.fromkeys(part.groups, error)
    for item in (item for topic in OF_THE_WHOLE if said for item in topic(whole, list(said))):
        result.add(item)
    for part, items in said.items():
        result.records.append(Record(tuple(part.groups), {}, partial(row_numbers, whole.table)))
        for item in items:
            result.add(item)
    for name, failure in failures.items():
        add_failure(result, name, failure)
    order = {name: place for place, name in enumerate(result.names)}
    result.records.sort(key=lambda each: order[each.groups[0]])
    return result


def add_failure(result: Result, group: str, error: HandfitError) -> None:
    result.add(about(group, quoted("failure", str(error), Severity.FAILURE, status=error.exit_code)))
    if not result.is_pooled:
        result.records.append(Record((group,), {}))
        result.add(Fields({"data": {"source": result.names[group]["source"]}, "error": str(error)}))
