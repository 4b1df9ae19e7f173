"""How long work reports on itself and learns that it should stop."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often with the share done, from 0 to 1. It raises `Cancelled` to stop the work."""


class Cancelled(Exception):
    """Nobody wants this result any more."""


def unwatched(share: float) -> None:
    """The `Progress` of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage of longer work."""
    return lambda share: progress(start + share * (end - start))
