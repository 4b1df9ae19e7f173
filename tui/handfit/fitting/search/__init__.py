"""Nonlinear least squares without starting values. Importing this imports scipy's optimiser."""

from handfit.fitting.search.convention import is_about_twins
from handfit.fitting.search.doubts import running_away
from handfit.fitting.search.nonlinear import finished, solve_auto_nonlinear, solve_nonlinear

__all__ = ["finished", "is_about_twins", "running_away", "solve_auto_nonlinear", "solve_nonlinear"]
