"""Failures that are the user's to mend. Each message names the cause and the way out."""

from typing import Self


class HandfitError(Exception):
    """Shown as a message, never as a traceback."""

    exit_code = 2
    needs_rows = False  # more rows could put it right, so whoever follows a source waits for them

    def for_want_of_rows(self) -> Self:
        self.needs_rows = True
        return self


class InputError(HandfitError):
    """Bad usage, or input that cannot be used."""


class FitError(HandfitError):
    """No trustworthy fit exists."""

    exit_code = 1
