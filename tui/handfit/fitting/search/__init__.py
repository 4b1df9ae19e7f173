"""Nonlinear least squares without starting values. Importing this imports scipy's optimiser."""

from handfit.fitting.search.nonlinear import finished, solve_auto_nonlinear, solve_nonlinear

__all__ = ["finished", "solve_auto_nonlinear", "solve_nonlinear"]
