"""For a paper: how the fit was made, in a paragraph, and its parameters as a LaTeX table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from handfit import __version__
from handfit.analysis.core import Analysis
from handfit.analysis.results.candidates import candidate_name
from handfit.analysis.results.findings import Findings
from handfit.analysis.results.group_findings import GroupFindings
from handfit.analysis.rows.usable import Dropped
from handfit.digits import number
from handfit.errors import FitError
from handfit.fitting import Estimate
from handfit.model import latex_text
from handfit.model.parser import defined_name
from handfit.model.tokens import tokenize
from handfit.report.group_summary import groups_in_words
from handfit.report.sentences import estimate_cells, split_in_words
from handfit.text import counted, inert, listing


def methods_paragraph(findings: Findings | GroupFindings) -> str:
    """With the cautions after it, for the author to answer."""
    fits = list(findings.found.values()) if isinstance(findings, GroupFindings) else [findings]
    if not fits:
        raise FitError("No group could be fitted, so there are no methods to describe.")
    first, whole = fits[0], findings.analysis
    rows = counted(sum(each.fit.scores.n for each in fits), "row")
    sentences = [
        *_model(first.analysis, f"to {rows} of {whole.table.name}"),
        *(_groups(findings) if isinstance(findings, GroupFindings) else ()),
        *_rows(whole, [dropped for each in fits for dropped in each.analysis.rows.dropped]),
        *_uncertainty(fits),
        *_choice(first),
        *_readings(first),
        f"The analysis used handfit {__version__}.",
    ]
    paragraphs = [" ".join(sentences), *(f"Warning: {each}" for each in findings.cautions)]
    return "\n\n".join(map(inert, paragraphs)) + "\n"


def latex_table(findings: Findings | GroupFindings) -> str:
    """It needs no package."""
    lines = [
        *(f"% Warning: {inert(each)}" for each in findings.cautions),
        r"\begin{tabular}{lrrr}",
        r"\hline",
        r"Parameter & Estimate & Standard error & 95\% interval \\",
        r"\hline",
        *(
            " & ".join([latex_text(name), *_latex_cells(each)]) + r" \\"
            for name, each in _estimates(findings).items()
        ),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _estimates(findings: Findings | GroupFindings) -> dict[str, Estimate]:
    if isinstance(findings, Findings):
        return findings.intervals.estimates
    if together := findings.together:
        return {**together.parameters, **together.derived, **together.contrasts}
    return {
        f"{name}[{group}]": estimate
        for group, each in findings.found.items()
        for name, estimate in _estimates(each).items()
    }


def _groups(findings: GroupFindings) -> Iterator[str]:
    groups = groups_in_words(findings.analysis)
    if not findings.together:
        yield f"The {groups}, were each fitted apart."
        return
    fit = findings.together.fit
    shared = listing([*(name for name in fit.first.free if name in fit.shared), "the scatter"])
    yield f"The {groups}, were fitted together, sharing {shared}."
    test = "a likelihood ratio" if fit.first.scale.df is None else "an F"
    yield f"Each parameter was compared between the groups by {test} test of it shared against apart."


def _model(analysis: Analysis, to_what: str) -> Iterator[str]:
    model = analysis.model
    names = [
        f"{key} is {each.name}" + (f" ({each.unit})" if each.unit else "")
        for key, each in analysis.binding.inputs.items()
        if key != each.name
    ]
    where = f", where {listing(names, len(names))}," if names else ""
    yield f"The model {model.text}{where} was fitted {to_what} by {analysis.objective.method}."
    definitions = [each for each in model.clauses if defined_name(tokenize(each))]
    if limits := [each for each in model.clauses if each not in definitions]:
        yield f"It was constrained by {listing(limits, len(limits))}."
    if definitions:
        verb = "was" if len(definitions) == 1 else "were"
        yield f"Derived from it {verb} {listing(definitions, len(definitions))}."
    if fixed := [f"{name} at {number(value, 7)}" for name, value in analysis.setup.fixed]:
        yield f"The fit held {listing(fixed, len(fixed))}."


def _choice(findings: Findings) -> Iterator[str]:
    if findings.ranking and len(ranked := findings.ranking.candidates) > 1:
        others = [
            each.kept.name
            for each in ranked
            if each.kept.name != candidate_name(findings.analysis.setup.model)
        ]
        yield f"It was chosen after a comparison by AICc with {listing(others, len(others))}."


def _rows(analysis: Analysis, dropped: Iterable[Dropped]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for each in dropped:
        counts[each.reason] += each.count
    if filtered := counts.pop(f"not {analysis.setup.where}", 0):
        yield f"Only rows with {analysis.setup.where} were used, which left out {counted(filtered, 'row')}."
    if reasons := [f"{counted(count, 'row')} ({reason})" for reason, count in counts.items()]:
        yield f"It {'also ' if filtered else ''}left out {listing(reasons, len(reasons))}."
    elif not filtered:
        yield "No row was left out."
    if corrected := len(analysis.edited.corrected):
        yield f"Corrections were made to {counted(corrected, 'cell')}."
    if split := analysis.setup.split:
        yield f"The test rows were {split_in_words(split)}."


def _uncertainty(fits: Sequence[Findings]) -> Iterator[str]:
    scales = [each.fit.scale for each in fits if each.fit.scale.noise is not None]
    if not scales:
        yield "No row was left over to estimate errors from."
        return
    estimated = [each.df for each in scales if each.df is not None]
    if not estimated:
        source, quantiles = "with the scatter taken as known", "normal quantiles"
    elif len(estimated) < len(scales):
        source = "scaled up where the residuals were clearly wider than the noise model allows"
        quantiles = "normal quantiles, or Student's t where scaled"
    else:
        source, quantiles = "scaled to the scatter of the residuals", "Student's t"
        quantiles += f" on {counted(estimated[0], 'degree')} of freedom" if len(set(estimated)) == 1 else ""
    yield f"Standard errors are from the expected information, {source}."
    are_profiled = any(each.intervals.are_profiled for each in fits)
    kind = "profile intervals" if are_profiled else "symmetric about the estimates"
    yield f"The 95% confidence intervals are {kind}, with {quantiles}."
    if fits[0].intervals.derived or fits[0].analysis.model.contrasts:
        yield "Errors of derived quantities are by the delta method."


def _readings(findings: Findings) -> Iterator[str]:
    if findings.solutions or findings.unknowns.singly:
        yield "Unknowns were read off the curve, with intervals from inverting its 95% prediction band."


def _latex_cells(estimate: Estimate) -> list[str]:
    cells = estimate_cells(estimate, no_error="")
    return [re.sub(r"(-?[\d.]+)(?:e(-?\d+))?", _latex_number, cell) for cell in cells]


def _latex_number(found: re.Match[str]) -> str:
    return rf"${found[1]} \times 10^{{{found[2]}}}$" if found[2] else f"${found[1]}$"
