"""Leaving prints what is known, and starts nothing slow."""

import threading

import pytest

from handfit.analysis.cache import Cache
from handfit.app.explorer import Explorer
from handfit.app.farewell import farewell
from handfit.options import Request


@pytest.mark.parametrize("options", [{}, {"by": "state"}, {"by": "state", "share": "km"}])
def test_no_search_runs_on_the_way_out(monkeypatch, options):
    request, cache = Request.of({"model": "michaelis-menten", **options}), Cache()
    explorer = Explorer(request.applied(request.open("puromycin"), cache), cache)
    explorer.draw()  # it asks for the fit, which no worker has begun
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a worker was started"))
    explorer.session.jobs.close(finish_writing=True)
    lines = list(farewell(explorer, kept=True))
    assert lines[-1].startswith("handfit fit puromycin")
    assert not any(line.startswith("best") for line in lines)
