"""Which model? The candidates are fitted to the same rows and ranked by AICc."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from handfit.analysis.cache import Pending, Stopped, Work, cached, done, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.results.comparison import (
    Contained,
    ScoredModel,
    analysis_of,
    by_aicc,
    nested_tests,
    scored_model,
)
from handfit.analysis.results.trials import MANY_GROUPS, first_aicc, shortfall
from handfit.analysis.results.uncertainty import checks
from handfit.errors import FitError, HandfitError, InputError
from handfit.model import PRESETS, Preset, own_presets
from handfit.remedies import remedy
from handfit.text import counted, listing
from handfit.workspace import AUTO, Kept, Workspace

_IN_THE_RUNNING = 10  # in AICc
_MEAN_WITH_X = "y = mean + 0*x"
_PEAKS = PRESETS["gaussian"].field
_COLDEST = 50  # an x that goes below this is not taken for a temperature in K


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


def ranking(analysis: Analysis) -> Ranking:
    """The whole of it, with the tests of nested models."""
    found = _finished(analysis)
    return found._replace(nested=nested_tests(analysis, found.candidates))


def ranking_so_far(analysis: Analysis) -> Ranking:
    """The models are fitted one at a time, so that the explorer can show each as it arrives."""
    if not analysis.workspace.candidates:
        return Ranking()
    try:
        return _ranking(analysis, _reference(analysis).all_fits_key)
    except (Pending, Stopped) as unfinished:
        results, model = list[ScoredModel](), ""
        with suppress(Pending, Stopped):
            for model in _models(analysis, results):
                results.append(_candidate(analysis, model, results))
        return _ranked(results)._replace(unfinished=type(unfinished)(*unfinished.args), waiting_for=model)


@cached("comparing models", "workspace.candidates")
def _ranking(analysis: Analysis, reference: Hashable) -> Work[Ranking]:
    results: list[ScoredModel] = []
    for model in _models(analysis, results):
        results.append(_candidate(analysis, model, results))
    return done(_ranked(results))


def ranking_behind(analysis: Analysis) -> Ranking | None:
    """The ranking that the present model was taken from, if it was."""
    asked, setup = analysis.workspace.candidates, analysis.setup
    name = candidate_name(setup.model)
    if setup.fixed or not (name in asked or (AUTO in asked and name in _presets(analysis))):
        return None
    found = ranking(analysis)
    return found if any(each.kept.name == name for each in found.candidates) else None


def candidate_name(model: str) -> str:
    return "mean" if model == _MEAN_WITH_X else model


def with_choice(analysis: Analysis) -> Workspace:
    """The workspace with the first of the ranking as its model."""
    refuse_unlike(analysis)
    found = _finished(analysis)
    if not found.candidates:
        reasons = " ".join(f"{each.kept.name}: {each.refusal.rstrip('.')}." for each in found.left_out[:3])
        raise FitError(f"none of the models gives a fit that can be trusted and ranked. {reasons}")
    workspace = analysis.workspace.taking_up(found.candidates[0].kept)
    extras = workspace.extras
    if workspace.setup.model == "mean" and (extras.predict or extras.invert):  # both need an x
        workspace = workspace.with_setup(model=_MEAN_WITH_X)
    return workspace.with_look(steps=(), selected="", show_best=True)


def refuse_unlike(analysis: Analysis) -> None:
    """A model that the user named must be sound, and fitted to the same rows and y as the others."""
    reference = _reference(analysis)
    expected = _basis(reference)
    for model in analysis.workspace.candidates:
        if model != AUTO and _basis(own := analysis_of(analysis, _as_candidate(analysis, model))) != expected:
            raise InputError(f"{model} cannot be ranked with the others: {_unlike(own, reference)}.")


def _finished(analysis: Analysis) -> Ranking:
    found = ranking_so_far(analysis)
    if found.unfinished:
        raise found.unfinished
    return found


def _ranked(results: Sequence[ScoredModel]) -> Ranking:
    candidates = by_aicc([each for each in results if not each.refusal])
    return Ranking(candidates, [each for each in results if each.refusal])


def _presets(analysis: Analysis) -> dict[str, Preset]:
    held = analysis.setup.presets
    return {
        **PRESETS,
        **{name: each for name, each in own_presets(held).presets.items() if name in dict(held)},
    }


def _models(analysis: Analysis, so_far: Sequence[ScoredModel]) -> Iterator[str]:
    """Those named; then for auto the simple presets, and the elaborate ones that those make likely."""
    asked = analysis.workspace.candidates
    yield from (each for each in asked if each != AUTO)
    if AUTO not in asked:
        return
    presets = {
        name: each for name, each in _presets(analysis).items() if name not in asked and each.is_suggested
    }
    if _basis(_reference(analysis)).lowest_x < _COLDEST:
        presets.pop("arrhenius", None)
    elaborate = {name: each for name, each in presets.items() if name in PRESETS and _is_elaborate(each)}
    yield from (name for name, each in presets.items() if _is_linear(each))
    simple = [name for name, each in presets.items() if name not in elaborate and not _is_linear(each)]
    if mean := _mean_of_many(analysis, so_far):
        simple.sort(key=lambda name: first_aicc(own, mean) if (own := _if_rankable(analysis, name)) else 0)
    yield from simple
    tried: list[str] = []
    for _ in range(2):  # the first field may leave nothing for the second to explain
        fields = [each for each in _likely_fields(analysis, so_far) if each not in tried][:1]
        yield from (name for name, each in elaborate.items() if each.field in fields)
        tried += fields


def _is_elaborate(preset: Preset) -> bool:
    """Such a preset is slow to fit where it does not suit, and near to a simpler one where it does."""
    model = preset.model
    nonlinear = sum(not model.is_linear([name]) for name in model.parameters if name != "phase")
    return nonlinear > 2 or (nonlinear > 1 and len(model.parameters) > 4)


def _is_linear(preset: Preset) -> bool:
    return preset.model.is_linear(preset.model.parameters)


def _likely_fields(analysis: Analysis, so_far: Sequence[ScoredModel]) -> list[str]:
    """Those whose simple presets come near the leader, and the best two if it leaves a pattern."""
    ranked, gaps = _ranked(so_far), dict[str, float]()
    if not ranked.candidates:
        return []
    leader = ranked.candidates[0]
    behind = sorted((each for each in ranked.left_out if each.shortfall), key=lambda each: each.shortfall)
    for each in (*ranked.candidates, *behind):
        if each.kept.name in PRESETS and not _is_linear(PRESETS[each.kept.name]):
            gaps.setdefault(PRESETS[each.kept.name].field, each.shortfall or ranked.delta_aicc(each))
    gaps.pop(PRESETS["line"].field, None)
    own = analysis_of(analysis, leader.kept)
    longest = max(own.fit.groups, key=lambda name: own.fit.groups[name].scores.n)
    if any(each.kind in ("shape", "serial") for each in checks(own.of_group(longest))):
        return list(gaps)[:2]
    if leader.free <= 2 and leader.fit and leader.fit.linear:
        return []
    return [name for name, gap in gaps.items() if gap < _IN_THE_RUNNING][: 2 if leader.free > 3 else 1]


def _as_kept(analysis: Analysis, model: str) -> Kept:
    """The same columns, rows and noise under another model, which owes nothing to the present values."""
    setup, binding = analysis.setup.unsteered().fixing(()), analysis.binding
    if not set(binding.inputs) <= {"x", "y"}:  # only the present formula names the columns
        setup = replace(setup, **{axis: each.name for axis, each in binding.chosen.items()})  # type: ignore[arg-type]
    return Kept(model, replace(setup, model=model), None)


def _as_candidate(analysis: Analysis, model: str) -> Kept:
    """The mean alone would also use the rows that have no x, so where there are any it is given one."""
    kept = _as_kept(analysis, model)
    if model == "mean":
        own, expected = analysis_of(analysis, kept), _basis(_reference(analysis))
        if refusal(lambda: own.binding) or not _basis(own).is_wholly(expected):
            return replace(kept, setup=replace(kept.setup, model=_MEAN_WITH_X))
    return kept


def _reference(analysis: Analysis) -> Analysis:
    """The model whose rows and y every candidate must have."""
    asked = analysis.workspace.candidates
    model = "line" if AUTO in asked else next((each for each in asked if each != "mean"), "line")
    reference = analysis_of(analysis, _as_kept(analysis, model))
    return reference.of(reference.workspace.with_look(group=""))


@cached("comparing models", "rows_key", keep=128)
def _basis(analysis: Analysis) -> Work[_Basis]:
    """Kept apart from the rows, of which the cache holds too few sets for a list of models."""
    train, name = analysis.rows.train, analysis.binding.response.name
    lowest_x = min((low for low, _ in train.ranges.values()), default=0)
    in_all_groups = sum(len(each.train) for each in analysis.all_rows.values())
    return done(_Basis(name, train.digest, len(train), lowest_x, in_all_groups))


def _unlike(own: Analysis, reference: Analysis) -> str:
    ours, theirs = own.binding.response.name, reference.binding.response.name
    if ours != theirs:
        return f"it predicts {ours}, not {theirs}. Give every model the same left side"
    ours, theirs = counted(_basis(own).count, "row"), counted(_basis(reference).count, "row")
    rows = (
        f"it can use {ours} and {reference.setup.model} {theirs}" if ours != theirs else "it uses other rows"
    )
    return f"{rows}. Keep the rows that all can use, with {remedy('where')}"


def _of_candidate(analysis: Analysis, kept: Kept) -> Analysis:
    return analysis.of(analysis.workspace.taking_up(kept).with_look(group=""))


def _candidate(analysis: Analysis, model: str, so_far: Sequence[ScoredModel]) -> ScoredModel:
    kept, is_named = _as_candidate(analysis, model), model in analysis.workspace.candidates
    if not is_named and (ruled_out := _ruled_out(analysis, kept, so_far)):
        return ruled_out
    result = _scored_candidate(own := _of_candidate(analysis, kept), kept, _reference(analysis).all_fits_key)
    if result.refusal or is_named:
        return result
    preset, fits = _presets(analysis)[model], own.fit.groups.values()
    if preset.field == _PEAKS and all("extrapolation" in {note.kind for note in each.notes} for each in fits):
        return ScoredModel(kept, refusal="its peak lies outside the rows", is_candidate=True)
    for name, (low, high) in preset.usual.items():
        if not any(low <= each.values.get(name, low) <= high for each in fits):
            refused = f"it fits only with {name} outside its usual range, {low:g} to {high:g}"
            return ScoredModel(kept, refusal=refused, is_candidate=True)
    return result


def _mean_of_many(analysis: Analysis, so_far: Sequence[ScoredModel]) -> ScoredModel | None:
    """The model `mean`, if there are enough separate groups for a trial on a few to save time."""
    mean = next((each for each in so_far if each.kept.name == "mean"), None)
    return mean if mean and len(mean.criteria) == len(mean.groups) >= MANY_GROUPS else None


def _ruled_out(analysis: Analysis, kept: Kept, so_far: Sequence[ScoredModel]) -> ScoredModel | None:
    mean = None if _is_linear(_presets(analysis)[kept.name]) else _mean_of_many(analysis, so_far)
    if not mean or not (own := _if_rankable(analysis, kept.name)):
        return None
    leader = min(_ranked(so_far).candidates, key=lambda each: each.aicc or 0.0)
    if (gap := shortfall(own, leader, mean)) is None:
        return None
    if gap == math.inf:
        return ScoredModel(
            kept, refusal="it has no fit to trust in a trial on a few groups", is_candidate=True
        )
    behind = f"it fell behind {leader.kept.name} in a trial on a few groups"
    return ScoredModel(kept, refusal=behind, shortfall=gap, is_candidate=True)


def _if_rankable(analysis: Analysis, model: str) -> Analysis | None:
    own = _of_candidate(analysis, _as_candidate(analysis, model))
    return None if _why_unrankable(own, _reference(analysis).all_fits_key) else own


@cached("comparing models", "all_fits_key", keep=256)
def _why_unrankable(own: Analysis, reference_key: Hashable) -> Work[str]:
    try:
        if _basis(own) != _basis(reference := _reference(own)):
            return done(_unlike(own, reference))
        if (most := max(len(each.train) for each in own.all_rows.values())) < len(own.free) + 3:
            rows, parameters = counted(most, "row"), counted(len(own.free), "parameter")
            return done(f"AICc needs more than {rows} to judge {parameters}")
    except Stopped:
        raise
    except HandfitError as error:
        return done(str(error))
    return done("")


@cached("comparing models", "all_fits_key", keep=256)
def _scored_candidate(own: Analysis, kept: Kept, reference_key: Hashable) -> Work[ScoredModel]:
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
