"""A fitted curve as an equation to copy."""
