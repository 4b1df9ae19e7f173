import json
import shlex
from dataclasses import dataclass

import pytest

from handfit.cli.main import run
from support.user import OPEN_EXPLORERS


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Each test works in an empty folder, and never touches the state of whoever runs it."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    yield
    while OPEN_EXPLORERS:
        explorer = OPEN_EXPLORERS.pop()
        explorer.session.jobs.close(finish_writing=False)
        explorer.autosave.close()


@pytest.fixture
def handfit(capfd):
    """Runs a command line in this process."""

    def call(line, *more):
        capfd.readouterr()
        status = run([*shlex.split(line), *map(str, more)])
        return Ran(status, *capfd.readouterr())

    return call


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def prose(self):
        assert self.status == 0, self.err
        return " ".join(self.out.split())
