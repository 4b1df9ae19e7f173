"""The explorer against its peers, each timed in the same run: python tests/benchmarks/speed.py [PART...]

The parts are keys, start and load. It needs gnuplot, and Linux for /proc.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.terminal import HANDFIT, LEFT, RIGHT, Pty

SIZE = 120, 40
THERE_AND_BACK = [RIGHT] * 10 + [LEFT] * 10
LINK_BYTES_PER_SECOND = 256_000 / 8
KEYS_PER_SECOND = 30

BARE_TEXTUAL = """
from textual.app import App
from textual.widgets import Static

class Counter(App):
    presses = 0
    def compose(self):
        yield Static("SSE 0")
    def on_key(self):
        self.presses += 1
        self.query_one(Static).update(f"SSE {self.presses}")

Counter().run()
"""


@cache
def table(rows, curved=False, columns=2):
    random, path = np.random.default_rng(0), f"{rows}-{curved}-{columns}.csv"
    x = random.uniform(0, 10, rows)
    y = (8 * np.exp(-x / 3) + 1 if curved else 2 + 0.8 * x) + random.normal(size=rows)
    others = {f"z{index}": random.normal(size=rows) for index in range(columns - 2)}
    pd.DataFrame({"x": x, "y": y, **others}).round(6).to_csv(path, index=False)
    return path


def report(what, ratio, detail=""):
    print(f"{what:<62}{ratio:>8.3g}  {detail}", flush=True)


@contextmanager
def explorer(command, keys=""):
    with Pty(command, SIZE) as pty:
        for ready in ("", keys):
            pty.type(ready)
            pty.drain(0.5)
            while not re.search(r"SSE[ ↑↓]+\d", pty.screen) or "…" in pty.screen:
                assert pty.listen(0.1) or pty.process.poll() is None, pty.screen
        pty.drain(1.5)
        yield pty


def nudges(command, keys=""):
    """Median seconds from a key to the last byte of its frame, and median bytes."""
    seconds, sizes = [], []
    with explorer(command, keys) as pty:
        for key in THERE_AND_BACK * 3:
            before, pressed = len(pty.received), time.perf_counter()
            pty.type(key)
            quiet, last = 5, None
            while pty.listen(quiet):
                quiet, last = 0.05, time.perf_counter()
            seconds.append(last - pressed)
            sizes.append(len(pty.received) - before)
    return median(seconds), median(sizes)


def backlog(command, keys):
    """Seconds of frames still to come after a key is held for three seconds on a slow link."""
    with explorer(command, keys) as pty:
        link_free = pressed = time.perf_counter()
        for key in THERE_AND_BACK * 4 + [None]:
            pressed = time.perf_counter() if key else pressed
            pty.type(key or "")
            until = time.perf_counter() + (1 / KEYS_PER_SECOND if key else 0.1)
            while (left := until - time.perf_counter()) > 0:
                if size := pty.listen(left):
                    link_free = max(link_free, time.perf_counter()) + size / LINK_BYTES_PER_SECOND
    return link_free - pressed


def gnuplot_redraw():
    script = f"set term dumb size {SIZE[0]},{SIZE[1]}; set datafile separator ',';"
    script += f"plot '{table(100)}' skip 1, 2 + 0.8*x"
    return len(subprocess.run(["gnuplot", "-e", script], capture_output=True, check=True).stdout)


def keys():
    few, many = ([*HANDFIT, table(rows)] for rows in (100, 10**6))
    decay = [[*HANDFIT, table(rows, True), "-m", "decay"] for rows in (100, 10**6)]
    cases = [("100 rows", few, ""), ("1e6 rows", many, ""), ("1e7 rows", [*HANDFIT, table(10**7)], "")]
    for name, setting in (
        ("view 2", "2"),
        ("view 3", "3"),
        ("view 4", "4"),
        ("sticks", "r"),
        ("squares", "rr"),
    ):
        cases += [(f"100 rows, {name}", few, setting), (f"1e6 rows, {name}", many, setting)]
    for name, setting in (("", ""), (", view 2", "2"), (", view 3", "3"), (", view 4", "4")):
        cases += [
            (f"100 rows, decay{name}", decay[0], setting),
            (f"1e6 rows, decay{name}", decay[1], setting),
        ]
    redraw = gnuplot_redraw()
    for index, (name, command, setting) in enumerate(cases):
        if index % 5 == 0:  # again and again, since a shared machine's speed drifts
            bare, _ = nudges([sys.executable, "-c", BARE_TEXTUAL])
        seconds, size = nudges(command, setting)
        report(
            f"nudge, {name} / bare Textual key",
            seconds / bare,
            f"{seconds * 1e3:.1f} / {bare * 1e3:.1f} ms, {size:.0f} bytes",
        )
        if index < 2:
            report(f"bytes, {name} / gnuplot redraw", size / redraw, f"{size:.0f} / {redraw}")
    for name, setting in (("view 1", ""), ("view 2", "2"), ("squares", "rr")):
        report(f"seconds of backlog at 256 kbit/s, 1e6 rows, {name}", backlog(many, setting))


def wall(command):
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - started


def first_screen():
    started = time.perf_counter()
    with Pty([*HANDFIT, "penguins"], SIZE) as pty:
        while b"215.3" not in pty.received:
            pty.listen(1)
        return time.perf_counter() - started


def start():
    """The two take turns, after one run of each to warm the caches."""
    imports = [sys.executable, "-c", "import numpy, pandas, plotext, textual.app"]
    pairs = [(first_screen(), wall(imports)) for _ in range(8)][1:]
    seconds = "{:.2f} / {:.2f} s".format(*map(median, zip(*pairs, strict=True)))
    report("first screen / importing the four libraries", median(a / b for a, b in pairs), seconds)


def status_of(pty, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pty.process.pid}/status").read_text())[1])


def load():
    wide = table(10**7, columns=4)
    # Through a small parent: a child's peak would otherwise start from this process's own.
    peak = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True); "
    peak += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    kilobytes = int(subprocess.check_output([sys.executable, "-c", peak, *HANDFIT, "fit", wide]))
    report("peak GB, fit of 1e7 rows of four columns", kilobytes * 1024 / 1e9)
    with explorer([*HANDFIT, wide]) as pty:
        report(
            "peak GB, the explorer on the same",
            status_of(pty, "VmHWM") * 1024 / 1e9,
            f"{status_of(pty, 'Threads')} threads",
        )
    with explorer([*HANDFIT, table(10**6)], "r") as pty:
        sizes = []
        for _ in range(2):
            for key in [RIGHT] * 2_000:
                pty.type(key)
                pty.listen(0.05)
            sizes.append(status_of(pty, "VmRSS"))
        report("MB gained from nudge 2,000 to 4,000", (sizes[1] - sizes[0]) * 1024 / 1e6)
    Path("growing.csv").write_bytes(Path(table(10**6)).read_bytes())
    with explorer([*HANDFIT, "growing.csv", "--follow"]) as pty, Path("growing.csv").open("a") as stream:
        sizes = []
        for _ in range(2):
            for _ in range(30):
                print("1.5,2.5\n" * 100, end="", file=stream, flush=True)
                pty.drain(0.5)
            sizes.append(status_of(pty, "VmRSS"))
        report(
            "MB gained from append 30 to 60 of 100 rows, following 1e6", (sizes[1] - sizes[0]) * 1024 / 1e6
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (keys, start, load)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in sys.argv[1:] or parts:
            parts[name]()
