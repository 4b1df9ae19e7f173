"""Levenberg-Marquardt from given starts, for any objective, constraints and number of groups.

A `Block` is one group's rows with its model. A `Stack` linearises many blocks at once. A point of a `Descent`
has one or more blocks, which may share coordinates; a block's own coordinates meet only its own rows, so a
step costs in proportion to their number. Wells, profiles, folds, resamples and rival starts are the points of
one descent, so that numpy's overhead is paid once for all.

Arrays run over (points, blocks, coordinates). In each block the own coordinates come first, and the shared
ones last, repeated in every block. A lone block that shares nothing has just its design's coordinates.
"""

from handfit.fitting.descent.batch import batch_of
from handfit.fitting.descent.levenberg_marquardt import Descent
from handfit.fitting.descent.loss import Penalty, Points
from handfit.fitting.descent.stack import Block, Stack, designs_for

__all__ = ["Block", "Descent", "Penalty", "Points", "Stack", "batch_of", "designs_for"]
