"""A Problem to a Fit, and what follows from one. scipy is imported only by what needs it."""

from handfit.fitting.auto_parameters import auto_is_direct, solve_auto
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.bands import bands
from handfit.fitting.inference.checks import run_checks
from handfit.fitting.inference.contrasts import contrast_trees
from handfit.fitting.inference.criteria import aicc
from handfit.fitting.inference.cross_validation import cross_validate
from handfit.fitting.inference.derived_from_s import derived_in_part
from handfit.fitting.inference.differences import difference, scatter_check
from handfit.fitting.inference.estimates import (
    Estimate,
    MeanOnly,
    compare_with_mean,
    derived_values,
    estimates,
)
from handfit.fitting.inference.intervals import GroupIntervals, Intervals, intervals
from handfit.fitting.inference.inversion import Inversion, invert
from handfit.fitting.inference.trace import Interval
from handfit.fitting.linear.quadratic_loss import QuadraticLoss
from handfit.fitting.objectives import OBJECTIVES, LeastSquares, Objective, WeightedLeastSquares
from handfit.fitting.parameters import Constraint, constraints_of
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.refusals import FarFromZero
from handfit.fitting.sample import Curve, Sample
from handfit.fitting.scores import Scores, correlation, pooled, score
from handfit.fitting.solving import solve, solve_group
from handfit.fitting.writing.equations import equation

__all__ = [
    "OBJECTIVES",
    "Constraint",
    "Curve",
    "Estimate",
    "FarFromZero",
    "Fit",
    "GroupFit",
    "GroupIntervals",
    "GroupProblem",
    "Interval",
    "Intervals",
    "Inversion",
    "LeastSquares",
    "MeanOnly",
    "Objective",
    "Problem",
    "QuadraticLoss",
    "Sample",
    "Scores",
    "WeightedLeastSquares",
    "aicc",
    "auto_is_direct",
    "bands",
    "compare_with_mean",
    "constraints_of",
    "contrast_trees",
    "correlation",
    "cross_validate",
    "derived_in_part",
    "derived_values",
    "difference",
    "equation",
    "estimates",
    "intervals",
    "invert",
    "pooled",
    "run_checks",
    "scatter_check",
    "score",
    "solve",
    "solve_auto",
    "solve_group",
]
