"""Slow work on threads. A worker only hands back its result; all state changes on the main thread."""

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, Literal, TypeVar

from handfit.analysis.cache import Cache, ResultKind, Stopped, Work, outcome
from handfit.errors import HandfitError
from handfit.progress import Cancelled, Progress

T = TypeVar("T")
TaskRole = Literal["read", "write", "poll"]  # keys wait for a read, and quitting for a write

KEY_PAUSE = 0.15  # seconds without a key before a pass over very many rows starts
_WORKER = "worker"
_QUIET = 0.25  # work that ends sooner is not worth a word
_TICK = 0.2
_LAST_WAIT = 2.0


@dataclass(eq=False)
class _Job:
    activity: str  # "" for work that the user need not hear of
    work: Work[Any]
    deliver: Callable[[Any], None]
    after_pause: bool = False
    role: TaskRole | None = None
    started: float | None = None
    share: float = 0.0
    cancelled: bool = False

    def report(self, share: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.share = share


def wait_for_workers() -> None:
    """Python aborts if it shuts down while one is inside C++ code, as when scipy is being imported."""
    deadline = time.monotonic() + _LAST_WAIT
    for thread in (each for each in threading.enumerate() if each.name == _WORKER):
        thread.join(max(deadline - time.monotonic(), 0))


class Jobs:
    """A result is dropped as soon as a frame stops asking for it. A task runs to its end."""

    def __init__(self, cache: Cache) -> None:
        self.wake: Callable[[], None] = lambda: None  # asks for a frame; called from any thread
        self.last_key = 0.0
        self._cache = cache
        self._results: dict[Hashable, _Job] = {}
        self._tasks: list[_Job] = []
        self._wanted: set[Hashable] = set()
        self._stopped: set[Hashable] = set()
        self._finished: SimpleQueue[tuple[_Job, object]] = SimpleQueue()
        cache.defer, cache.under_way = self._want, self._work_on

    @property
    def busy(self) -> bool:
        return bool(self._results or self._tasks)

    @property
    def is_awaited(self) -> bool:
        """Whether this frame has asked for a result that is not there yet."""
        return bool(self._wanted)

    def running(self, role: TaskRole) -> bool:
        return any(job.role == role for job in self._tasks)

    def task(
        self,
        role: TaskRole,
        activity: str,
        run: Callable[[Progress], T],
        then: Callable[[T | HandfitError], None],
    ) -> None:
        self._tasks.append(_Job(activity, Work(run), then, role=role))

    def collect(self) -> None:
        """Before a frame: take in what has finished."""
        while not self._finished.empty():
            job, result = self._finished.get()
            self._tasks = [each for each in self._tasks if each is not job]
            self._results = {key: each for key, each in self._results.items() if each is not job}
            if isinstance(result, BaseException) and not isinstance(result, HandfitError | Cancelled):
                raise result
            if not isinstance(result, Cancelled):
                job.deliver(result)
        self._wanted.clear()

    def dispatch(self) -> None:
        """After a frame: drop what it did not ask for, and start what is due."""
        for key in self._results.keys() - self._wanted:
            self._results.pop(key).cancelled = True
        now = time.monotonic()
        for job in self._all():
            if job.started is None and not (job.after_pause and now < self.last_key + KEY_PAUSE):
                job.started = now
                threading.Thread(target=self._run, args=(job,), name=_WORKER, daemon=True).start()

    def cancel(self) -> bool:
        """Stop the work that the user can see, until `retry`. Returns whether there was any."""
        visible = [job for job in self._all() if job.activity and not job.after_pause]
        for job in visible:
            job.cancelled = True
        self._stopped |= {key for key, job in self._results.items() if job in visible}
        self._results = {key: job for key, job in self._results.items() if job not in visible}
        self._tasks = [job for job in self._tasks if job not in visible]
        return bool(visible)

    def close(self, finish_writing: bool) -> None:
        """On leaving: keep the results that are in, and stop the rest. From now on they stay pending."""
        self.wake = lambda: None
        self._cache.defer = lambda *_: None
        self._stopped.clear()
        with suppress(Exception):  # a worker's crash must not stand between the user and the way out
            self.collect()
        writes = [job for job in self._tasks if job.role == "write" and finish_writing]
        for job in self._all():
            job.cancelled = job not in writes
        self._tasks = writes

    def retry(self) -> bool:
        """Returns whether anything had been cancelled."""
        stopped, self._stopped = self._stopped, set()
        return bool(stopped)

    def status(self) -> str:
        for job in self._all():
            if job.activity and job.started is not None and time.monotonic() > job.started + _QUIET:
                share = f" {job.share:.0%}" if 0 < job.share <= 1 else ""
                return f"{job.activity.capitalize()}…{share}" + ("" if job.after_pause else "   Esc cancels")
        return ""

    def next_look(self) -> float | None:
        """Seconds until there is work to start or progress to show."""
        if any(job.started is None for job in self._all()):
            return max(self.last_key + KEY_PAUSE - time.monotonic(), 0)
        return _TICK if self.busy else None

    def _all(self) -> list[_Job]:
        return [*self._tasks, *self._results.values()]

    def _work_on(self, kind: ResultKind, key: Hashable) -> Work[Any] | None:
        job = self._results.get((kind, key))
        return job.work if job else None

    def _want(self, kind: ResultKind, key: Hashable, work: Work[Any]) -> None:
        if (kind, key) in self._stopped:
            raise Stopped(f"You cancelled {kind.activity}. Press b to try again.")
        self._wanted.add((kind, key))
        if (kind, key) not in self._results:
            deliver = partial(self._cache.put, kind, key)
            self._results[kind, key] = _Job(kind.activity, work, deliver, kind.follows_keys)

    def _run(self, job: _Job) -> None:
        try:
            result = outcome(job.work, job.report)
        except BaseException as error:  # raised again on the main thread, unless it is a cancellation
            result = error
        self._finished.put((job, result))
        self.wake()
