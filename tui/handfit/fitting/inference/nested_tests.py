"""The test of a model against a simpler one that it contains."""

from typing import NamedTuple

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.objectives import Scale
from handfit.fitting.sample import Sample
from handfit.fitting.scores import finite, score


class NestedTest(NamedTuple):
    """The F test. With a known scale it is the likelihood ratio: `df` is None, and f is χ²/extra."""

    f: float
    p: float
    extra: int
    df: int | None


def nested_test(simpler_root_loss: float, root_loss: float, *, extra: int, scale: Scale) -> NestedTest | None:
    """`scale` is that of the larger model, which has `extra` more parameters."""
    if extra < 1 or not scale.noise:
        return None
    theirs, own = simpler_root_loss / scale.noise, root_loss / scale.noise
    if (rise := finite(max((theirs - own) * (theirs + own), 0.0))) is None:
        return None
    return NestedTest(rise / extra, scale.p(rise, extra), extra, scale.df)


def against_simpler(fit: GroupFit, simpler: GroupFit, sample: Sample) -> NestedTest | None:
    """None where there is no noise to measure the gain by."""
    if fit.exact and not fit.scale.stated:
        return None
    own, theirs = fit.scores.root_loss, score(fit.objective, sample, simpler.curve).root_loss
    if own is None or theirs is None:
        return None
    return nested_test(theirs, own, extra=len(fit.free) - len(simpler.free), scale=fit.scale)
