"""One model for several groups of rows: fitted apart, or together with some parameters shared.

Everything here costs in proportion to the number of groups.
"""

from handfit.fitting.groups.apart import solve_apart
from handfit.fitting.groups.contrasts import contrast_trees
from handfit.fitting.groups.differences import difference, scatter_check
from handfit.fitting.groups.folds import held_out_together
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.groups.intervals import contrast_estimates, profiles_apart, profiles_together
from handfit.fitting.groups.shared_fit import SharedFit
from handfit.fitting.groups.together import solve_together

__all__ = [
    "GroupedProblem",
    "SharedFit",
    "contrast_estimates",
    "contrast_trees",
    "difference",
    "held_out_together",
    "profiles_apart",
    "profiles_together",
    "scatter_check",
    "solve_apart",
    "solve_together",
]
