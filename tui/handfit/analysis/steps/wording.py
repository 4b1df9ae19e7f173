"""Steps as they are typed, and in words."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from handfit.analysis.steps.prepared import Prepared
from handfit.text import counted, listing
from handfit.workspace import StackStep, Steps


class ListedStep(NamedTuple):
    kind: Literal["stack", "join", "let", "bins"]
    text: str
    stored: str = ""  # which join or let it is


def stack_text(step: StackStep) -> str:
    is_plain = step.name == StackStep.name and "=" not in step.columns
    return step.columns if is_plain else f"{step.name}={step.columns}"


def listed_steps(steps: Steps) -> list[ListedStep]:
    """In the order in which they run."""
    return [
        *([ListedStep("stack", stack_text(steps.stack))] if steps.stack else []),
        *(ListedStep("join", Path(each).name, each) for each in steps.joins),
        *(ListedStep("let", each, each) for each in steps.lets),
        *([ListedStep("bins", f"{steps.bins.spec} of {steps.bins.of}")] if steps.bins else []),
    ]


def steps_in_words(steps: Steps, unbinned: Prepared, table: Prepared) -> Iterator[str]:
    """For the methods paragraph."""
    if steps.stack:
        yield (
            f"The columns {listing(unbinned.stacked, 6)} were stacked as {unbinned.value_column}, "
            f"with their headers as {steps.stack.name}."
        )
    if steps.joins:
        yield f"Columns were joined from {listing([Path(each).name for each in steps.joins], 100)}."
    if steps.lets:
        yield f"Columns were calculated as follows: {'; '.join(steps.lets)}."
    if steps.bins and (edges := table.edges) is not None:
        yield (
            f"The values of {steps.bins.of} were counted in {counted(len(edges) - 1, 'bin')} of equal width "
            f"from {edges[0]:.6g} to {edges[-1]:.6g}, and the counts were fitted at the centres."
        )
