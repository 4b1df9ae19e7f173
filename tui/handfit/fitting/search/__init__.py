"""Nonlinear least squares without starting values. Importing this imports scipy's optimiser."""

from handfit.fitting.search.nonlinear import solve_auto_nonlinear, solve_nonlinear

__all__ = ["solve_auto_nonlinear", "solve_nonlinear"]
