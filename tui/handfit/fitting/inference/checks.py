"""Reads the residuals as a careful colleague would, and says what to try.

The levels of the tests add up to under one in twenty, which is how often they may speak of sound data.
The kinds spread, serial, subjects and clipped all mean that the errors are off.
"""

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.edges import clipped, held_at_edge
from handfit.fitting.inference.leverage import Extremes, Outlier
from handfit.fitting.inference.pattern_checks import NOTHING_MORE, Surroundings, pattern_checks
from handfit.fitting.sample import Sample
from handfit.notes import Note, Severity
from handfit.progress import Progress, unwatched

_ROUNDING = 1e-7
_DISCOUNTING_LEVEL = 0.03


@np.errstate(all="ignore")
def run_checks(
    fit: GroupFit,
    sample: Sample,
    progress: Progress = unwatched,
    *,
    among: int = 1,
    surroundings: Surroundings = NOTHING_MORE,
) -> list[Note]:
    """A group that is one `among` several of a pooled fit speaks less."""
    notes = fit.objective.notes(sample, fit.curve, fit.scatter)
    own = [*(each for each in notes if each.severity == Severity.CHECK), *held_at_edge(fit, sample)]
    if fit.df < 2 or fit.exact or not (fit.scores.root_loss or 0) > _ROUNDING * fit.scores.root_baseline:
        return own
    is_spread_explained = any(each.kind == "spread" for each in own)
    piles = [] if is_spread_explained else list(clipped(fit, sample, among))
    if (discounted := fit.objective.discounted(sample, fit.curve)) is not None:
        places = np.flatnonzero(discounted).tolist()
        is_rest_exact = not fit.scatter.root > _ROUNDING * fit.scores.root_baseline
        in_rest = [] if is_rest_exact else pattern_checks(fit, sample, places, among, surroundings)
        return [*piles, *in_rest, *([_discounting(fit, sample, places, among)] if places else []), *own]

    extremes = Extremes(fit, sample, progress)
    outliers = extremes.outliers(among)
    patterns = [
        each
        for each in pattern_checks(fit, sample, [each.place for each in outliers], among, surroundings)
        if not (each.kind == "spread" and (is_spread_explained or piles))
    ]
    if any(each.kind in ("shape", "spread", "clipped") for each in (*piles, *patterns, *own)):
        outliers = [each for each in outliers if abs(each.t) > 10]  # lesser ones are part of that pattern
    deciding = [each.place for each in outliers if each.leverage > 0.5]
    if not deciding and extremes.decides_alone():
        deciding = [extremes.most_leveraged]
    rows = [_outlying(outliers, fit.objective.advice("outlier", sample))] if outliers else []
    if deciding:
        advice = "Check it, and measure near it, or see what the fit says without it."
        rows.append(_check("influence", "The fit rests on {rows} alone.", advice).at_rows(deciding[:1]))
    return [*piles, *patterns, *rows, *own]


def _check(kind: str, finding: str, advice: str = "", **figures: object) -> Note:
    return Note(kind, Severity.CHECK, finding, figures, advice)


def _discounting(fit: GroupFit, sample: Sample, places: list[int], among: int) -> Note:
    """Among few rows a sound one is often discounted, which is then only remarked on."""
    furthest = np.abs(fit.objective.normal_scores(sample.take(np.array(places)), fit.curve)).max()
    p = fit.scale.p(min(float(furthest / (fit.noise or 0.0)), 1e100) ** 2)
    return Note(
        "outlier",
        Severity.REMARK if among * len(sample) * p > _DISCOUNTING_LEVEL else Severity.CHECK,
        "The fit discounts {count:#row} far from the curve: {rows}.",
        {"count": len(places), "discounted": True},
    ).at_rows(places)


def _outlying(outliers: list[Outlier], advice: str) -> Note:
    t, finding = outliers[0].t, "{count:#row} lie far from the curve of the others: {rows}."
    if len(outliers) == 1:
        how_far, side = "{t:2} standard errors" if abs(t) < 1000 else "far", "above" if t > 0 else "below"
        finding = f"One row lies {how_far} {side} the curve of the others: {{rows}}."
    note = _check("outlier", finding, advice, count=len(outliers), t=abs(t))
    return note.at_rows([each.place for each in outliers])
