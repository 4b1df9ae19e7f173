"""One candidate's score, on the rows and the y that all of them must have."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from handfit.analysis.cache import Pending, Stopped, Work, cached, done, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.results.comparison import (
    Contained,
    ScoredModel,
    analysis_of,
    by_aicc,
    scored_model,
)
from handfit.errors import HandfitError
from handfit.remedies import remedy
from handfit.text import counted, listing
from handfit.workspace import AUTO, Kept

MEAN_WITH_X = "y = mean + 0*x"


class Ranking(NamedTuple):
    candidates: Sequence[ScoredModel] = ()  # the first is the choice
    left_out: Sequence[ScoredModel] = ()  # each with its refusal
    nested: Mapping[ScoredModel, Contained] = {}
    unfinished: Pending | Stopped | None = None
    waiting_for: str = ""  # the model that has yet to be fitted

    def delta_aicc(self, candidate: ScoredModel) -> float:
        return (candidate.aicc or 0.0) - min(each.aicc or 0.0 for each in self.candidates)


@dataclass(frozen=True)
class _Basis:
    y: str
    digest: Hashable
    count: int
    lowest_x: float = field(compare=False)
    in_all_groups: int = field(compare=False)  # the count of rows

    def is_wholly(self, other: "_Basis") -> bool:
        return self == other and self.in_all_groups == other.in_all_groups


def ranking_of(results: Sequence[ScoredModel]) -> Ranking:
    candidates = by_aicc([each for each in results if not each.refusal])
    return Ranking(candidates, [each for each in results if each.refusal])


def _as_kept(analysis: Analysis, model: str) -> Kept:
    """The same columns, rows and noise under another model, which owes nothing to the present values."""
    setup, binding = analysis.setup.unsteered().fixing(()), analysis.binding
    if not set(binding.inputs) <= {"x", "y"}:  # only the present formula names the columns
        setup = replace(setup, **{axis: each.name for axis, each in binding.chosen.items()})  # type: ignore[arg-type]
    return Kept(model, replace(setup, model=model), None)


def as_candidate(analysis: Analysis, model: str) -> Kept:
    """The mean alone would also use the rows that have no x, so where there are any it is given one."""
    kept = _as_kept(analysis, model)
    if model == "mean":
        own, expected = analysis_of(analysis, kept), basis_of(reference_of(analysis))
        if refusal(lambda: own.binding) or not basis_of(own).is_wholly(expected):
            return replace(kept, setup=replace(kept.setup, model=MEAN_WITH_X))
    return kept


def reference_of(analysis: Analysis) -> Analysis:
    """The model whose rows and y every candidate must have."""
    asked = analysis.workspace.candidates
    model = "line" if AUTO in asked else next((each for each in asked if each != "mean"), "line")
    reference = analysis_of(analysis, _as_kept(analysis, model))
    return reference.of(reference.workspace.with_look(group=""))


@cached("comparing models", "rows_key", keep=128)
def basis_of(analysis: Analysis) -> Work[_Basis]:
    """Kept apart from the rows, of which the cache holds too few sets for a list of models."""
    train, name = analysis.rows.train, analysis.binding.response.name
    lowest_x = min((low for low, _ in train.ranges.values()), default=0)
    in_all_groups = sum(len(each.train) for each in analysis.all_rows.values())
    return done(_Basis(name, train.digest, len(train), lowest_x, in_all_groups))


def why_unlike(own: Analysis, reference: Analysis) -> str:
    ours, theirs = own.binding.response.name, reference.binding.response.name
    if ours != theirs:
        return f"it predicts {ours}, not {theirs}. Give every model the same left side"
    ours, theirs = counted(basis_of(own).count, "row"), counted(basis_of(reference).count, "row")
    rows = (
        f"it can use {ours} and {reference.setup.model} {theirs}" if ours != theirs else "it uses other rows"
    )
    return f"{rows}. Keep the rows that all can use, with {remedy('where')}"


def of_candidate(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept).with_look(group=""))


def if_rankable(analysis: Analysis, model: str) -> Analysis | None:
    own = of_candidate(analysis, as_candidate(analysis, model))
    return None if _why_unrankable(own, reference_of(analysis).all_fits_key) else own


@cached("comparing models", "all_fits_key", keep=256)
def _why_unrankable(own: Analysis, reference_key: Hashable) -> Work[str]:
    try:
        if basis_of(own) != basis_of(reference := reference_of(own)):
            return done(why_unlike(own, reference))
        if (most := max(len(each.train) for each in own.all_rows.values())) < len(own.free) + 3:
            rows, parameters = counted(most, "row"), counted(len(own.free), "parameter")
            return done(f"AICc needs more than {rows} to judge {parameters}")
    except Stopped:
        raise
    except HandfitError as error:
        return done(str(error))
    return done("")


@cached("comparing models", "all_fits_key", keep=256)
def scored_candidate(own: Analysis, kept: Kept, reference_key: Hashable) -> Work[ScoredModel]:
    if why := _why_unrankable(own, reference_key):
        return done(ScoredModel(kept, refusal=why, is_candidate=True))
    result = scored_model(own, kept)
    if result.fit and (not result.fit.trusted or any(each.kind == "pole" for each in result.fit.notes)):
        result = ScoredModel(kept, refusal="; ".join(each.text for each in result.fit.notes))
    elif not result.refusal and result.aicc is None:
        result = ScoredModel(kept, refusal=_why_no_aicc(own, result))
    return done(result._replace(is_candidate=True))


def _why_no_aicc(own: Analysis, result: ScoredModel) -> str:
    if any(each.n <= each.count + 1 for each in result.criteria):
        return f"AICc needs more rows than {min(each.n for each in result.criteria)} in a group to judge it"
    doubtful = {name: each for name, each in own.fit.groups.items() if not each.trusted}
    if not doubtful:
        return "its curve cannot be scored on every row"
    causes = "; ".join(each.text for each in next(iter(doubtful.values())).notes)
    return f"it has no fit to trust for {listing(list(doubtful), 4)}: {causes}"
