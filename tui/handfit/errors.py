"""Failures that are the user's to mend. Each message names the cause and the way out."""


class HandfitError(Exception):
    """Shown as a message, never as a traceback."""

    exit_code = 2


class InputError(HandfitError):
    """Bad usage, or input that cannot be used."""


class FitError(HandfitError):
    """No trustworthy fit exists."""

    exit_code = 1
