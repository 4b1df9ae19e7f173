"""For a paper: how the fit was made, in a paragraph, and its parameters as a LaTeX table."""

import re
from collections.abc import Iterable, Iterator, Mapping

from handfit import __version__
from handfit.analysis.core import Analysis
from handfit.analysis.results.candidates import candidate_name
from handfit.analysis.results.findings import Findings
from handfit.digits import number, to_error
from handfit.fitting import Estimate, Fit
from handfit.model import latex_text
from handfit.report.sentences import interval_in_words, split_in_words
from handfit.text import counted, inert, listing


def methods_paragraph(findings: Findings) -> str:
    analysis, fit = findings.analysis, findings.fit
    sentences = [
        *_model(analysis, f"to {counted(fit.scores.n, 'row')} of {analysis.table.name}"),
        *_choice(findings),
        *_rows(analysis),
        *_uncertainty(fit, are_profiled=findings.intervals.are_profiled),
        *_readings(findings),
        f"The analysis used handfit {__version__}.",
    ]
    return _paragraphs(sentences, findings.cautions)


def latex_table(estimates: Mapping[str, Estimate], cautions: Iterable[str]) -> str:
    """It needs no package."""
    lines = [
        *(f"% Warning: {inert(each)}" for each in cautions),
        r"\begin{tabular}{lrrr}",
        r"\hline",
        r"Parameter & Estimate & Standard error & 95\% interval \\",
        r"\hline",
        *(" & ".join([latex_text(name), *_latex_cells(each)]) + r" \\" for name, each in estimates.items()),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _paragraphs(sentences: Iterable[str], cautions: Iterable[str]) -> str:
    paragraphs = [" ".join(sentences), *(f"Warning: {each}" for each in cautions)]
    return "\n\n".join(map(inert, paragraphs)) + "\n"


def _model(analysis: Analysis, to_what: str) -> Iterator[str]:
    model = analysis.model
    names = [
        f"{key} is {each.name}" + (f" ({each.unit})" if each.unit else "")
        for key, each in analysis.binding.inputs.items()
        if key != each.name
    ]
    where = f", where {listing(names, len(names))}," if names else ""
    yield f"The model {model.text}{where} was fitted {to_what} by {analysis.objective.method}."
    if model.clauses:
        yield f"It included {listing(model.clauses, len(model.clauses))}."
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


def _rows(analysis: Analysis) -> Iterator[str]:
    reasons = [f"{counted(each.count, 'row')} ({each.reason})" for each in analysis.rows.dropped]
    yield f"It left out {listing(reasons, len(reasons))}." if reasons else "No row was left out."
    if corrected := len(analysis.edited.corrected):
        yield f"Corrections were made to {counted(corrected, 'cell')}."
    if split := analysis.setup.split:
        yield f"The test rows were {split_in_words(split)}."


def _uncertainty(fit: Fit, *, are_profiled: bool) -> Iterator[str]:
    scale = fit.scale
    if scale.noise is None:
        yield "No row was left over to estimate errors from."
        return
    if scale.df is None:
        source, quantiles = "with the scatter taken as known", "normal quantiles"
    else:
        source = "scaled to the scatter of the residuals"
        quantiles = f"Student's t on {counted(scale.df, 'degree')} of freedom"
    yield f"Standard errors are from the expected information, {source}."
    kind = "profile intervals" if are_profiled else "symmetric about the estimates"
    yield f"The 95% confidence intervals are {kind}, with {quantiles}."
    if fit.model.derived:
        yield "Errors of derived quantities are by the delta method."


def _readings(findings: Findings) -> Iterator[str]:
    if findings.solutions or findings.unknowns.singly:
        yield "Unknowns were read off the curve, with intervals from inverting its 95% prediction band."


def _latex_cells(estimate: Estimate) -> list[str]:
    error = estimate.stderr
    if estimate.fixed or (error is None and estimate.ci95 is None):
        cells = [number(estimate.value, 7), "fixed" if estimate.fixed else "", ""]
    else:
        spread = "at bound" if estimate.at_bound else to_error(error, error)
        cells = [to_error(estimate.value, error), spread, interval_in_words(estimate)]
    return [re.sub(r"(-?[\d.]+)(?:e(-?\d+))?", _latex_number, cell) for cell in cells]


def _latex_number(found: re.Match[str]) -> str:
    return rf"${found[1]} \times 10^{{{found[2]}}}$" if found[2] else f"${found[1]}$"
