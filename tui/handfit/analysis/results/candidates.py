"""Which model? The candidates are fitted to the same rows and ranked by AICc."""

from collections.abc import Hashable
from contextlib import suppress

from handfit.analysis.cache import Pending, Stopped, Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.results.auto import known_presets, models_to_try, tried_candidate
from handfit.analysis.results.candidate_scores import (
    MEAN_WITH_X,
    Ranking,
    as_candidate,
    basis_of,
    ranking_of,
    reference_of,
    why_unlike,
)
from handfit.analysis.results.comparison import (
    ScoredModel,
    analysis_of,
    nested_tests,
)
from handfit.errors import FitError, InputError
from handfit.workspace import AUTO, Workspace


def ranking(analysis: Analysis) -> Ranking:
    """The whole of it, with the tests of nested models."""
    found = _finished(analysis)
    return found._replace(nested=nested_tests(analysis, found.candidates))


def ranking_so_far(analysis: Analysis) -> Ranking:
    """The models are fitted one at a time, so that the explorer can show each as it arrives."""
    if not analysis.workspace.candidates:
        return Ranking()
    try:
        return _ranking(analysis, reference_of(analysis).all_fits_key)
    except (Pending, Stopped) as unfinished:
        results, model = list[ScoredModel](), ""
        with suppress(Pending, Stopped):
            for model in models_to_try(analysis, results):
                results.append(tried_candidate(analysis, model, results))
        return ranking_of(results)._replace(unfinished=type(unfinished)(*unfinished.args), waiting_for=model)


@cached("comparing models", "workspace.candidates")
def _ranking(analysis: Analysis, reference: Hashable) -> Work[Ranking]:
    results: list[ScoredModel] = []
    for model in models_to_try(analysis, results):
        results.append(tried_candidate(analysis, model, results))
    return done(ranking_of(results))


def ranking_behind(analysis: Analysis) -> Ranking | None:
    """The ranking that the present model was taken from, if it was."""
    asked, setup = analysis.workspace.candidates, analysis.setup
    name = candidate_name(setup.model)
    if setup.fixed or not (name in asked or (AUTO in asked and name in known_presets(analysis))):
        return None
    found = ranking(analysis)
    return found if any(each.kept.name == name for each in found.candidates) else None


def candidate_name(model: str) -> str:
    return "mean" if model == MEAN_WITH_X else model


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
        workspace = workspace.with_setup(model=MEAN_WITH_X)
    return workspace.with_look(steps=(), selected="", show_best=True)


def refuse_unlike(analysis: Analysis) -> None:
    """A model that the user named must be sound, and fitted to the same rows and y as the others."""
    reference = reference_of(analysis)
    expected = basis_of(reference)
    for model in analysis.workspace.candidates:
        if (
            model != AUTO
            and basis_of(own := analysis_of(analysis, as_candidate(analysis, model))) != expected
        ):
            raise InputError(f"{model} cannot be ranked with the others: {why_unlike(own, reference)}.")


def _finished(analysis: Analysis) -> Ranking:
    found = ranking_so_far(analysis)
    if found.unfinished:
        raise found.unfinished
    return found
