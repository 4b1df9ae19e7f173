"""How the rows were grouped, what the groups share, and whether they differ."""

from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import is_stacked
from handfit.analysis.results.uncertainty import compared_parameters, differs
from handfit.digits import number, p_equals
from handfit.fitting import Fit
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.fitting.parameters import label_of
from handfit.model import quote
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import Fields, GroupSummary, Item, Method, Placement, Row, Section
from handfit.report.score_rows import score_fields
from handfit.report.topics.scores import best_equation
from handfit.text import counted, listing

_LEVEL = 0.05


def grouping(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    if "" in parts[0].groups:
        return
    if whole.has_responses:
        yield from _responses(whole)
        return
    if whole.setup.grouping.merges_files and not is_stacked(whole.workspace.source):
        finding = f"{remedy('merge')} joins files or sheets, and there is only one."
        yield Note("merge", Severity.WARNING, finding, remedy=f"To join columns, use {remedy('stack')}.")
    ways = ["a y for each"] if whole.setup.grouping.columns else []
    ways += [f"by {listing(whole.groups.by)}"] if whole.groups.by else []
    groups, fit = f"{counted(len(whole.groups), 'group')}, {' and '.join(ways)}", parts[0].fit
    if not fit.pooling:
        yield Section(Placement.HEAD, [Text(f"{groups}, each fitted apart.")])
        yield Method(f"The {groups}, were each fitted apart.")
        return
    names = [*_shared(fit), *([] if fit.pooling.has_own_scatters else ["the scatter"])]
    shared = f"sharing {listing(names) or 'nothing'}"
    shared += ", each with its own scatter" if fit.pooling.has_own_scatters else ""
    yield Section(Placement.HEAD, [Text(f"{groups}, {shared}.")])
    yield Method(f"The {groups}, were fitted together, {shared}.")
    yield Method(f"Each parameter was compared between the groups by {_test_of_difference(whole, fit)}.")


def _test_of_difference(whole: Analysis, fit: Fit) -> str:
    if whole.setup.subject:
        return "an F test of it shared against apart, adjusted to the errors between subjects"
    if fit.first.scale.df is None or any(each.censored for each in whole.all_rows.values()):
        return "a likelihood ratio test of it shared against apart"
    return "an F test of it shared against apart, with Brown and Forsythe's correction for unequal scatter"


def _responses(whole: Analysis) -> Iterator[Item]:
    names = listing(list(dict.fromkeys(each.response_name for each in whole.models.values())))
    count, scatter = len(whole.experiments), "a scatter each" if whole.has_own_scatters else "one scatter"
    where = f" in {counted(count, 'experiment')}" if count > 1 else ""
    if len(whole.models) < 2:
        return
    yield Section(Placement.HEAD, [Text(f"{names}{where} are fitted together, with {scatter}.")])
    yield Method(f"{names}{where} were fitted together, with {scatter}.")
    if compared_parameters(whole):
        yield Method(f"Each parameter was compared between them by {_test_of_difference(whole, whole.fit)}.")


def _shared(fit: Fit) -> list[str]:
    return [name for name in fit.first.free if name in fit.shared]


def pooled_groups(part: Part) -> Iterator[Item]:
    def fields(name: str) -> Row:
        if (analysis := part.groups.get(name)) is None:
            return {"error": str(part.whole.outcome(part.whole.groups.named(name)))}
        fit = analysis.best
        scores = score_fields(fit.objective, fit.scores)
        figures = {each: scores[each] for each in ("sse", "rmse", "r2", "bias", fit.objective.loss_field)}
        return {"n": fit.scores.n, **figures, "equation": best_equation(analysis), "trusted": fit.trusted}

    if part.fit.pooling:
        groups = [{"group": each.name, **fields(each.name)} for each in part.whole.groups]
        yield Fields({"shared": _shared(part.fit), "groups": groups})


def differences(part: Part) -> Iterator[Item]:
    fit = part.fit
    if not fit.pooling or len(part.whole.experiments) == 1:
        return
    if part.whole.has_responses and part.whole.setup.subject:
        yield Section(Placement.COMPARISONS, [Text(_how_to_compare(part.whole))], "Do the groups differ?")
        return
    tests = {name: differs(part.whole, name) for name in compared_parameters(part.whole)}
    yield Fields({"differs": {name: each and {"f": each.f, "p": each.p} for name, each in tests.items()}})
    cells = {f"{name}_differs_p": each and each.p for name, each in tests.items()}
    yield from (GroupSummary(group, cells) for group in part.groups)
    if len(fit.groups) < 2 or not tests:
        return
    lines = [_test_in_words(part, name, test) for name, test in tests.items()]
    if part.is_full:
        explanation = (
            "Each test compares the parameter shared with it apart, all else as here. No sign of a "
            "difference is no proof that there is none."
        )
        lines.append(Text(explanation))
    yield Section(Placement.COMPARISONS, lines, "Do the groups differ?")


def _how_to_compare(whole: Analysis) -> str:
    system = whole.model.system
    assert system
    name = quote((system.own or system.written_parameters)[0])
    ratio = "/".join(label_of(name, each) for each in whole.experiments[:2])
    first = "" if system.own else f"leave {name} unshared, and "
    return (
        f"With subjects, a system's experiments get no test. To compare two, {first}end the model with "
        f"'; ratio = {ratio}', and see whether its interval holds 1."
    )


def _test_in_words(part: Part, name: str, test: NestedTest | None) -> Text:
    text = f"{difference_in_words(name, test, are_errors_off=part.are_errors_off)}."
    if test is None:
        return Text(text)
    if test.df is None:
        text += f" χ² = {number(test.f * test.extra, 3)} on {test.extra} df."
    else:
        text += f" F = {number(test.f, 3)} on {test.extra} and {test.df:,} df."
    is_wrongly_shared = test.p < _LEVEL and name in part.fit.shared and not part.are_errors_off
    return Text(f"{text} Sharing it distorts the fit.", "warning") if is_wrongly_shared else Text(text)


def difference_in_words(name: str, test: NestedTest | None, *, are_errors_off: bool) -> str:
    if test is None:
        return f"{name}: these rows cannot tell whether it differs"
    if are_errors_off:
        return f"{name}: no verdict, as the errors are off ({p_equals(test.p)})"
    return f"{name}: {'it differs' if test.p < _LEVEL else 'no sign that it differs'} ({p_equals(test.p)})"
