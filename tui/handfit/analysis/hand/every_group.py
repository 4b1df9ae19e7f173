"""Your model over all the groups at once."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.fitting import Curve, Scores, auto_is_direct, score
from handfit.fitting.sample import concatenated
from handfit.model import Values
from handfit.model.program import Program
from handfit.progress import Progress


@cached("solving the auto parameters", "all_fits_key", "workspace.hand", keep=4, follows_keys=True)
def hand_values(analysis: Analysis) -> Work[dict[str, Values]]:
    """Of the groups that have a fit."""
    fits, hand = analysis.fit.groups, analysis.workspace.hand
    if HandModel(analysis).is_untouched_best:
        return done({name: fit.values for name, fit in fits.items()})
    own = analysis.detached()

    def run(progress: Progress) -> dict[str, Values]:
        own.cache.watch(progress)
        return {name: HandModel(own.of_group(name)).values for name in fits}

    is_slow = bool(hand.auto) and (analysis.large or not auto_is_direct(analysis.group_problem, hand.auto))
    return Work(run, is_slow)


def hand_curves(analysis: Analysis) -> dict[str, Curve]:
    fits = analysis.fit.groups
    return {name: partial(fits[name].curve, values=values) for name, values in hand_values(analysis).items()}


@cached("scoring", "all_fits_key", "workspace.hand", keep=4, follows_keys=True)
def total_scores(analysis: Analysis) -> Work[Scores]:
    """On the training rows of all groups, weighed as the fit is. A shared value is judged by all of them."""
    fit, rows = analysis.fit, analysis.all_rows
    if HandModel(analysis).is_untouched_best:
        return done(fit.scores)
    curves, weights = hand_curves(analysis), group_weights(analysis)

    def run(_: Progress) -> Scores:
        return fit.total(
            [
                _weighed(score(each.objective, rows[name].train.sample, curves[name]), weights.get(name, 1.0))
                for name, each in fit.groups.items()
            ]
        )

    return Work(run, slow=fit.scores.n > KEY_ROWS)


def group_weights(analysis: Analysis) -> dict[str, float]:
    """Of the groups' losses, if each has its own scatter. They leave the best fit's total as it is.

    Without them your curves could beat the best fit, which minimises no plain sum.
    """
    if not analysis.has_own_scatters:
        return {}
    fits = analysis.fit.groups
    weighed = math.hypot(*((each.scores.root_loss or 0.0) / each.relative_scatter for each in fits.values()))
    unit = (analysis.fit.scores.root_loss or 0.0) / weighed if weighed else 0.0
    return {name: (unit / each.relative_scatter) ** 2 for name, each in fits.items() if unit}


def _weighed(scores: Scores, weight: float) -> Scores:
    loss = scores.root_loss and scores.root_loss * math.sqrt(weight)
    is_sse = scores.root_sse == scores.root_loss
    return scores._replace(root_loss=loss, root_sse=loss if is_sse else scores.root_sse)


def loss_of_others(hand_model: HandModel) -> Callable[[Values], float]:
    """What the other groups of a shared fit add to the loss, as this group's shared values move."""
    analysis = hand_model.analysis
    alike: dict[Hashable, list[str]] = {}
    weights = group_weights(analysis)
    for name, fit in analysis.fit.groups.items() if analysis.is_pooled else ():
        if name != analysis.group.name:
            alike.setdefault((fit.model.tree, fit.free, fit.objective, weights.get(name)), []).append(name)
    losses = [
        (weights.get(names[0], 1.0), _loss_of_like_groups(hand_model, names)) for names in alike.values()
    ]
    return lambda values: sum(weight * loss(values) for weight, loss in losses)


def _loss_of_like_groups(hand_model: HandModel, others: Sequence[str]) -> Callable[[Values], float]:
    analysis, now = hand_model.analysis, hand_model.values
    first = analysis.fit.groups[others[0]]
    samples = [analysis.all_rows[name].train.sample for name in others]
    model, objective = first.model, first.objective
    shared, whole = analysis.shared.intersection(first.free), concatenated(samples)
    stride = 1 + len(whole) // KEY_ROWS
    group_of_row = np.repeat(np.arange(len(others)), list(map(len, samples)))[::stride]
    rows, hands = whole.take(slice(None, None, stride)), hand_values(analysis)
    own = {name: np.array([hands[each][name] for each in others])[group_of_row] for name in model.parameters}
    centres = [hand_model.other_centres.get(name, {}) for name in others]
    levers = {name: np.array([each.get(name, 0.0) for each in centres])[group_of_row] for name in shared}
    program = Program([model.tree])

    def loss(values: Values) -> float:
        moved = {**own, **{name: values[name] for name in shared}}
        shift = sum(lever * (values[name] - now[name]) for name, lever in levers.items())
        found = objective.residuals(rows, lambda variables: program(variables, moved)[0] - shift)
        return float(found.standardised @ found.standardised) * len(whole) / len(rows)

    return loss
