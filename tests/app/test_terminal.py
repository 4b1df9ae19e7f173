"""The installed command on a real pseudo-terminal. These also fail if Textual's private names move."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest

from handfit.store import recovery
from support.terminal import HANDFIT, LEFT, RIGHT, UP, Pty

FLAT, BEST = "SSE 215.3", "51.21"


def penguins(*options, **how):
    return Pty([*HANDFIT, "penguins", *options], **how).expect(FLAT)


@pytest.mark.parametrize(("ending", "status"), [("q", 0), ("\x03", 130), (signal.SIGTERM, 143)])
def test_every_way_out_restores_the_terminal_and_leaves_the_result(ending, status):
    with penguins() as pty:
        pty.type("B")
        pty.expect(BEST)
        pty.type(ending) if isinstance(ending, str) else pty.process.send_signal(ending)
        assert (pty.status(), pty.is_as_found) == (status, True)
        farewell = pty.received.rpartition(b"\x1b[?1049l")[2].decode()
        assert all(text in farewell for text in ("y = -5.872 + 50.15*x", "SSE 51.21", "handfit fit penguins"))


def test_quitting_finishes_an_export():
    with penguins() as pty:
        pty.type("efig\r\r\rq")
        assert pty.status() == 0
    assert Path("penguins-figure.pdf").read_bytes().rstrip().endswith(b"%%EOF")


def test_changes_sent_cell_by_cell_add_up_to_a_full_repaint():
    Path("wide.csv").write_text(
        "名前,y\n" + "".join(f"{i},{i * i % 17}\n" for i in range(40)), encoding="utf-8"
    )
    with Pty([*HANDFIT, "wide.csv"]).expect("SSE") as pty:
        for keys in (RIGHT * 3, "rb", "6", "?", "2", UP, "x", "\x07", "1", LEFT, " ", "v", "m"):
            pty.type(keys)
            pty.drain(0.05)
        pty.expect("mean").drain()
        patched = pty.screen
        pty.display.reset()
        pty.type("\x0c")
        pty.expect("quit").drain()
        assert pty.screen == patched


def test_a_nudge_is_small_and_an_idle_explorer_is_silent():
    with penguins() as pty:
        pty.type(RIGHT)
        pty.expect("slope 5").drain()
        before = len(pty.received)
        pty.type(RIGHT)
        pty.expect("slope 10").drain()
        assert len(pty.received) - before < 600
        assert pty.listen(1.2) == 0
        assert b"[?1000h" not in pty.received  # the mouse stays free


@pytest.mark.parametrize(
    ("options", "env"), [(["--ascii"], {}), ([], {"LANG": "C"}), ([], {"TERM": "linux"})]
)
def test_plain_terminals_get_seven_bits(options, env):
    with penguins(*options, env=env) as pty:
        for keys, text in (
            (RIGHT + "rb", "best"),
            ("5", "estimate"),
            ("m", "quadratic"),
            ("\x07q", "handfit fit"),
        ):
            pty.type(keys)
            pty.expect(text)
        assert pty.received.isascii()


def test_no_color_leaves_out_the_colours():
    with penguins(env={"NO_COLOR": "1"}) as pty:
        pty.type("br")
        pty.expect(BEST)
        assert {cell.fg for line in pty.display.buffer.values() for cell in line.values()} == {"default"}


def test_a_dumb_terminal_gets_the_report():
    with Pty([*HANDFIT, "penguins"], env={"TERM": "dumb"}) as pty:
        assert pty.status() == 0
        assert b"\x1b" not in pty.received and b"50.15" in pty.received


def test_stray_bytes_resizes_and_a_hasty_escape():
    with penguins() as pty:
        pty.type(b"\xe9\xffm")
        pty.expect("quadratic")
        pty.type("\x1bB")
        pty.expect(BEST)
        pty.resize(160, 50)
        pty.expect("2 Residuals")


@pytest.mark.parametrize("hang_up_is", [signal.SIG_DFL, signal.SIG_IGN])
def test_piped_data_takes_keys_and_outlives_the_connection(hang_up_is):
    reading, writing = os.pipe()
    os.write(writing, b"x,y\n1,2\n2,5\n3,5\n4,9\n")
    os.close(writing)
    with Pty([*HANDFIT, "-"], stdin=reading, before=lambda: signal.signal(signal.SIGHUP, hang_up_is)) as pty:
        pty.expect("SSE").type("B")
        pty.expect("slope 2.1").drop()
        assert pty.status() == 129
    os.close(reading)
    with Pty([*HANDFIT, "--resume"]) as pty:
        pty.expect("slope 2.1")
    assert len(recovery.recovered()) == 1


def test_suspending_and_coming_back():
    with Pty(["bash", "--norc", "-i"]) as pty:
        pty.type(f"{sys.executable} -m handfit penguins\n")
        pty.expect(FLAT).type("\x1a")
        pty.expect("Stopped")
        assert pty.received.count(b"\x1b[?1049l") == 1
        pty.display.reset()
        pty.type("fg\n")
        pty.expect(FLAT).type("B")
        pty.expect(BEST).type("q")
        pty.expect("handfit fit penguins")


def test_a_bug_restores_the_terminal_and_keeps_the_work():
    broken = "import handfit.app.views.report as r, handfit.__main__ as m; r.gather = None; m.main()"
    with Pty([sys.executable, "-c", broken, "penguins"]).expect(FLAT) as pty:
        pty.type("B5")
        assert (pty.status(), pty.is_as_found) == (70, True)
        (line,) = pty.received.rpartition(b"\x1b[?1004l")[2].decode().strip().splitlines()
    log = next(word for word in line.split() if word.endswith(".log"))
    assert "Traceback" in Path(log).read_text()
    assert recovery.recovered()[0].stored.workspace.hand.values


def test_a_kill_at_any_moment_leaves_a_copy_that_opens():
    """The writer does nothing but save, so every kill lands in or near a write."""
    saving = (
        "from handfit.store import recovery, workspace_file as f; from handfit.workspace import Workspace\n"
        "slot = recovery.Slot.new()\n"
        "for n in range(10**6):\n"
        "    slot.save(f.Stored(Workspace().with_look(row=n), ''), None); n or print('saving', flush=True)"
    )
    chance = random.Random(0)
    for _ in range(3):
        with Pty([sys.executable, "-c", saving]).expect("saving"):
            time.sleep(chance.uniform(0, 0.05))
    assert [each.stored is not None for each in recovery.recovered()] == [True] * 3


def test_leaving_waits_for_a_worker_that_is_under_way():
    """One that is inside C++ code as Python shuts down would abort the process."""
    script = """
import time, handfit.app.state.jobs as jobs
from handfit.__main__ import main
def slowly(*_):
    time.sleep(1)
    print("the worker ended")
jobs.outcome = slowly
main()
"""
    with Pty([sys.executable, "-c", script, "penguins"]).expect(FLAT) as pty:
        pty.type("B")
        pty.expect(BEST)
        pty.type("\x03")
        assert pty.status() == 130 and b"the worker ended" in pty.received
