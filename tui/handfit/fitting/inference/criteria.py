"""AICc, and its form for rows that scatter more than their noise model states (QAICc)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handfit.fitting.fit import Fit
from handfit.fitting.problem import Problem
from handfit.fitting.scores import finite
from handfit.fitting.solving.joint_minimum import df_shares


@dataclass(frozen=True)
class Criterion:
    """Of one part of a fit."""

    information: float  # minus twice the log likelihood
    count: int  # of parameters. As in R's AIC, a scale is one where it is estimated
    n: int
    dispersion: float | None = None  # χ²/df, of a stated scale that is not taken on trust
    optimism: float = 0.0  # with subjects, a parameter takes up more noise than one row's, as in Pan's QIC

    def aicc(self, dispersion: float = 1.0) -> float:
        count = self.count + (dispersion > 1)
        if self.n <= count + 1:
            return math.nan
        return self.information / dispersion + 2 * count + 2 * count * (count + 1) / (self.n - count - 1)


def criteria(problem: Problem, fit: Fit) -> tuple[Criterion, ...]:
    return tuple(_criterion(problem, part) for part in fit.parts)


def aicc(problem: Problem, fit: Fit) -> float | None:
    """Separate fits add theirs up."""
    return finite(sum(each.aicc() for each in criteria(problem, fit)))


def ranking_aiccs(models: Sequence[Sequence[Criterion]]) -> list[float | None]:
    """For models of the same rows.

    The one that leaves the least scatter says how wide the noise really is.
    """
    dispersions = [
        max(min((each.dispersion for each in part if each.dispersion is not None), default=1.0), 1.0)
        for part in zip(*models, strict=True)
    ]
    return [
        finite(sum(map(Criterion.aicc, model, dispersions)) + 2 * sum(each.optimism for each in model))
        for model in models
    ]


def _criterion(problem: Problem, part: Fit) -> Criterion:
    optimism = sum(each.covariance.optimism for each in part.groups.values() if each.covariance)
    # The likelihood knows nothing of errors that come from subjects.
    part = replace(part, groups={name: replace(each, covariance=None) for name, each in part.groups.items()})
    scale, n, loss = part.first.scale, part.scores.n, part.scores.root_loss
    has_own_scatters = bool(part.pooling and part.pooling.has_own_scatters)
    count = part.free + (0 if scale.stated else len(part.groups) if has_own_scatters else 1)
    if n <= count + 1 or loss is None:
        return Criterion(math.nan, count, n)
    information, shares = 0.0, df_shares([each.scores.n for each in part.groups.values()], part.df)
    for (name, fit), df in zip(part.groups.items(), shares, strict=True):
        # With one scale, each group is given its rows' share of the loss, so that the terms add up.
        own_loss = fit.scores.root_loss if has_own_scatters else loss * math.sqrt(fit.scores.n / n)
        own_scale = fit.scale._replace(df=fit.scale.df and df)
        information += fit.objective.information(
            problem.groups[name].sample, fit.curve, own_loss or 0.0, own_scale
        )
    is_doubted = scale.stated and scale.estimate is not None and not has_own_scatters
    return Criterion(information, count, n, part.first.scatter.ratio**2 if is_doubted else None, optimism)
