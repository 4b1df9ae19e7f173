"""Text to a `Model`: helper names, then a preset, a sum of presets or a formula, then clauses."""

from collections.abc import Sequence
from dataclasses import replace

from handfit.model.clauses import ClauseReader, already_a_parameter
from handfit.model.formula import after_helpers, read_formula, uses, with_helper
from handfit.model.model import Model
from handfit.model.parser import defined_name, parse_equation
from handfit.model.presets.naming import CHOOSE_A_MODEL, read_summands
from handfit.model.presets.own import Definitions
from handfit.model.presets.preset import PRESETS
from handfit.model.presets.sums import Summand, add_up
from handfit.model.source import SourceText, resembles
from handfit.model.systems.reading import read_system
from handfit.model.tokens import Statement, span_of, statements, suggestion
from handfit.model.tree import Node, Number, Parameter, Schema, factors_of, substitute, terms_of, variables_of
from handfit.model.writing import Plain

_USUAL_PARAMETERS = {"mean", "origin", "power", "step", "hill"}
_UNLIKELY_AS_PARAMETERS = {name for name, each in PRESETS.items() if not each.yields} - _USUAL_PARAMETERS


def parse_model(text: str, columns: Schema, presets: Definitions = ()) -> Model:
    """`presets` go before those in the user's file."""
    source = SourceText(text, columns, chosen=True)
    remaining = statements(text)
    if not remaining:
        raise source.error(None, f"no model: {CHOOSE_A_MODEL}")
    if system := read_system(remaining, source):
        return system
    helpers = frozenset(name.value for name in map(defined_name, remaining) if name)
    place = next((index for index, tokens in enumerate(remaining) if not _may_be_helper(tokens, source)), 0)
    if summands := read_summands(remaining[place], source, presets, helpers):
        return replace(_of_presets(summands, remaining, place, source), own_presets=presets)
    source, (tokens, *clauses) = after_helpers(remaining, source)
    _refuse_late_helpers(tokens, clauses, source)
    _refuse_preset_as_term(tokens, source)
    return ClauseReader(_braced(read_formula(tokens, source), columns)).finish(clauses, source)


def _may_be_helper(tokens: Statement, source: SourceText) -> bool:
    name = defined_name(tokens)
    return name is not None and not source.is_column(name.value)


def _braced(model: Model, columns: Schema) -> Model:
    used = (*model.variables, *model.response.variables)
    like_columns = {name for name in model.parameters if resembles(name, columns, used)}
    return replace(model, braced=frozenset(like_columns | {each.name for each in _presets_among(model.tree)}))


def _of_presets(
    summands: Sequence[Summand], parts: Sequence[Statement], place: int, source: SourceText
) -> Model:
    """`parts[place]` names the presets. Helper names come before it, and clauses after."""
    helpers, clauses = parts[:place], parts[place + 1 :]
    model, own_clauses = add_up(summands)
    source.refuse_too_many(span_of(parts[place]), len(model.parameters))
    for index, tokens in enumerate(helpers):
        source, name = with_helper(tokens, source), tokens[0].value
        if name not in model.parameters and not uses([*helpers[index + 1 :], *clauses], name):
            mend = suggestion(name, model.parameters, "it has")
            raise source.error(tokens[0], f"{name} is not a parameter of {model.preset}: {mend}")
    ties = {name: tree for name, tree in source.names.items() if name in model.parameters}
    for name, tree in ties.items():
        source.refuse_near_misses(tree, used=())
        if "y" in variables_of(tree):
            raise source.error(tree, f"y is being predicted: remove it from {name}")
        ties[name] = source.arithmetic(tree, indicators=True)
    reader = ClauseReader(_tied(_braced(model, source.columns), ties, source))
    # A clause of the user's own takes the place of the preset's of that name.
    redefined = {name.value for name in map(defined_name, clauses) if name}
    for text in own_clauses:
        if not any(uses(statements(text), name) for name in redefined - set(model.parameters)):
            reader.read_presets_own(text, ties)
    return reader.finish(clauses, source)


def _tied(model: Model, ties: dict[str, Node], source: SourceText) -> Model:
    if not ties:
        return model
    components = tuple(replace(each, tree=substitute(each.tree, ties)) for each in model.components)
    model = _braced(replace(model, tree=substitute(model.tree, ties), components=components), source.columns)
    if not model.parameters:
        raise source.error(None, "no parameter is left: fix them instead")
    source.refuse_too_many(None, len(model.parameters))
    writer = Plain(model.braced)
    texts = (f"{writer.parameter(name)} = {writer.text(tree)}" for name, tree in ties.items())
    return replace(model, ties=tuple(texts))


def _refuse_late_helpers(model: Statement, clauses: Sequence[Statement], source: SourceText) -> None:
    """Left to itself, `y = a*u; u = x - 1` would be refused for using no column."""
    right = model[2:] if defined_name(model) else model
    for name in filter(None, map(defined_name, clauses)):
        if uses([right], name.value) and not source.is_column(name.value) and name.value not in source.names:
            raise source.error(name, already_a_parameter(name.value))


def _refuse_preset_as_term(tokens: Statement, source: SourceText) -> None:
    """In `gaussian + b*x`, gaussian would quietly be a constant."""
    for term in _presets_among(parse_equation(source, tokens)[2]):
        if source.excerpt(term) == term.name:
            mend = f"name presets alone, as in {term.name} + line. For a parameter, write {{{term.name}}}"
            raise source.error(term, f"{term.name} is a preset, and this is a formula: {mend}")


def _presets_among(tree: Node) -> list[Parameter]:
    """The terms that are a parameter with a preset's name, or a multiple of one."""
    found = []
    for _, term in terms_of(tree):
        match [factor for _, factor in factors_of(term) if not isinstance(factor, Number)]:
            case [Parameter(name) as parameter] if name in _UNLIKELY_AS_PARAMETERS:
                found.append(parameter)
    return found
