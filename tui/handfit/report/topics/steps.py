"""How the rows were prepared."""

from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import step_notes
from handfit.analysis.steps.wording import listed_steps, steps_in_words
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Method, Placement, Section


def step_fields(part: Part) -> Iterator[Item]:
    if steps := listed_steps(part.first.workspace.steps):
        yield Fields({"steps": [{"kind": each.kind, "text": each.text} for each in steps]})


def preparation(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    of_each_y = {each.group.y: each for part in parts for each in part.groups.values()}
    yield from dict.fromkeys(note for each in of_each_y.values() for note in step_notes(each))
    yield from map(Method, steps_in_words(whole.workspace.steps, whole.unbinned, whole.table))


def step_list(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    steps = whole.workspace.steps
    if lines := [
        f"Step {number}: {each.kind} {each.text}" for number, each in enumerate(listed_steps(steps), 1)
    ]:
        yield Section(Placement.DATA, list(map(Text, lines)), "Model and data")
