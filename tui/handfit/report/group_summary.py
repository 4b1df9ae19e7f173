"""The report of several groups or files: a line for each, and what they have in common."""

from collections.abc import Iterator, Mapping, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.results.group_findings import GroupFindings, Together, merged_cautions
from handfit.digits import number, p_equals, to_error
from handfit.fitting import Estimate
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.report.choice import choice_blocks
from handfit.report.document import Block, Grid, Text
from handfit.report.group_record import Entry, entries_of
from handfit.report.sentences import interval_in_words, names_in
from handfit.report.summary import estimate_grid, score_blocks, user_edits
from handfit.text import counted, listing

DOUBT = "!"

_LEVEL = 0.05
_MOST_LISTED = 24  # estimates in one list; with more, the groups' own go into a table


def group_blocks(findings: GroupFindings) -> list[Block]:
    entries, together = entries_of(findings), findings.together
    blocks = [*_opening(findings), *(Text(f"Warning: {each}", "warning") for each in findings.warnings)]
    if first := next(iter(findings.found.values()), None):
        blocks += choice_blocks(first)
    if together is None:
        heading = Text(f"Best fit to each of {counted(len(entries), 'group')}", "heading")
        return [*blocks, heading, *entry_blocks(entries, "group")]
    return [
        *blocks,
        *_shared_fit(findings, together, entries),
        *_differences(together),
        *_cautions(entries, [each.text for each in together.checks]),
        *_answers(entries),
        *score_blocks(findings.analysis, together.best, together.hand, together.fit.free),
    ]


def entry_blocks(entries: Sequence[Entry], noun: str) -> list[Block]:
    names = list(dict.fromkeys(name for entry in entries for name in entry.estimates))
    return [*_tables(entries, noun, names), *_cautions(entries), *_answers(entries)]


def with_error(estimate: Estimate) -> str:
    error = estimate.stderr
    return (
        f"{to_error(estimate.value, error)} ± {to_error(error, error)}"
        if error
        else number(estimate.value, 6)
    )


def difference_in_words(name: str, test: NestedTest | None) -> str:
    if test is None:
        return f"{name}: these rows cannot tell whether it differs"

    return f"{name}: {'it differs' if test.p < _LEVEL else 'no sign that it differs'} ({p_equals(test.p)})"


def groups_in_words(analysis: Analysis) -> str:
    ways = [f"by {listing(analysis.groups.by)}"] if analysis.groups.by else []
    if analysis.setup.grouping.columns:
        ways.insert(0, "a y for each")
    return f"{counted(len(analysis.groups), 'group')}, {' and '.join(ways)}"


def _opening(findings: GroupFindings) -> Iterator[Block]:
    analysis = findings.analysis
    yield Text(f"{analysis.table.name}: {analysis.original.reading.summary}", "heading")
    yield Text(f"{groups_in_words(analysis)}: {listing(list(findings.outcomes), 6)}.")
    if where := analysis.setup.where:
        yield Text(f"Only rows with {where}.")
    chosen = (
        each for rows in analysis.all_rows.values() for each in rows.dropped if each.reason == "excluded"
    )
    if excluded := sorted({row for each in chosen for row in each.rows}):
        yield Text(f"Excluded by you: {counted(len(excluded), 'row')} ({listing(list(map(str, excluded)))}).")
    yield from user_edits(analysis)
    first = next((each.analysis for each in findings.found.values()), None)
    if first:
        yield Text(analysis.of_group(next(iter(findings.found))).model.text, "formula")
        yield from (Text(clause, "formula") for clause in first.model.clauses)
        yield Text(names_in(first))
    if description := analysis.objective.description:
        yield Text(description)


def _shared_fit(findings: GroupFindings, together: Together, entries: Sequence[Entry]) -> Iterator[Block]:
    fit = together.fit
    shared = [name for name in fit.first.free if name in fit.shared]
    rows = counted(
        fit.scores.n, "training row" if next(iter(findings.analysis.all_rows.values())).test else "row"
    )
    heading = f"One fit to {rows}, sharing {listing(shared) or 'only the scatter'}"
    yield Text(heading if fit.trusted else f"{heading}: not to be trusted", "heading")
    everything: Mapping[str, Estimate] = {**together.parameters, **together.derived, **together.contrasts}
    own: list[str] = []
    if len(everything) > _MOST_LISTED:
        names = dict.fromkeys(name for entry in entries for name in entry.estimates)
        own = [name for name in names if name not in everything]
        everything = {
            name: each for name, each in everything.items() if name in names or name in together.contrasts
        }
    yield from estimate_grid(everything, is_scale_known=fit.first.scale.df is None)
    yield from _tables(entries, "group", own)


def _tables(entries: Sequence[Entry], noun: str, names: Sequence[str]) -> Iterator[Block]:
    labels = list(dict.fromkeys(label for entry in entries for label in entry.scores))
    varied = [name for name in names if not all(_is_fixed(entry, name) for entry in entries)]
    values, intervals = [[noun, *labels[:1], *varied, *labels[1:]]], [["95% interval", *varied]]
    for entry in entries:
        title = f"{entry.title} {DOUBT}" if entry.is_doubtful else entry.title
        if entry.has_failed:
            values.append([title, "failed", *[""] * (len(values[0]) - 2)][: max(len(values[0]), 1)])
            continue
        found = [entry.estimates.get(name) for name in varied]
        scores = [entry.scores.get(label, "") for label in labels]
        values.append(
            [title, *scores[:1], *(with_error(each) if each else "" for each in found), *scores[1:]]
        )
        intervals.append([entry.title, *(interval_in_words(each) if each else "" for each in found)])
    if labels:
        yield Grid(values)
    if fixed := {
        name: entry.estimates[name]
        for entry in entries
        for name in entry.estimates.keys() - set(varied)
        if name in names
    }:
        yield Text(
            f"Fixed: {listing([f'{name} = {number(fixed[name].value, 7)}' for name in sorted(fixed)])}."
        )
    if varied:
        yield Grid(intervals)


def _is_fixed(entry: Entry, name: str) -> bool:
    return name not in entry.estimates or entry.estimates[name].fixed


def _differences(together: Together) -> Iterator[Block]:
    if len(together.fit.groups) < 2 or not together.differs:
        return
    yield Text("Do the groups differ?", "heading")
    for name, test in together.differs.items():
        statistic = ""
        if test and test.df is None:
            statistic = f" χ² = {number(test.f * test.extra, 3)} on {test.extra} df."
        elif test:
            statistic = f" F = {number(test.f, 3)} on {test.extra} and {test.df:,} df."
        is_wrongly_shared = test and test.p < _LEVEL and name in together.fit.shared
        advice = " Sharing it distorts the fit." if is_wrongly_shared else ""
        yield Text(f"{difference_in_words(name, test)}.{statistic}{advice}", "warning" if advice else "prose")
    yield Text(
        "Each test compares the parameter shared with it apart, all else as here. No sign of a difference is "
        "no proof that there is none."
    )


def cautions_by_text(entries: Sequence[Entry]) -> list[str]:
    return merged_cautions((each.title, each.has_failed, each.cautions) for each in entries)


def _cautions(entries: Sequence[Entry], common: Sequence[str] = ()) -> Iterator[Block]:
    if texts := [*common, *cautions_by_text(entries)]:
        yield Text(f"Warnings and checks ({DOUBT})", "heading")
        yield from (Text(each, "warning") for each in texts)
    if distrusted := [each.title for each in entries if each.status and not each.has_failed]:
        yield Text(f"Not to be trusted: {listing(distrusted, 40)}.", "warning")


def _answers(entries: Sequence[Entry]) -> Iterator[Block]:
    blocks = [block for entry in entries for block in entry.answers]
    if blocks and isinstance(blocks[0], Text) and blocks[0].tone != "heading":
        yield Text("Predictions", "heading")
    yield from blocks
