"""The equation in another tool's language, with the notes and warnings that must go with it."""

import re
from collections.abc import Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.uncertainty import fit_notes
from handfit.fitting import equation
from handfit.text import inert

_COMMENTS = {"python": "# ", "r": "# ", "latex": "% "}


def equation_text(analysis: Analysis, language: str, by_hand: bool = False) -> str:
    if not analysis.is_grouped:
        return _equation_text([analysis], language, by_hand)
    together: dict[str, list[Analysis]] = {}  # one set of differential equations gives all its responses
    for own in map(analysis.of_group, analysis.fit.groups):
        is_one_of_many = own.has_responses and own.model.is_integrated
        together.setdefault(own.group.experiment if is_one_of_many else own.group.name, []).append(own)
    return "".join(
        (f"{_COMMENTS.get(language, '')}Group {inert(name)}\n" if name else "")
        + _equation_text(groups, language, by_hand)
        for name, groups in together.items()
    )


def _equation_text(groups: Sequence[Analysis], language: str, by_hand: bool) -> str:
    analysis = groups[0]
    fit = analysis.linear_best if by_hand else analysis.best
    values = HandModel(analysis).when_final().values if by_hand else analysis.best.values
    written = equation(analysis.model, values, analysis.rows.train.sample, fit, language)
    notes = _equation_notes(analysis, language)
    if language == "latex" and re.search(r"\\(text|operatorname|begin){", written):
        notes.append("It needs the package amsmath")
    if not by_hand:
        notes += dict.fromkeys(f"Warning: {each.text}" for own in groups for each in fit_notes(own))
    comment = _COMMENTS.get(language, "")
    return "".join(f"{line}\n" for line in (written, *(comment + inert(note) for note in notes)))


def _equation_notes(analysis: Analysis, language: str) -> list[str]:
    """What a reader would get wrong: a variable or a result that is not simply the column."""
    binding, notes = analysis.binding, []
    for index, (key, each) in enumerate(zip(binding.model.variables, binding.predictors, strict=True)):
        is_cell = index < 26 and language == "spreadsheet"
        if each.clock or each.expression or (is_cell and binding.several):
            name = f"{chr(ord('A') + index)}2" if is_cell else f"Here {key}"
            notes.append(f"{name} is {each.name}" + (f", counted in {each.unit}" if each.clock else ""))
    if binding.response.expression or binding.response.clock:
        unit = f", counted in {binding.response.unit}" if binding.response.clock else ""
        notes.append(f"The result is {binding.response.name}{unit}")
    return notes
