import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from handfit.cli.main import handfit as commands
from support.terminal import HANDFIT, Pty


@pytest.fixture(autouse=True)
def files():
    Path("runs").mkdir()
    Path("runs/my run.csv").write_text('Time (s),"volts, $net"\n1,2\n2,3\n')


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("pen", ["plain,penguins", "plain,pendulum", "file,pen"]),
        ("fit penguins -m michaelis", ["plain,michaelis-menten"]),
        ("fit penguins --model = michaelis", ["plain,michaelis-menten"]),
        ("mammals -x b", ["plain,body", "plain,brain"]),
        ("fit penguins --relat", ["plain,--relative-sigma"]),
        ("--transp", ["plain,--transpose"]),
        ("fit penguins --format js", ["plain,json", "plain,jsonl"]),
        ("fit penguins --test ru", ["file,ru"]),
        ("fit 'runs/my run.csv' -y vo", [r"plain,volts,\ \$net"]),
    ],
)
def test_what_is_offered(words, offered, monkeypatch, capsys):
    monkeypatch.setenv("_HANDFIT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"handfit {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(shlex.split(words))))
    with pytest.raises(SystemExit):
        commands.main(prog_name="handfit")
    assert capsys.readouterr().out.splitlines() == offered


SHELLS = {
    "bash": (["--norc"], "source ./script"),
    "zsh": (["-f"], "autoload -U compinit; compinit -uD; source ./script"),
    "fish": (["--no-config"], "source ./script"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_quotes_what_it_completes(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    flags, setup = SHELLS[shell]
    asking = os.environ | {"_HANDFIT_COMPLETE": f"{shell}_source"}
    Path("script").write_bytes(subprocess.run(HANDFIT, env=asking, capture_output=True).stdout)
    program = Path("bin/handfit")
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\n[ -n "$_HANDFIT_COMPLETE" ] && exec {shlex.join(HANDFIT)}\nprintf "<%s>" "$@"; echo\n'
    )
    program.chmod(0o755)
    path = {"PATH": f"{program.parent.absolute()}:{os.environ['PATH']}"}
    with Pty([shell, *flags], size=(160, 24), env=path) as terminal:
        terminal.type(f"{setup}; printf 'ready%s\\n' 1\r")
        terminal.expect("ready1").type("handfit fit ru\tm\t-y vo\t-x 'Ti\t\r")
        terminal.expect("<fit><runs/my run.csv><-y><volts, $net><-x><Time (s)>")
