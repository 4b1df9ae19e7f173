"""The dialog in which a step's question is answered."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from handfit.app.lessons.figures import Moment
from handfit.app.lessons.lesson_file import Step
from handfit.app.lessons.phrases import worked_out
from handfit.app.state.prompt import Choice, Prompt
from handfit.errors import InputError

_LONGEST = 500


@dataclass(frozen=True)
class StudentAnswer:
    text: str  # as it was typed, or the choice
    value: float | str  # a number, a choice's place from 1, or free text


def labels(step: Step) -> list[str]:
    """A digit picks a choice, unless it could be taken for the choice itself."""
    if any(each.lstrip("-+.")[:1].isdigit() for each in step.choices):
        return list(step.choices)
    return [f"{place} {each}" for place, each in enumerate(step.choices, 1)]


def prompt_for(step: Step, now: Moment, take: Callable[[StudentAnswer], None]) -> Prompt:
    """No choice is marked at first, so that one Enter too many answers nothing."""
    if step.choices:
        hint = "Choose with the arrow keys."
    else:
        hint = "Write a sentence." if step.is_free_text else "Type a number, or a sum such as 3*4/2."
    return Prompt(
        step.ask,
        lambda text: take(_understood(step, text, now)),
        choices=[Choice(each, label=label) for each, label in zip(step.choices, labels(step), strict=True)],
        hint=f"{hint} Enter answers, and Esc lets you look again.",
        examples=True,
    )


def _understood(step: Step, text: str, now: Moment) -> StudentAnswer:
    if step.choices:
        return _chosen(step, text)
    if not text:
        raise InputError(f"Type {'your answer' if step.is_free_text else 'a number'}. Esc closes this.")
    if len(text) > _LONGEST:
        raise InputError(f"That is {len(text):,} characters. Say it in {_LONGEST} or fewer.")
    if step.is_free_text:
        return StudentAnswer(text, text)
    value = worked_out(text, step.task.figures, now)
    if not math.isfinite(value):
        raise InputError("That has no value. Type an ordinary number.")
    return StudentAnswer(text, value)


def _chosen(step: Step, text: str) -> StudentAnswer:
    """By its words, its digit, or a part of its words that no other choice has."""
    entries = list(enumerate(zip(step.choices, labels(step), strict=True), 1))
    for found in (
        [place for place, (choice, _) in entries if text == choice],
        [place for place, (choice, label) in entries if label != choice and text == str(place)],
        [place for place, (choice, _) in entries if text and text.casefold() in choice.casefold()],
    ):
        if len(found) == 1:
            return StudentAnswer(step.choices[found[0] - 1], found[0])
    raise InputError("Choose one from the list with the arrow keys.")
