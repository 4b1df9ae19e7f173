"""A model in two predictors, one of them held at a few levels, as a curve for each level."""

from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.digits import number


@dataclass(frozen=True, eq=False)
class CurveFamily:
    """Such as rate against substrate, at each concentration of an inhibitor."""

    space: PlotSpace  # y as measured, against the predictor that has more values
    key: str  # the other predictor
    levels: Floats
    names: list[str]

    def members(self, subset: Subset) -> Floats:
        """The number of each training row's level."""
        return np.searchsorted(self.levels, subset.sample.variables[self.key]).astype(float)

    def spaces(self) -> list[PlotSpace]:
        return [replace(self.space, typical={self.key: level}) for level in self.levels.tolist()]


def curve_family(analysis: Analysis, most: int) -> CurveFamily | None:
    """None unless the rows lie at no more than `most` levels, and the user has asked for no other picture."""
    workspace, rows, keys = analysis.workspace, analysis.rows, analysis.model.variables
    if plot_space(analysis).mode != "predicted" or len(keys) != 2 or rows.levels:
        return None
    if workspace.extras.colour or workspace.look.zoom_x:
        return None
    values = {key: np.unique(rows.train.sample.variables[key]) for key in keys}
    along, held = sorted(keys, key=lambda key: len(values[key]), reverse=True)
    if len(values[held]) > most:
        return None
    space = plot_space(analysis.of(workspace.with_look(predictor=along)))
    label = analysis.binding.inputs[held].label
    return CurveFamily(
        replace(space, mode="plain", y_label=space.y.label),
        held,
        values[held],
        [f"{label} = {number(level, 7)}" for level in values[held].tolist()],
    )
