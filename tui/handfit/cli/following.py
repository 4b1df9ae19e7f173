"""Waiting for a source that is still being written."""

import time
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path

from handfit.analysis.cache import Cache
from handfit.analysis.inputs.sources import stamp_of
from handfit.cli.console import complain
from handfit.errors import HandfitError
from handfit.options import Request
from handfit.store.opening import Opened

_POLL_SECONDS = 0.5
_REPLACED = "The file was truncated or replaced, and has been read afresh."


def as_it_grows(opened: Opened) -> Iterator[Opened]:
    """The source as it is, and again whenever it or one of its maps has changed, until a pipe ends."""
    maps = _map_stamps(opened)
    yield opened
    while opened.follower:
        has_ended = opened.pipe is not None and opened.pipe.finished
        time.sleep(0 if has_ended else _POLL_SECONDS)
        if growth := opened.follower.poll():
            opened = replace(opened, table=growth.table, notes=(_REPLACED,) if growth.replaced else ())
        elif has_ended:
            return
        before, maps = maps, _map_stamps(opened)
        if growth or maps != before:
            yield opened


def _map_stamps(opened: Opened) -> list[Hashable]:
    return [stamp_of(Path(each)) for each in opened.workspace.steps.joins]


def applied_once_possible(request: Request, opened: Opened, cache: Cache) -> Opened:
    """A step may need rows that a followed source is yet to get, such as the blanks of a plate."""
    reason: HandfitError | None = None
    for so_far in as_it_grows(opened):
        try:
            return request.applied(so_far, cache)
        except HandfitError as error:
            if not (opened.follower and error.needs_rows):
                raise
            if str(error) != str(reason):
                complain(f"{error}\nWaiting for more rows; ctrl+c stops.")
            reason = error
    assert reason
    raise reason
