"""What has to be refitted when one group is disturbed, as by a profile or by leaving out a row.

Refitting all groups for each would cost their number squared. A group that knows little of the shared values
hardly moves them, so for it the other groups are a paraboloid. The few that know much get all the others.
"""

import numpy as np

from handfit.arrays import Mask
from handfit.fitting.groups.joint import Background
from handfit.fitting.groups.minimum import JointMinimum

_LITTLE = 0.08  # as a share of what all groups know


def backgrounds(minimum: JointMinimum) -> tuple[Mask, Background]:
    """Which groups know little, and the others' paraboloid for each of those."""
    descent, shared, own = minimum.descent, minimum.descent.sharing.shared, minimum.descent.sharing.own
    count, whole = len(minimum.problem), minimum.triangle.shared[0, :, :-1]
    inverse = np.linalg.inv(whole)
    whitened = minimum.triangle.ends[0, ..., :-1] @ inverse
    shares = whitened.mT @ whitened
    knows_little = np.trace(shares, axis1=1, axis2=2) < _LITTLE * max(shared, 1)
    if shared:
        knows_little &= np.linalg.eigvalsh(shares)[:, -1] < 2 * _LITTLE
    binds = descent.binding(minimum.found).reshape(count, len(descent.problem.constraints))
    for limit, is_binding in zip(descent.problem.constraints, binds.T, strict=True):
        if is_binding.any() and minimum.problem.shared & set(limit.weights) and len(limit.weights) > 1:
            knows_little[:] = False  # through such an order, a group pushes on the shared values directly
    roots = np.linalg.cholesky(np.eye(shared) - shares * knows_little[:, None, None])
    factors, scales = minimum.found.factors[0], minimum.scales[0, own:]
    slopes = np.matvec(factors[..., own:-1].mT, factors[..., -1]) / scales @ inverse
    targets = np.linalg.solve(roots, (slopes.sum(axis=0) - slopes)[..., None])
    rows = np.concatenate([roots.mT @ whole * scales, targets], axis=2)
    return knows_little, Background(minimum.found.coordinates[0, :shared], rows)
