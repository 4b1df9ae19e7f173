"""A Problem to a Fit, and what follows from one. scipy is imported only by what needs it."""

from handfit.fitting.auto_parameters import auto_is_direct, solve_auto
from handfit.fitting.inference.checks import run_checks
from handfit.fitting.inference.cross_validation import held_out
from handfit.fitting.inference.estimates import (
    Estimate,
    MeanOnly,
    aicc,
    bands,
    compare_with_mean,
    derived_estimates,
    derived_values,
    estimates,
)
from handfit.fitting.inference.inversion import Inversion, invert
from handfit.fitting.inference.profiles import profile_intervals
from handfit.fitting.inference.tracing import Interval
from handfit.fitting.linear.quadratic_loss import QuadraticLoss
from handfit.fitting.objectives import OBJECTIVES, LeastSquares, Objective, Residuals, WeightedLeastSquares
from handfit.fitting.problem import Constraint, Problem, constraints_of
from handfit.fitting.refusals import FarFromZero
from handfit.fitting.result import Fit
from handfit.fitting.sample import Curve, Sample
from handfit.fitting.scores import Scores, correlation, pooled, score
from handfit.fitting.solving import refit, solve
from handfit.fitting.writing.equations import equation

__all__ = [
    "OBJECTIVES",
    "Constraint",
    "Curve",
    "Estimate",
    "FarFromZero",
    "Fit",
    "Interval",
    "Inversion",
    "LeastSquares",
    "MeanOnly",
    "Objective",
    "Problem",
    "QuadraticLoss",
    "Residuals",
    "Sample",
    "Scores",
    "WeightedLeastSquares",
    "aicc",
    "auto_is_direct",
    "bands",
    "compare_with_mean",
    "constraints_of",
    "correlation",
    "derived_estimates",
    "derived_values",
    "equation",
    "estimates",
    "held_out",
    "invert",
    "pooled",
    "profile_intervals",
    "refit",
    "run_checks",
    "score",
    "solve",
    "solve_auto",
]
