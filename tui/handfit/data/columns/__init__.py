"""Cells to arrays: each column's kind, and its values as rows arrive."""
