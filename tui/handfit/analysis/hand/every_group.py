"""Your model over all the groups at once."""

from collections.abc import Callable

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.fitting import Curve, Scores, score
from handfit.model import Values
from handfit.model.program import Program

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
        return fit.scores if fit else None

    def plan() -> Work[Scores]:
        curves, groups, pooled = hand_curves(analysis), fit.problem.groups, fit.problem.pooled.sample
        return Work(
            lambda _: fit.combined(
                (score(fit.objective, groups[name].sample, curves[name]) for name in groups), pooled
            ),
            slow=len(pooled) > KEY_ROWS,
        )

    return analysis.cache.get(_TOTAL, (analysis.all_fits_key, hand.values, hand.auto), plan)


def loss_of_others(hand_model: HandModel) -> Callable[[Values], float]:
    """What the other groups of a shared fit add to the loss, as this group's shared values move."""
    analysis, now = hand_model.analysis, hand_model.values
    fit = analysis.group_fits.together if analysis.is_joint else None
    if fit is None or not len(others := fit.problem.without([analysis.group.name])):
        return lambda _: 0.0
    model, shared, whole = analysis.model, analysis.shared, others.pooled.sample
    stride = 1 + len(whole) // KEY_ROWS
    group_of_row = np.repeat(np.arange(len(others)), list(map(len, others.places)))[::stride]
    rows, hands = (
        whole.take(slice(None, None, stride)),
        [HandModel(analysis.of_group(name)).values for name in others.groups],
    )
    own = {name: np.array([each[name] for each in hands])[group_of_row] for name in model.parameters}
    centres = [hand_model.other_centres.get(name, {}) for name in others.groups]
    levers = {name: np.array([each.get(name, 0.0) for each in centres])[group_of_row] for name in shared}
    program = Program([model.tree])

    def loss(values: Values) -> float:
        moved = {**own, **{name: values[name] for name in shared}}
        shift = sum(lever * (values[name] - now[name]) for name, lever in levers.items())
        found = fit.objective.residuals(rows, lambda variables: program(variables, moved)[0] - shift)
        return float(found.standardised @ found.standardised) * len(whole) / len(rows)

    return loss
