"""Pieces of the screen that several views share. They draw, and change no workspace."""
