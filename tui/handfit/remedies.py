"""Ways out that a message names, for each front end to spell: as an option, a key or an argument.

A lower layer writes `f"Say where it is with {remedy('lines', '9-')}."`. The text travels as any other, and
whatever shows it calls `spelled` first.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

# Unicode keeps these three noncharacters for a program's internal use. A file could still hold them, so a
# marker also has a token that is drawn anew for each run, and users' text cannot pass for one.
_OPEN, _VALUE, _CLOSE = f"\ufdd0{os.urandom(6).hex()}", "\ufdd1", "\ufdd2"
_MARKED = re.compile(f"{_OPEN}([a-z_]+){_VALUE}([^{_CLOSE}]*){_CLOSE}")


@dataclass(frozen=True)
class Remedy:
    name: str  # an option's, such as time_unit, or that of an action of the explorer alone
    value: str = ""


Speller = Callable[[Remedy], str]


def remedy(name: str, value: str = "") -> str:
    """Stands in a sentence as a noun: "with --lines 9-", or "with lines 9- (T, Enter)"."""
    return f"{_OPEN}{name}{_VALUE}{value.replace(_CLOSE, '?')}{_CLOSE}"


def remedies_in(text: str) -> list[Remedy]:
    return [Remedy(*found) for found in _MARKED.findall(text)]


def spelled(text: str, speller: Speller) -> str:
    return _MARKED.sub(lambda found: speller(Remedy(*found.groups())), text)


def as_option(way_out: Remedy) -> str:
    """The spelling of the command line, and of exported reports."""
    flag = f"-{way_out.name}" if len(way_out.name) == 1 else f"--{way_out.name.replace('_', '-')}"
    if not way_out.value:
        return flag
    return f"{flag}={way_out.value}" if way_out.value.startswith("-") else f"{flag} {way_out.value}"
