import json
import shlex
from dataclasses import dataclass

import pandas as pd
import pytest

from handfit.cli.main import run
from handfit.cli.outputs import Outputs
from handfit.report.result import Placement
from support.messages import names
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
def handfit(capfd, monkeypatch):
    """Runs a command line in this process."""
    results, deliver = [], Outputs.deliver

    def overheard(outputs, result, fitted):
        results.append(result)
        deliver(outputs, result, fitted)

    monkeypatch.setattr(Outputs, "deliver", overheard)

    def call(line, *more):
        capfd.readouterr()
        results.clear()
        status = run([*shlex.split(line), *map(str, more)])
        return Ran(status, *capfd.readouterr(), list(results))

    return call


@dataclass
class Ran:
    status: int
    out: str
    err: str
    results: list

    @property
    def notes(self):
        return [note for result in self.results for note in result.notes]

    @property
    def meaning(self):
        """The sentences of the report that say what the fit means."""
        (result,) = self.results
        sections = (each for each in result.sections if each.place == Placement.MEANING)
        return [block.text for each in sections for block in each.blocks]

    @property
    def kinds(self):
        return [each.kind for each in self.notes]

    def note(self, kind):
        (found,) = (each for each in self.notes if each.kind == kind)
        return found

    def refuses(self, causes, status=2):
        """Whether it ended with this status and no result, naming these causes."""
        return (self.status, self.out) == (status, "") and names(self.err, causes)

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def prose(self):
        assert self.status == 0, self.err
        return " ".join(self.out.split())


@pytest.fixture
def fit(handfit):
    """Fits these columns, and gives the record. `status=1` expects a fit that is not to be trusted."""

    def call(options, status=0, **columns):
        pd.DataFrame(columns).to_csv("d.csv", index=False)
        ran = handfit(f"fit d.csv -x x -y y {options} --json")
        assert ran.status == status, ran.err
        return json.loads(ran.out, parse_constant=pytest.fail)

    return call
