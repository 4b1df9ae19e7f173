"""What a report says of a choice among models."""

from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.results.candidate_scores import Ranking
from handfit.analysis.results.candidates import candidate_name, ranking_behind
from handfit.analysis.results.comparison import Contained
from handfit.analysis.results.findings import quoted
from handfit.digits import number, p_value
from handfit.notes import Note, Severity
from handfit.report.document import Block, Grid, Text
from handfit.report.part import Part
from handfit.report.result import Fields, GroupSummary, Item, Method, Placement, Section
from handfit.text import listing

_FEW_SUGGESTED, _MOST_SUGGESTED = 5, 8  # of the presets that auto tried; the JSON has them all


def which_model(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    if (ranking := ranking_behind(whole)) is None:
        return
    yield Section(Placement.ANSWERS, list(_blocks(whole, ranking, parts[0].is_full)), "Which model?")
    for each in ranking.left_out:
        if each.kept.name in whole.workspace.candidates:
            yield quoted(
                "left out", f"{each.kept.name} was left out: {each.refusal.rstrip('.')}.", Severity.REMARK
            )
    model = candidate_name(whole.setup.model)
    if others := [each.kept.name for each in ranking.candidates if each.kept.name != model]:
        finding = (
            "The model was chosen from {count} on these same rows. "
            "Its intervals and p-values take no account of the choice."
        )
        yield Note("choice", Severity.REMARK, finding, {"count": len(ranking.candidates)})
        yield Method(
            f"It was chosen after a comparison by {_criterion(ranking)} with {listing(others, len(others))}."
        )


def _blocks(whole: Analysis, ranking: Ranking, is_full: bool) -> Iterator[Block]:
    setup, named = whole.setup, whole.workspace.candidates
    shown = [
        each
        for place, each in enumerate(ranking.candidates)
        if place < (_MOST_SUGGESTED if is_full else _FEW_SUGGESTED)
        or each.kept.name in (*named, candidate_name(setup.model))
    ]
    grid = [["", "params", f"Δ{_criterion(ranking)}", "test RMSE", "contains", "F", "p"]]
    for each in shown:
        inner = ranking.nested.get(each)
        nested = [inner.name, number(inner.test.f, 3), p_value(inner.test.p)] if inner else ["", "", ""]
        test = number(each.test.rmse) if each.test else "none" if setup.split else ""
        grid.append([each.kept.name, str(each.free), delta_text(ranking.delta_aicc(each)), test, *nested])
    used = [0, *(column for column in range(1, len(grid[0])) if any(row[column] for row in grid[1:]))]
    yield Text(_how_ranked(ranking, candidate_name(setup.model)))
    yield Grid([[row[column] for column in used] for row in grid])
    if not is_full:
        return
    if rest := [each.kept.name for each in ranking.candidates if each not in shown]:
        yield Text(f"Further behind: {listing(rest, 40)}.")
    suggested = [each for each in ranking.left_out if each.kept.name not in named]
    if behind := [each.kept.name for each in suggested if each.shortfall]:
        yield Text(f"Behind in a trial on a few groups, and so not fitted to all: {listing(behind, 40)}.")
    if unfit := [each.kept.name for each in suggested if not each.shortfall]:
        yield Text(f"With no fit to trust on these rows: {listing(unfit, 40)}.")


def _criterion(ranking: Ranking) -> str:
    """It is QAICc if every model leaves more scatter than the noise model states."""
    parts = zip(*(each.criteria for each in ranking.candidates), strict=True)
    return "QAICc" if any(all((each.dispersion or 0) > 1 for each in part) for part in parts) else "AICc"


def _how_ranked(ranking: Ranking, model: str) -> str:
    first, *others = ranking.candidates
    if first.kept.name != model:
        return f"{first.kept.name} ranks first, but this report is of {model}."
    why = f"the lowest {_criterion(ranking)}"
    if ranking.delta_aicc(first):
        why = f"the fewest parameters of the models near {why}"
    close = [each.kept.name for each in others if ranking.delta_aicc(each) <= 2]
    rivals = f" These rows do not tell it from {listing(close, last='or')}." if close else ""
    return f"{first.kept.name} has {why}.{rivals}"


def delta_text(delta: float) -> str:
    return f"{delta:.1f}" if delta < 1000 else number(delta)


def contained_in_words(name: str, inner: Contained) -> str:
    test = inner.test
    p = p_value(test.p)
    verdict = "gains more than chance would" if test.p < 0.05 else "gains no more than chance might"
    return f"{name} contains {inner.name}, and {verdict} (F {number(test.f, 3)}, p {p})."


def ranking_fields(part: Part) -> Iterator[Item]:
    ranking = ranking_behind(part.whole) or Ranking()
    if ranking.candidates:
        yield from (GroupSummary(group, {"model": part.whole.setup.model}) for group in part.groups)
    candidates = []
    for each in ranking.candidates:
        inner, test = ranking.nested.get(each), each.test
        candidates.append(
            {
                "model": each.kept.name,
                "aicc": each.aicc,
                "against_simpler": inner and {"model": inner.name, "f": inner.test.f, "p": inner.test.p},
                "test": test and {"n": test.n, "rmse": test.rmse, "r2": test.r2},
            }
        )
    left_out = [{"model": each.kept.name, "reason": each.refusal} for each in ranking.left_out]
    yield Fields({"candidates": candidates, "left_out": left_out})
