"""Your model over all the groups at once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.fitting import Curve, Scores, auto_is_direct, score
from handfit.model import Values
from handfit.model.program import Program
from handfit.progress import Progress

_VALUES = Kind("solving the auto parameters", keep=4, follows_keys=True)
_TOTAL = Kind("scoring", keep=4, follows_keys=True)


def hand_values(analysis: Analysis) -> dict[str, Values]:
    """Of the groups that have a fit."""
    fits, hand = analysis.group_fits.fits, analysis.workspace.hand
    if not hand.values and not analysis.model.initial:
        return {name: fit.values for name, fit in fits.items()}

    def plan() -> Work[dict[str, Values]]:
        own = analysis.detached()

        def run(progress: Progress) -> dict[str, Values]:
            own.cache.watch(progress)
            return {name: HandModel(own.of_group(name)).values for name in fits}

        return Work(
            run,
            slow=bool(hand.auto)
            and (
                analysis.large
                or not auto_is_direct(next(iter(analysis.group_fits.problems.values())), hand.auto)
            ),
        )

    return analysis.cache.get(_VALUES, (analysis.all_fits_key, hand.values, hand.auto), plan)


def hand_curves(analysis: Analysis) -> dict[str, Curve]:
    fits = analysis.group_fits.fits
    return {name: partial(fits[name].curve, values=values) for name, values in hand_values(analysis).items()}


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
        list(map(hand_values(analysis).__getitem__, others.groups)),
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
