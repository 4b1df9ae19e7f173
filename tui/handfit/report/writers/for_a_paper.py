"""How the fit was made, in a paragraph, and its estimates as a LaTeX table.

Each has what speaks against the fit, for the author to answer, but no advice: that is not for the paper.
"""

import re

from handfit import __version__
from handfit.errors import FitError, InputError
from handfit.model import latex_text
from handfit.notes import Severity
from handfit.report.merged_notes import merged_notes
from handfit.report.result import Result, Term
from handfit.report.sentences import estimate_cells
from handfit.text import inert


def methods_paragraph(result: Result) -> str:
    if not result.summaries:
        raise FitError("No group could be fitted, so there are no methods to describe.")
    if not result.methods:
        raise InputError("These sources are separate analyses. Ask for the methods of each in turn.")
    sentences = [*(each.text for each in result.methods), f"The analysis used handfit {__version__}."]
    return "\n\n".join(map(inert, [" ".join(sentences), *_warnings(result, Severity.CHECK)])) + "\n"


def latex_table(result: Result) -> str:
    """It needs no package."""
    terms = {each.label: each for each in result.terms}
    lines = [
        *(f"% {inert(each)}" for each in _warnings(result, Severity.REMARK)),
        r"\begin{tabular}{lrrr}",
        r"\hline",
        r"Parameter & Estimate & Standard error & 95\% interval \\",
        r"\hline",
        *(" & ".join([latex_text(label), *_latex_cells(each)]) + r" \\" for label, each in terms.items()),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _warnings(result: Result, least: Severity) -> list[str]:
    notes = merged_notes(result, with_remedy=False)
    return [f"Warning: {each.text}" for each in notes if each.severity <= least]


def _latex_cells(term: Term) -> list[str]:
    cells = estimate_cells(term.estimate, no_error="")
    return [re.sub(r"(-?[\d.]+)(?:e(-?\d+))?", _latex_number, cell) for cell in cells]


def _latex_number(found: re.Match[str]) -> str:
    return rf"${found[1]} \times 10^{{{found[2]}}}$" if found[2] else f"${found[1]}$"
