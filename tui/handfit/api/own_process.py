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
            while os.WIFSTOPPED(status := os.waitpid(child.pid, os.WUNTRACED)[1]):
                # ctrl+z stopped only the explorer, and the shell is waiting for this process.
                os.killpg(0, signal.SIGTSTP)
                os.kill(child.pid, signal.SIGCONT)
        except BaseException:
            child.terminate()  # it restores the terminal and keeps the work
            raise
        child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode
