"""What is worked out from a fit, for a view or a report."""
