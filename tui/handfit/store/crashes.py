"""The details of an unexpected error, kept out of the user's way."""

import tempfile
import traceback

from handfit import __version__
from handfit.store.places import private_folder
from handfit.text import inert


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
