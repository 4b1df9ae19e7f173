"""What a finished fit allows one to say: intervals, tests, checks and predictions."""
