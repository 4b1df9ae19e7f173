"""Ways out that a message names, for each front end to spell: as an option, or as a key.

A lower layer writes `f"Say where it is with {remedy('lines', '9-')}."`. The text travels as any other, and
is spelled by `text.inert` on its way to a screen or a report, before it is measured, cut or wrapped.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# Unicode keeps these three noncharacters for a program's internal use. A file could still hold them, so a
# marker also has a token that is drawn anew for each run, and users' text cannot pass for one.
_OPEN, _VALUE, _CLOSE = f"\ufdd0{os.urandom(6).hex()}", "\ufdd1", "\ufdd2"
_MARKED = re.compile(f"{_OPEN}([a-z_]+){_VALUE}([^{_CLOSE}]*){_CLOSE}")

EXPLORER_ONLY = ("open", "add_rows", "larger_step")


class Remedy(NamedTuple):
    name: str  # an option's, such as time_unit, or in the explorer any command's
    value: str = ""


Speller = Callable[[Remedy], str]


def remedy(name: str, value: str = "") -> str:
    """Stands in a sentence as a noun: "with --lines 9-", or "with lines 9- (Space f h, Enter)"."""
    return f"{_OPEN}{name}{_VALUE}{value.replace(_CLOSE, '?')}{_CLOSE}"


def remedies_in(text: str) -> list[Remedy]:
    return [Remedy(*found) for found in _MARKED.findall(text)]


def as_option(way_out: Remedy) -> str:
    """The spelling of the command line, of Python and of exported reports."""
    name, value = way_out.name, way_out.value
    if name in EXPLORER_ONLY:
        return f"the explorer's '{name.replace('_', ' ')}'"
    flag = "-m" if name == "model" else f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
    if not value:
        return flag
    return f"{flag}={value}" if value.startswith("-") and flag.startswith("--") else f"{flag} {value}"


_speller: ContextVar[Speller] = ContextVar("speller", default=as_option)


@contextmanager
def spelling_with(speller: Speller) -> Iterator[None]:
    """The explorer draws its frames inside this, so that all text on its screen names keys."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)


def spelled(text: str, speller: Speller | None = None) -> str:
    if _OPEN not in text:
        return text
    spell = speller or _speller.get()
    return _MARKED.sub(lambda found: spell(Remedy(*found.groups())), text)
