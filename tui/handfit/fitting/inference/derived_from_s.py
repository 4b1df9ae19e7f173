"""Derived quantities that use S, such as a limit of detection, `3.3*S/slope`.

S is itself an estimate, and often the least certain part. The interval with S held is joined with that of S
alone by adding the squares of their distances on each side (Zou and Donner's method, MOVER).
"""

import math

from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.distributions import chi2_quantiles_95
from handfit.fitting.inference.estimates import Estimate, Profiles, derived_estimates
from handfit.fitting.inference.quantities import value_and_slopes
from handfit.fitting.scores import finite
from handfit.model import SCATTER, Derived, Values


def derived_in_part(fit: GroupFit, part: Fit, profiles: Profiles | None = None) -> dict[str, Estimate]:
    """A group's derived quantities. `part` is the fit whose S it has."""
    found = derived_estimates(fit, part.s, profiles)
    for each in fit.model.derived:
        if each.uses_scatter and part.s:
            found[each.name] = _with_error_of_s(found[each.name], each, fit.values, part.s, part.df)
    return found


def _with_error_of_s(held: Estimate, derived: Derived, values: Values, s: float, df: int) -> Estimate:
    """`held` is the estimate with S taken as exact."""
    if df < 1 or not math.isfinite(held.value) or (held.stderr is None and not held.fixed):
        return held
    value, slopes = value_and_slopes(derived.tree, {**values, SCATTER: s})
    stderr = finite(math.hypot(held.stderr or 0.0, slopes[SCATTER] * s / math.sqrt(2 * df)))
    ends = [
        value_and_slopes(derived.tree, {**values, SCATTER: s * math.sqrt(df / each)})[0]
        for each in chi2_quantiles_95(df)
    ]
    own = (value, value) if held.fixed else held.ci95
    if own is None or not all(map(math.isfinite, ends)):
        return Estimate(value, stderr, None)
    below, above = value - min(*ends, value), max(*ends, value) - value
    low, high = own
    interval = (
        None if low is None else value - math.hypot(value - low, below),
        None if high is None else value + math.hypot(high - value, above),
    )
    return held._replace(stderr=stderr, ci95=interval, fixed=False)
