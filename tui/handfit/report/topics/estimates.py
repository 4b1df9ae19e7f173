"""The parameters and derived quantities, how sure they are, and what speaks against them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from handfit.analysis.core import Analysis
from handfit.analysis.results.uncertainty import contrasts, fit_notes, intervals, pooling_checks
from handfit.digits import number
from handfit.fitting import Estimate, GroupFit
from handfit.fitting.parameters import label_of
from handfit.model.tree import Binary, Call, Node, Parameter, children
from handfit.report.document import Block, Grid, Text
from handfit.report.part import Part
from handfit.report.result import (
    Fields,
    GroupSummary,
    Item,
    Method,
    Placement,
    Row,
    Section,
    Term,
    about,
    interval_columns,
)
from handfit.text import counted, listing

_MOST_CORRELATED = 6  # parameters; of more, only the closest pairs are shown
_OTHER_COLUMNS = ("source", "group", "error", "warnings")  # of the CSV, whose names a parameter cannot take
_SCORE_COLUMNS = ("n", "sse", "s", "r2", "test_n", "test_rmse", "test_r2")


def parameters(part: Part) -> Iterator[Item]:
    fit, found = part.fit, {name: intervals(each) for name, each in part.groups.items()}
    compared = contrasts(part.whole) if fit.pooling else {}
    untested = _never_tested(fit.first)
    is_own = {name: not fit.pooling or fit.is_own(name) for each in found.values() for name in each.estimates}
    for name in is_own:
        for group, each in found.items():
            if estimate := each.estimates.get(name):
                label = label_of(name, group) if is_own[name] else name
                yield Term(
                    group, name, label, estimate, name not in untested, name in fit.groups[group].runaways
                )
    yield from (Term("", name, name, estimate) for name, estimate in compared.items())

    free = fit.labelled({name: each.parameters for name, each in found.items()})
    derived = fit.labelled({name: each.derived for name, each in found.items()}) | dict(compared)
    best = {
        "linear": fit.first.linear,
        "trusted": fit.trusted,
        "params": {name: each._asdict() for name, each in free.items()},
        "derived": {
            name: {"value": each.value, "stderr": each.stderr, "ci95": each.ci95}
            for name, each in derived.items()
        },
        "covariance": fit.covariance,
    }
    yield Fields({"best": best})
    for group, each in found.items():
        cells: Row = {"n": fit.groups[group].scores.n}
        for name, estimate in each.parameters.items():
            cells |= _with_error(_column(part, name), estimate)
        yield GroupSummary(group, cells)


def interval_cells(part: Part) -> Iterator[Item]:
    """In the CSV, intervals and derived quantities come after the scores."""
    compared = contrasts(part.whole) if part.fit.pooling else {}
    for group, each in part.groups.items():
        found, cells = intervals(each), Row()
        for name, estimate in {**found.estimates, **compared}.items():
            column = _column(part, name)
            if name not in found.parameters:
                cells |= _with_error(column, estimate)
            cells |= interval_columns(column, estimate.ci95)
        yield GroupSummary(group, cells)


def _column(part: Part, name: str) -> str:
    is_taken = name in (*_OTHER_COLUMNS, *_SCORE_COLUMNS, part.fit.first.objective.loss_field)
    return f"param_{name}" if is_taken or (name == "model" and part.whole.workspace.candidates) else name


def _with_error(column: str, estimate: Estimate) -> Row:
    return {column: estimate.value, f"{column}_stderr": estimate.stderr}


def _never_tested(fit: GroupFit) -> set[str]:
    """Zero is nothing special for a position or a phase, and no value at all for a scale that divides."""

    def scales(node: Node, divides: bool) -> Iterator[str]:
        if isinstance(node, Parameter) and divides:
            yield node.name
        elif isinstance(node, Binary) and node.operator == "/":
            yield from scales(node.left, divides)
            yield from scales(node.right, True)
        else:
            for child in children(node):
                yield from scales(child, divides and not isinstance(node, Call))

    structure = fit.structure
    return set() if fit.linear else {*structure.positions, *structure.periods, *scales(fit.model.tree, False)}


def doubts(part: Part) -> Iterator[Item]:
    for name, each in part.groups.items():
        yield from (about(name, note) for note in (*fit_notes(each), *intervals(each).notes))
    if part.fit.pooling:
        yield from pooling_checks(part.whole)
    if part.is_alone and (names := sorted(part.fit.first.jumps)):
        text = f"A step lies midway between two rows, so {listing(names)} has no error."
        yield Section(Placement.ESTIMATES, [Text(f"{text} The others take it as known.")])


def correlations(part: Part) -> Iterator[Item]:
    if part.is_full and "" in part.groups:
        yield Section(Placement.SCORES, list(_correlations(part.fit.first)), "Correlations")


def _correlations(fit: GroupFit) -> Iterator[Block]:
    names = [name for name in fit.free if fit.stderr[name]]

    def shown(a: str, b: str) -> str:
        r = fit.correlation(a, b)
        return number(None) if r is None else f"{r:z.{3 if abs(r) < 0.9995 else 6}f}"

    if len(names) == 2:
        yield Text(f"The estimates of {listing(names)} have a correlation of {shown(*names)}.")
    elif 2 < len(names) <= _MOST_CORRELATED:
        triangle = [
            [a, *(shown(a, b) if column < row else "" for column, b in enumerate(names[:-1]))]
            for row, a in enumerate(names)
        ]
        yield Grid([["correlation", *names[:-1]], *triangle[1:]])
    elif len(names) > 2:
        pairs = sorted(combinations(names, 2), key=lambda pair: -abs(fit.correlation(*pair) or 0))
        closest = [f"{a} with {b} {shown(a, b)}" for a, b in pairs[:_MOST_CORRELATED]]
        yield Text(f"The strongest correlations between estimates: {listing(closest)}.")


def uncertainty(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    yield from map(Method, _methods([each for part in parts for each in part.groups.values()]))


def _methods(groups: Sequence[Analysis]) -> Iterator[str]:
    scales = [each.best.scale for each in groups if each.best.scale.noise is not None]
    if not scales:
        yield "No row was left over to estimate errors from."
        return
    estimated = [each.df for each in scales if each.df is not None]
    if not estimated:
        source, quantiles = "with the scatter taken as known", "normal quantiles"
    elif any(each.stated for each in scales):
        source = "scaled up by √(χ²/df) wherever that was above 1"
        quantiles = "the wider of normal quantiles on the stated scale and Student's t on the estimated one"
    else:
        source, quantiles = "scaled to the scatter of the residuals", "Student's t"
        quantiles += f" on {counted(estimated[0], 'degree')} of freedom" if len(set(estimated)) == 1 else ""
    if groups[0].setup.subject:
        yield "Standard errors are from leaving out each subject in turn (the jackknife), and tests use them."
    else:
        yield f"Standard errors are from the {groups[0].objective.information_kind} information, {source}."
    are_profiled = any(intervals(each).are_profiled for each in groups)
    kind = "profile intervals" if are_profiled else "symmetric about the estimates"
    yield f"The 95% confidence intervals are {kind}, with {quantiles}."
    if intervals(groups[0]).derived or groups[0].model.contrasts:
        yield "Errors of derived quantities are by the delta method."
