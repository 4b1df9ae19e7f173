"""Models and rows to estimates."""
