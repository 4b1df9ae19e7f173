"""The shell's terminal: what it can show, and messages and progress on standard error."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from handfit.errors import InputError
from handfit.progress import Progress, unwatched
from handfit.sevenbit import to_ascii
from handfit.text import inert

_PLAIN_TERMINALS = ("linux", "vt", "ansi", "cons25", "sun", "dumb")
_QUIET_SECONDS = 0.7
_WIPE = "\r\x1b[K"


def needs_ascii() -> bool:
    """Whether the terminal or the locale rules out braille and box lines."""
    character_type = os.environ.get("LC_CTYPE")
    if character_type == "C.UTF-8" and sys.flags.utf8_mode:
        character_type = None  # Python sets this itself when it finds the C locale
    locale = os.environ.get("LC_ALL") or character_type or os.environ.get("LANG", "")
    terminal = os.environ.get("TERM", "")
    is_plain = terminal.startswith(_PLAIN_TERMINALS) and not terminal.startswith("vte")
    return is_plain or "utf8" not in locale.lower().replace("-", "")


def chosen_seven_bit(options: Mapping[str, object]) -> bool | None:
    """None leaves it to the terminal."""
    if options["ascii"] or options["unicode"]:
        return bool(options["ascii"])
    return None


def is_dumb() -> bool:
    return os.environ.get("TERM", "") in ("", "dumb", "unknown") or not sys.stderr.isatty()


def text_width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), 100) if sys.stdout.isatty() else 80


def show(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        raise InputError(f"Cannot write the result: {error.strerror}.") from None


def show_entry(label: str, *paragraphs: str) -> None:
    lines = (line for each in paragraphs for line in textwrap.wrap(inert(each), text_width() - 15))
    show(f"{label:<15}" + f"\n{'':<15}".join(lines) + "\n")


def complain(message: str) -> None:
    lines = inert(message, keep="\n")
    plain = "--ascii" in sys.argv or (sys.stderr.isatty() and needs_ascii())
    print(f"handfit: {to_ascii(lines) if plain else lines}", file=sys.stderr)


def interject(message: str) -> None:
    """A message while a progress line may be showing."""
    if not is_dumb():
        print(_WIPE, end="", file=sys.stderr)
    complain(message)


@contextmanager
def progress_line(activity: str) -> Iterator[Progress]:
    """One line that appears only if the work takes a while, and is wiped afterwards."""
    if is_dumb():
        yield unwatched
        return
    due, drawn = time.monotonic() + _QUIET_SECONDS, False

    def progress(share: float) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + 0.2, True
            line = f"{to_ascii(inert(activity))[:50]} {f'{share:.0%}' if share else '...'}  (ctrl+c cancels)"
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield progress
    finally:
        if drawn:
            print(_WIPE, end="", file=sys.stderr, flush=True)
