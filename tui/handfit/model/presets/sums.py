"""Presets added up: one constant, and a name of its own for each parameter and derived quantity."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from handfit.model.model import Component, Model
from handfit.model.presets.preset import Preset
from handfit.model.tokens import named_tokens, tokenize, with_tokens_replaced
from handfit.model.tree import ZERO, Node, Parameter, substitute, sum_of, terms_of, without
from handfit.model.writing import Plain


@dataclass(frozen=True, eq=False)
class Summand:
    """One copy of a preset."""

    name: str
    preset: Preset

    @property
    def constant(self) -> str | None:
        return self.preset.baseline or self.preset.model.constant

    @property
    def own_names(self) -> list[str]:
        model = self.preset.model
        return [*model.parameters, *(each.name for each in (*model.derived, *model.contrasts))]


def sum_text(summands: Sequence[Summand]) -> str:
    runs = [(name, len(list(run))) for name, run in itertools.groupby(each.name for each in summands)]
    return " + ".join(name if count == 1 else f"{count}*{name}" for name, count in runs)


def add_up(summands: Sequence[Summand]) -> tuple[Model, list[str]]:
    """The model without clauses, and the text of the clauses that come with its presets."""
    first = summands[0].preset.model
    if len(summands) == 1:
        return Model(first.response, first.tree, summands[0].name, first.initial), list(first.clauses)
    components, clauses = [], []
    for summand, component in components_of(summands):
        if summand is not None:
            clauses += _own_clauses(summand, component)
        if component.tree != ZERO:
            components.append(component)
    tree = sum_of(term for component in components for term in terms_of(component.tree))
    return Model(first.response, tree, sum_text(summands), components=tuple(components)), clauses


def components_of(summands: Sequence[Summand]) -> list[tuple[Summand | None, Component]]:
    """A component for each summand, and one without a summand if the constant stands alone."""
    counts = Counter(_family(each) for each in summands)
    numbered = [each for each in summands if counts[_family(each)] > 1]
    keeper = _keeper_of_constant(summands, numbered)
    alone = keeper is not None and not keeper.preset.baseline and (keeper.preset.peak or keeper in numbered)
    taken: set[str] = set()
    found: dict[Summand, Component] = {}
    # Numbers are dealt to the peaks first, so that the first peak is number 1 whatever else there is.
    for summand in sorted(summands, key=lambda each: (each not in numbered, not each.preset.peak)):
        dropped = [summand.constant] if summand.constant and (summand is not keeper or alone) else []
        own = [name for name in summand.own_names if name not in dropped]
        label, names = (
            _numbered(summand, own, taken) if summand in numbered else _prefixed(summand, own, taken)
        )
        taken |= {label, *names.values()} if summand in numbered else set(names.values())
        renamed: dict[str, Node] = {old: Parameter(new) for old, new in names.items()}
        tree = substitute(without(summand.preset.model.tree, dropped), renamed)
        component = Component(label, summand.name, tree, names, is_peak=summand.preset.peak)
        defined = {named_tokens(tokenize(text))[0].value for text in _own_clauses(summand, component)}
        derived = (names[each.name] for each in summand.preset.model.derived)
        found[summand] = replace(component, derived=tuple(name for name in derived if name in defined))
    pairs: list[tuple[Summand | None, Component]] = [(summand, found[summand]) for summand in summands]
    if alone and keeper and keeper.constant:
        name = _prefixed(keeper, [keeper.constant], taken)[1][keeper.constant]
        pairs.append((None, Component("constant", "", Parameter(name), {keeper.constant: name})))
    return pairs


def _family(summand: Summand) -> str:
    """Peaks of any shape are numbered together."""
    return "" if summand.preset.peak else summand.name


def _keeper_of_constant(summands: Sequence[Summand], numbered: Sequence[Summand]) -> Summand | None:
    """A sigmoid's plateau first, then a background's constant, then that of a peak."""
    return min(
        (each for each in summands if each.constant),
        key=lambda each: (not each.preset.baseline, each.preset.peak, each in numbered),
        default=None,
    )


def _numbered(summand: Summand, own: Sequence[str], taken: set[str]) -> tuple[str, dict[str, str]]:
    """The label and the names under the lowest number that is free."""
    for number in itertools.count(1):
        label = f"{summand.name} {number}"
        names = {name: f"{name}_{number}" if name[-1].isdigit() else f"{name}{number}" for name in own}
        if taken.isdisjoint([label, *names.values()]):
            break
    return label, names


def _prefixed(summand: Summand, own: Sequence[str], taken: set[str]) -> tuple[str, dict[str, str]]:
    """A name that is taken gets the preset's name in front: decay_amplitude."""
    prefix = summand.name.replace("-", "_").replace(":", "") + "_"
    names = {}
    for name in own:
        names[name] = name
        while names[name] in taken or (names[name] != name and names[name] in own):
            names[name] = prefix + names[name]
    return summand.name, names


def _own_clauses(summand: Summand, component: Component) -> list[str]:
    """Those that use the preset's constant mean something else in a sum, and are left out."""
    lost = {summand.constant} if summand.constant else set()
    return renamed_clauses(summand.preset.model.clauses, component.names, lost)


def renamed_clauses(clauses: Sequence[str], names: Mapping[str, str], lost: set[str]) -> list[str]:
    """The clauses in the new names, without those that depend on a name that is lost."""
    kept, lost = [], set(lost)
    for text in clauses:
        tokens = tokenize(text)
        named = named_tokens(tokens)
        if not any(token.value in lost for token in named):
            renamed = {
                token: Plain().parameter(names[token.value]) for token in named if token.value in names
            }
            kept.append(with_tokens_replaced(text, (0, len(text)), renamed))
        elif tokens[1].kind == "=" and tokens[0].value not in names:
            lost.add(tokens[0].value)
    return kept
