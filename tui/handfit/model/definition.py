"""Text to a `Model`: helper names, then a preset, a sum of presets or a formula, then clauses."""

from collections.abc import Sequence
from dataclasses import replace

from handfit.model.clauses import ClauseReader, already_a_parameter
from handfit.model.coefficients import MAX_PARAMETERS, too_many
from handfit.model.formula import helper_name, read_formula, uses, with_helper
from handfit.model.model import Model
from handfit.model.parser import defined_name, parse_equation
from handfit.model.presets.naming import CHOOSE_A_MODEL, read_summands
from handfit.model.presets.own import Definitions
from handfit.model.presets.preset import PRESETS
from handfit.model.presets.sums import Summand, add_up
from handfit.model.source import SourceText, resembles
from handfit.model.systems.reading import read_system
from handfit.model.tokens import FormulaError, Token, named_tokens, span_of, statements
from handfit.model.tree import Node, Number, Parameter, Schema, factors_of, substitute, terms_of
from handfit.model.writing import Plain
from handfit.text import closest, listing

_UNLIKELY_AS_PARAMETERS = {name for name, each in PRESETS.items() if not each.yields} - {
    "mean",
    "origin",
    "power",
    "step",
    "hill",
}

Statements = Sequence[Sequence[Token]]


def parse_model(text: str, columns: Schema, presets: Definitions = ()) -> Model:
    """`presets` go before those in the user's file."""
    source = SourceText(text, columns, chosen=True)
    remaining = statements(text)
    if not remaining:
        raise FormulaError(text, (0, len(text)), f"no model: {CHOOSE_A_MODEL}")
    if system := read_system(remaining, source):
        return system
    helpers = frozenset(name.value for name in map(defined_name, remaining) if name)
    place = next((index for index, tokens in enumerate(remaining) if not _may_be_helper(tokens, source)), 0)
    if summands := read_summands(remaining[place], source, presets, helpers):
        return replace(_of_presets(summands, remaining, place, source), own_presets=presets)
    while helper_name(remaining, source):
        source = with_helper(remaining.pop(0), source)
    tokens, *clauses = remaining
    _refuse_late_helpers(tokens, clauses, source)
    _refuse_preset_as_term(tokens, source)
    return _with_clauses(ClauseReader(_braced(read_formula(tokens, source), columns)), clauses, source)


def _may_be_helper(tokens: Sequence[Token], source: SourceText) -> bool:
    name = defined_name(tokens)
    return name is not None and not source.is_column(name.value)


def _with_clauses(reader: ClauseReader, clauses: Statements, source: SourceText) -> Model:
    for clause in clauses:
        reader.read(source, clause)
    return reader.finish()


def _braced(model: Model, columns: Schema) -> Model:
    used = (*model.variables, *model.response.variables)
    like_columns = {name for name in model.parameters if resembles(name, columns, used)}
    return replace(model, braced=frozenset(like_columns | {each.name for each in _presets_among(model.tree)}))


def _of_presets(summands: Sequence[Summand], parts: Statements, place: int, source: SourceText) -> Model:
    """`parts[place]` names the presets. Helper names come before it, and clauses after."""
    helpers, clauses = parts[:place], parts[place + 1 :]
    model, own_clauses = add_up(summands)
    if len(model.parameters) > MAX_PARAMETERS:
        raise FormulaError(source.text, span_of(parts[place]), too_many(len(model.parameters)))
    for index, tokens in enumerate(helpers):
        source, name = with_helper(tokens, source), tokens[0].value
        if name not in model.parameters and not uses([*helpers[index + 1 :], *clauses], name):
            meant = closest(name, model.parameters)
            mend = f"did you mean {meant}?" if meant else f"it has {listing(model.parameters)}"
            raise source.error(tokens[0], f"{name} is not a parameter of {model.preset}: {mend}")
    ties = {name: tree for name, tree in source.names.items() if name in model.parameters}
    for name, tree in ties.items():
        source.refuse_near_misses(tree, used=())
        ties[name] = source.arithmetic(tree, indicators=True)
    reader = ClauseReader(_tied(_braced(model, source.columns), ties, source))
    # A clause of the user's own takes the place of the preset's of that name.
    redefined = {name.value for name in map(defined_name, clauses) if name}
    for text in own_clauses:
        if not any(token.value in redefined - set(model.parameters) for token in _names_in(text)):
            reader.read_presets_own(text, ties)
    return _with_clauses(reader, clauses, source)


def _names_in(text: str) -> list[Token]:
    return named_tokens(statements(text)[0])


def _tied(model: Model, ties: dict[str, Node], source: SourceText) -> Model:
    if not ties:
        return model
    components = tuple(replace(each, tree=substitute(each.tree, ties)) for each in model.components)
    model = _braced(replace(model, tree=substitute(model.tree, ties), components=components), source.columns)
    if not model.parameters or len(model.parameters) > MAX_PARAMETERS:
        reason = (
            too_many(len(model.parameters)) if model.parameters else "no parameter is left: fix them instead"
        )
        raise FormulaError(source.text, (0, len(source.text)), reason)
    writer = Plain(model.braced)
    return replace(
        model, ties=tuple(f"{writer.parameter(name)} = {writer.text(tree)}" for name, tree in ties.items())
    )


def _refuse_late_helpers(model: Sequence[Token], clauses: Statements, source: SourceText) -> None:
    """Left to itself, `y = a*u; u = x - 1` would be refused for using no column."""
    right = model[2:] if defined_name(model) else model
    for name in filter(None, map(defined_name, clauses)):
        if uses([right], name.value) and not source.is_column(name.value) and name.value not in source.names:
            raise source.error(name, already_a_parameter(name.value))


def _refuse_preset_as_term(tokens: Sequence[Token], source: SourceText) -> None:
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
