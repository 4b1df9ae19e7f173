"""Files to Tables."""
