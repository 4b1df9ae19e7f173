"""Frames onto a real terminal, and its keys back. Textual lives here."""
