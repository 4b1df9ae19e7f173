"""The folder where handfit keeps its own files, and the logs of unexpected errors that go there."""

import tempfile
import traceback
from pathlib import Path

from platformdirs import user_state_path

from handfit import __version__
from handfit.text import inert


def state_folder() -> Path:
    return user_state_path("handfit")


def private_folder(name: str) -> Path:
    """A folder that only this user can enter, made if need be."""
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := state_folder() / name).mkdir(mode=0o700, exist_ok=True)
    return folder


def report_crash(error: BaseException) -> str:
    """Write the traceback to a private file, and return the one line to show."""
    line = f"handfit met an unexpected error ({type(error).__name__})."
    details = f"handfit {__version__}\n{''.join(traceback.format_exception(error))}"
    for folder in (lambda: private_folder("errors"), tempfile.gettempdir):
        try:
            with tempfile.NamedTemporaryFile(
                "w", encoding="utf-8", prefix="handfit-", suffix=".log", dir=folder(), delete=False
            ) as log:
                log.write(inert(details, keep="\n"))
        except OSError:
            continue
        return f"{line} Details: {inert(log.name)}"
    return f"{line} No log could be written: {inert(str(error))}"
