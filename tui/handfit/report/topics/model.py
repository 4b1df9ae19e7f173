"""Which model was fitted, and to what."""

from collections.abc import Iterator, Sequence

from handfit.analysis.changes import RECENTRED
from handfit.analysis.core import Analysis
from handfit.digits import number
from handfit.model.parser import defined_name
from handfit.model.tokens import tokenize
from handfit.notes import Note, Severity
from handfit.report.document import LINE, Text
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Method, Placement, Section, about
from handfit.report.sentences import columns_in, parameters_in
from handfit.text import counted, listing


def formula(part: Part) -> Iterator[Item]:
    first = part.first
    bindings = [each.binding for each in part.groups.values()] if first.has_responses else [first.binding]
    columns = {key: each.name for binding in bindings for key, each in binding.inputs.items()}
    model, noise = first.model, first.objective.noise
    yield Fields({"model": model.text, "clauses": model.clauses, "noise": noise, "columns": columns})
    for name, each in part.groups.items():
        if each.setup.formula_of(each.group.name) != each.setup.model:
            finding = RECENTRED + " Its own formula is {formula}"
            yield about(name, Note("recentred", Severity.WARNING, finding, {"formula": each.model.text}))


def what_was_fitted(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    first, count = parts[0].first, sum(each.fit.scores.n for each in parts)
    unit = "bin" if whole.workspace.steps.bins else "row"
    rows = counted(count, f"training {unit}" if first.rows.test else unit)
    yield from _head(first, parts, rows)
    yield from map(Method, _methods(first, f"to {rows} of {whole.table.name}"))


def _head(first: Analysis, parts: Sequence[Part], rows: str) -> Iterator[Section]:
    """A few lines, however long the formula, so that the estimates come next."""
    model, (typed, *_), is_full = first.model, first.setup.model.partition(";"), parts[0].is_full
    typed = typed.strip()
    name = f" of {typed}" if len(typed) < LINE / 2 and typed != model.text and "=" not in typed else ""
    doubt = ": not to be trusted" if parts[0].is_alone and not parts[0].fit.trusted else ""
    heading = f"Best fit{name} to {rows} of {first.table.name}{doubt}"
    written = Text(model.text, "formula")
    is_brief = len(model.text) <= LINE
    yield Section(Placement.HEAD, [*([written] if is_brief else []), Text(columns_in(first))], heading)
    later = [written] if not is_brief and (is_full or not name) else []
    # A definition shows as a row of the estimates; a constraint would not show at all.
    later += [Text(each, "formula") for each in model.clauses if is_full or not _is_definition(each)]
    later += [Text(parameters_in(model))] if is_full else []
    later += [Text(each) for each in [first.objective.description] if each]
    yield Section(Placement.DATA, later, "Model and data")


def _is_definition(clause: str) -> bool:
    return bool(defined_name(tokenize(clause)))


def _methods(analysis: Analysis, to_what: str) -> Iterator[str]:
    model, inputs = analysis.model, analysis.binding.inputs
    meanings = {key: each.label or each.name for key, each in inputs.items() if key != each.name}
    if "y" in inputs and (ys := analysis.setup.grouping.columns):
        meanings["y"] = f"each of {listing(ys)}"
    names = [f"{key} is {meaning}" for key, meaning in meanings.items()]
    where = f", where {listing(names, len(names))}," if names else ""
    yield f"The model {model.text}{where} was fitted {to_what} by {analysis.objective.method}."
    definitions = list(filter(_is_definition, model.clauses))
    if limits := [each for each in model.clauses if each not in definitions]:
        yield f"It was constrained by {listing(limits, len(limits))}."
    if definitions:
        verb = "was" if len(definitions) == 1 else "were"
        yield f"Derived from it {verb} {listing(definitions, len(definitions))}."
    if fixed := [f"{name} at {number(value, 7)}" for name, value in analysis.setup.fixed]:
        yield f"The fit held {listing(fixed, len(fixed))}."
