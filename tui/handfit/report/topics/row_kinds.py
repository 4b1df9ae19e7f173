"""Readings beyond a limit, and rows that share a subject."""

from collections.abc import Iterator, Sequence

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.rows.selection import Rows
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.data.spelling.limit_cells import ABOVE, BELOW, limit_cell
from handfit.fitting.sample import SUBJECT
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Method, Placement, Section
from handfit.text import counted, listing


def limit_and_subject_fields(part: Part) -> Iterator[Item]:
    rows, subject = [each.rows for each in part.groups.values()], part.whole.setup.subject
    count = len(_subjects([each.train for each in rows])) if subject else None
    censored = sum(each.censored for each in rows)
    yield Fields({"data": {"censored": censored, "subject": subject or None, "subjects": count}})


def limits(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    rows, stated = _rows(parts), whole.setup.limits
    if words := _doubtful_words(whole):
        finding = "If {words} means beyond a limit, leaving it out biases the fit."
        advice = f"State that limit with {remedy('limits')}."
        yield Note("doubtful limit", Severity.WARNING, finding, {"words": listing(words, 3, "or")}, advice)
    if not (count := sum(each.censored for each in rows)):
        return
    figures = {"count": count, "used": sum(each.used for each in rows)}
    finding = (
        "{count:,} of {used:#row} " + ("lies" if count == 1 else "lie") + " beyond a limit, fitted as that."
    )
    yield Note(
        "limits", Severity.REMARK, finding, figures, f"To leave them out, use {remedy('limits', 'none')}."
    )
    ends = [
        f"at or {word} {end:g}"
        for word, end in (("below", stated.low), ("above", stated.high))
        if end is not None
    ]
    which = f", counting any {' or '.join(ends)}" if ends else ""
    yield Method(f"Of the readings, {count:,} {'was' if count == 1 else 'were'} censored{which}.")


def _doubtful_words(whole: Analysis) -> list[str]:
    """Cells of y such as ND, on a side where no limit is stated."""
    limits = whole.setup.limits
    names = {name for each in whole.groups for name in each.binding.response.columns}
    texts = {text for each in map(whole.table.find, names) if each for text in each.unreadable.values()}
    stated = {BELOW: limits.low, ABOVE: limits.high}
    cells = {text: cell for text in sorted(texts) if limits.are_fitted and (cell := limit_cell(text))}
    return [text for text, cell in cells.items() if cell.is_doubtful and stated[cell.side] is None]


def subjects(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    if not (name := whole.setup.subject):
        return
    rows = _rows(parts)
    trained = _subjects([each.train for each in rows])
    yield Section(Placement.HEAD, [Text(f"Errors allow for {counted(len(trained), 'subject')}, by {name}.")])
    yield Method(f"The rows were of {counted(len(trained), 'subject')}, as named by {name}.")
    on_both_sides = set[float]()
    for own in (_rows([each]) for each in parts):
        tested = _subjects([each.test for each in own if each.test and not each.test_file])
        on_both_sides |= set(np.intersect1d(tested, _subjects([each.train for each in own])).tolist())
    if on_both_sides:
        finding = "The split leaves {count:#subject} on both sides, so the test says little of new ones."
        advice = f"{remedy('split', 'loo')} tests whole subjects."
        yield Note("leak", Severity.WARNING, finding, {"count": len(on_both_sides)}, advice)


def _rows(parts: Sequence[Part]) -> list[Rows]:
    return [each.rows for part in parts for each in part.groups.values()]


def _subjects(subsets: Sequence[Subset]) -> Floats:
    return np.unique(np.concatenate([np.empty(0), *(each.sample.given[SUBJECT] for each in subsets)]))
