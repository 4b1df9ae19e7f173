"""Your model over all the groups at once."""

from handfit.analysis.cache import KEY_ROWS, Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.fitting import Curve, Scores, score

_TOTAL = Kind("scoring", keep=4, follows_keys=True)


def hand_curves(analysis: Analysis) -> dict[str, Curve]:
    """Of the groups that have a fit."""
    fits = analysis.group_fits.fits
    if not analysis.workspace.hand.values and not analysis.model.initial:
        return {name: fit.curve for name, fit in fits.items()}
    return {name: HandModel(analysis.of_group(name)).when_final().curve for name in fits}


def total_scores(analysis: Analysis) -> Scores | None:
    """On the training rows of a fit that the groups share. A shared value is judged by all of them."""
    fit, hand = analysis.group_fits.together, analysis.workspace.hand
    if fit is None or (not hand.values and not analysis.model.initial):
        return fit and fit.scores

    def plan() -> Work[Scores]:
        curves, groups, pooled = hand_curves(analysis), fit.problem.groups, fit.problem.pooled.sample
        return Work(
            lambda _: fit.combined((score(fit.objective, groups[name].sample, curves[name]) for name in groups), pooled),
            slow=len(pooled) > KEY_ROWS,
        )

    return analysis.cache.get(_TOTAL, (analysis.all_fits_key, hand.values, hand.auto), plan)
