"""The report that people read, as blocks: the estimates first, then the notes, then the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from handfit.digits import number, p_value
from handfit.notes import Severity
from handfit.remedies import remedy
from handfit.report.document import BREAK, Block, Grid, Text
from handfit.report.merged_notes import merged_notes
from handfit.report.result import Placement, Result, Section, Term
from handfit.report.sentences import DOUBT, estimate_cells, interval_in_words, with_error
from handfit.text import listing

_MOST_LISTED, _MOST_SIDE_BY_SIDE = 24, 4  # estimates, and groups that are fitted apart
_FEW_GROUPS = 12  # for which the short report has a table of intervals too
_LEADS = {
    Severity.FAILURE: "",
    Severity.DISTRUST: "Not to be trusted: ",
    Severity.WARNING: "Warning: ",
    Severity.CHECK: "Check: ",
    Severity.REMARK: "Note: ",
}


def blocks_of(result: Result) -> list[Block]:
    notes = [Text(_LEADS[each.severity] + each.text, "warning") for each in merged_notes(result)]
    own = [Section(Placement.ESTIMATES, list(_estimates(result))), Section(Placement.NOTES, notes)]
    return list(section_blocks(sorted([*own, *result.sections], key=lambda each: each.place)))


def section_blocks(sections: Iterable[Section]) -> Iterator[Block]:
    """A sentence about one group starts with its name, and a table has it in its heading."""
    together: dict[tuple[Placement, str], list[Block]] = {}
    for section in (each for each in sections if each.blocks):
        heading, blocks = section.heading, section.blocks
        texts = [each for each in blocks if isinstance(each, Text)]
        if section.group and len(texts) == len(blocks):
            blocks = [each._replace(text=f"{section.group}: {each.text}") for each in texts]
        elif section.group:
            heading = f"{section.group}: {heading}"
        together.setdefault((section.place, heading), []).extend(blocks)
    for (place, heading), blocks in together.items():
        if heading or place == Placement.NOTES:
            yield Text(heading, "heading") if heading else BREAK
        yield from blocks


def _estimates(result: Result) -> Iterator[Block]:
    """A list has room for the intervals. Many groups go into a table, with a row for each."""
    names = list(dict.fromkeys(each.name for each in result.terms))
    listed = {each.label: each for each in sorted(result.terms, key=lambda each: names.index(each.name))}
    is_long = len(listed) > _MOST_LISTED or (not result.is_pooled and len(result.names) > _MOST_SIDE_BY_SIDE)
    if is_long:
        listed = {label: each for label, each in listed.items() if label == each.name}
    if listed:
        yield from _estimate_list(list(listed.values()))
    tabled = [each for each in result.terms if each.label not in listed]
    if tabled or not result.is_one_fit or (result.is_pooled and result.is_full):
        yield from _group_tables(result, tabled)


def _estimate_list(terms: Sequence[Term]) -> Iterator[Block]:
    def cells(term: Term) -> list[str]:
        estimate = term.estimate
        shown = [term.label, *estimate_cells(estimate, "runs away" if term.runs_away else number(None))]
        is_tested = term.is_tested and estimate.p is not None
        return [*shown, *([number(estimate.t, 3), p_value(estimate.p)] if is_tested else ["", ""])]

    rows = [["", "estimate", "error", "95% interval", "t", "p"], *map(cells, terms)]
    yield Grid(rows if any(row[-1] for row in rows[1:]) else [row[:-2] for row in rows])
    if any(None in (each.estimate.ci95 or ()) for each in terms):
        yield Text("An open end is never reached: the data set no limit on that side.")


def _group_tables(result: Result, terms: Sequence[Term]) -> Iterator[Block]:
    by_group: dict[str, dict[str, Term]] = {name: {} for name in result.names}
    for term in terms:
        by_group.setdefault(term.group, {})[term.name] = term
    varied = list(dict.fromkeys(each.name for each in terms if not each.estimate.fixed))
    fixed = {f"{each.name} = {number(each.estimate.value, 7)}" for each in terms if each.name not in varied}
    yield _value_grid(result, by_group, varied)
    if fixed:
        yield Text(f"Fixed: {listing(sorted(fixed))}.")
    if varied and (result.is_full or len(by_group) <= _FEW_GROUPS):
        rows = [
            [group, *(interval_in_words(own[name].estimate) if name in own else "" for name in varied)]
            for group, own in by_group.items()
            if own
        ]
        yield Grid([["95% interval", *varied], *rows])
    elif varied:
        yield Text(
            f"Each is ± its error. For the intervals, add {remedy('full')} or {remedy('format', 'csv')}."
        )


def _value_grid(result: Result, by_group: Mapping[str, Mapping[str, Term]], names: Sequence[str]) -> Grid:
    scores = list(dict.fromkeys(label for each in result.summaries.values() for label in each.shown))
    doubted = {name for note in result.notes if note.severity < Severity.REMARK for name in note.groups}
    rows = [["group", *names, *(scores or [""])]]
    for group, own in by_group.items():
        title = f"{group} {DOUBT}" if group in doubted else group
        shown = result.summaries[group].shown if group in result.summaries else {}
        cells = [_with_error(own.get(name)) for name in names] + [shown.get(label, "") for label in scores]
        rows.append([title, *cells] if own or shown else [title, "failed", *cells[1:]])
    return Grid(rows, optional=len(scores) if len(rows) > _FEW_GROUPS and not result.is_full else 0)


def _with_error(term: Term | None) -> str:
    return "" if term is None else "runs away" if term.runs_away else with_error(term.estimate)
