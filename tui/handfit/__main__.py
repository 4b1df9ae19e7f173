"""The `handfit` command."""

import gc
import os
import signal


def main() -> None:
    # Before numpy loads: its maths library would start a thread on every core of a shared server.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(name, "1")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `handfit fit ... | head` ends quietly
    gc.set_threshold(200_000)  # at the default, collecting during the imports takes a tenth of a second
    try:
        from handfit.cli.main import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # and as long again on the way out
    raise SystemExit(status)


if __name__ == "__main__":
    main()
