"""Fit models to data in the terminal. These modules are not a public interface."""

__version__ = "1.0.0"
