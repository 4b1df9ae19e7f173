"""Adding a peak to a sum of presets, and removing one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from handfit.errors import InputError
from handfit.model.model import Component, Model
from handfit.model.presets.naming import read_summands
from handfit.model.presets.own import Definitions
from handfit.model.presets.preset import PRESETS
from handfit.model.presets.sums import Summand, components_of, renamed_clauses, sum_text
from handfit.model.source import SourceText
from handfit.model.tokens import tokenize


class EditedSum(NamedTuple):
    text: str
    """With the user's clauses in the new names, and without those about a removed peak."""
    renamed: Mapping[str, str]
    """The new name of each parameter and derived quantity that stays."""
    added: Mapping[str, str]
    """The names of a new peak, by its preset's own: center to center3."""


def with_peak(model: Model) -> EditedSum:
    """One more peak, after the others. It has the last one's shape, or is a gaussian."""
    before = _summands(model)
    peaks = [index for index, each in enumerate(before) if each.preset.peak]
    peak = before[peaks[-1]] if peaks else Summand("gaussian", PRESETS["gaussian"])
    place = peaks[-1] + 1 if peaks else 0
    return _edited(model, before, [*before[:place], Summand(peak.name, peak.preset), *before[place:]])


def without_peak(model: Model, index: int = -1) -> EditedSum:
    """`index` counts the peaks alone, from 0. When nothing else is left, the mean is."""
    before = _summands(model)
    peaks = [each for each in before if each.preset.peak]
    after = [each for each in before if each is not peaks[index]]
    return _edited(model, before, after or _named("mean"))


def _summands(model: Model) -> list[Summand]:
    if not model.preset:
        raise InputError(
            "Peaks are added to presets, not to a formula. Choose a background such as line first."
        )
    return _named(model.preset, model.own_presets)


def _named(text: str, held: Definitions = ()) -> list[Summand]:
    return read_summands(tokenize(text), SourceText(text, {}, chosen=True), held)


def _edited(model: Model, before: Sequence[Summand], after: Sequence[Summand]) -> EditedSum:
    old, new = _components(before), _components(after)
    renamed = {
        name: new[summand].names[own]
        for summand, component in old.items()
        for own, name in component.names.items()
        if summand in new and own in new[summand].names
    }
    lost = {name for component in old.values() for name in component.names.values()} - set(renamed)
    ties = renamed_clauses(model.ties, renamed, lost)
    clauses = renamed_clauses(model.clauses[model.preset_clauses :], renamed, lost)
    added = next((new[each].names for each in after if each not in before and each.preset.peak), {})
    return EditedSum("; ".join([*ties, sum_text(after), *clauses]), renamed, added)


def _components(summands: Sequence[Summand]) -> dict[Summand | None, Component]:
    return dict(components_of(summands))
