"""Workspace to results. The explorer and `handfit fit` both compute through this package."""
