"""Runs the explorer in a process of its own.

It takes over signals, the event loop, the garbage collector and the environment, and exits at once on a
hang-up. None of that may touch the caller's process.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import IO


def run_handfit(arguments: Sequence[str], stdin: IO[bytes] | None) -> int:
    """Returns the exit status."""
    sys.stdout.flush()
    sys.stderr.flush()
    # The same modules as here, wherever they were found.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", "handfit", *arguments]
    with subprocess.Popen(command, stdin=stdin, env=environment) as child:
        try:
            child.returncode = _wait(child.pid)
        except BaseException:
            child.terminate()  # it restores the terminal and keeps the work
            raise
    return child.returncode


def _wait(child: int) -> int:
    """ctrl+z stops only the explorer, while the shell waits for this process. So this one stops too."""
    while os.WIFSTOPPED(status := os.waitpid(child, os.WUNTRACED)[1]):
        os.killpg(0, signal.SIGTSTP)
        has_changed, status = os.waitpid(child, os.WNOHANG | os.WCONTINUED)
        if not has_changed:  # `fg` would have woken both, so no shell is there to do it
            os.kill(child, signal.SIGCONT)
        elif not os.WIFCONTINUED(status):
            break
    return os.waitstatus_to_exitcode(status)
