"""The `handfit` command."""

import os
import signal


def main() -> None:
    # Before numpy loads: its maths library would start a thread on every core of a shared server.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `handfit fit ... | head` ends quietly
    try:
        from handfit.cli.main import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    raise SystemExit(status)


if __name__ == "__main__":
    main()
