"""Which presets `-m auto` tries, in what order, and which of them it sets aside."""

import math
from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.temperatures import may_be_temperature
from handfit.analysis.results.candidate_scores import (
    as_candidate,
    basis_of,
    if_rankable,
    of_candidate,
    ranking_of,
    reference_of,
    scored_candidate,
)
from handfit.analysis.results.comparison import (
    ScoredModel,
    analysis_of,
)
from handfit.analysis.results.trials import MANY_GROUPS, first_aicc, shortfall
from handfit.analysis.results.uncertainty import checks
from handfit.model import PRESETS, Preset, own_presets
from handfit.workspace import AUTO, Kept

_IN_THE_RUNNING = 10  # in AICc
_PEAKS = PRESETS["gaussian"].field


def known_presets(analysis: Analysis) -> dict[str, Preset]:
    held = analysis.setup.presets
    return {
        **PRESETS,
        **{name: each for name, each in own_presets(held).presets.items() if name in dict(held)},
    }


def models_to_try(analysis: Analysis, so_far: Sequence[ScoredModel]) -> Iterator[str]:
    """Those named; then for auto the simple presets, and the elaborate ones that those make likely."""
    asked = analysis.workspace.candidates
    yield from (each for each in asked if each != AUTO)
    if AUTO not in asked:
        return
    presets = {
        name: each
        for name, each in known_presets(analysis).items()
        if name not in asked and each.is_suggested
    }
    reference = reference_of(analysis)
    if not (reference.binding.x and may_be_temperature(reference.binding.x, basis_of(reference).lowest_x)):
        presets.pop("arrhenius", None)
    elaborate = {name: each for name, each in presets.items() if name in PRESETS and _is_elaborate(each)}
    yield from (name for name, each in presets.items() if _is_linear(each))
    simple = [name for name, each in presets.items() if name not in elaborate and not _is_linear(each)]
    if mean := _mean_of_many(analysis, so_far):
        simple.sort(key=lambda name: first_aicc(own, mean) if (own := if_rankable(analysis, name)) else 0)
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
    ranked, gaps = ranking_of(so_far), dict[str, float]()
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


def tried_candidate(analysis: Analysis, model: str, so_far: Sequence[ScoredModel]) -> ScoredModel:
    kept, is_named = as_candidate(analysis, model), model in analysis.workspace.candidates
    if not is_named and (ruled_out := _ruled_out(analysis, kept, so_far)):
        return ruled_out
    result = scored_candidate(own := of_candidate(analysis, kept), kept, reference_of(analysis).all_fits_key)
    if result.refusal or is_named:
        return result
    preset, fits = known_presets(analysis)[model], own.fit.groups.values()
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
    mean = None if _is_linear(known_presets(analysis)[kept.name]) else _mean_of_many(analysis, so_far)
    if not mean or not (own := if_rankable(analysis, kept.name)):
        return None
    leader = min(ranking_of(so_far).candidates, key=lambda each: each.aicc or 0.0)
    if (gap := shortfall(own, leader, mean)) is None:
        return None
    if gap == math.inf:
        return ScoredModel(
            kept, refusal="it has no fit to trust in a trial on a few groups", is_candidate=True
        )
    behind = f"it fell behind {leader.kept.name} in a trial on a few groups"
    return ScoredModel(kept, refusal=behind, shortfall=gap, is_candidate=True)
