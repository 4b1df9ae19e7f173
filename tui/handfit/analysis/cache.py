"""Results, kept by what they depend on. In the explorer, slow ones are handed to a worker."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast

from handfit.errors import HandfitError
from handfit.progress import Progress, unwatched

T = TypeVar("T")
P = ParamSpec("P")

KEY_ROWS = 3_000  # a pass over this many rows is quick enough for every key press
CHANGE_ROWS = 200_000  # and over this many, for a change of model, columns or size


@dataclass(frozen=True, eq=False)
class ResultKind:
    """A family of results, and how many of them to keep."""

    activity: str
    keep: int = 8
    is_handed_on: bool = True  # to a copy of the cache
    follows_keys: bool = False  # changes with every nudge, so it waits for a pause in the keys


@dataclass(frozen=True)
class Work(Generic[T]):
    """A computation that has its inputs and touches no cache, so that any thread can run it."""

    run: Callable[[Progress], T]
    slow: bool = False


class Pending(Exception):
    """A worker is on it. Draw without it; the screen is drawn again when it arrives."""


class Stopped(HandfitError):
    """The user cancelled the work that this result needs. Unlike a refusal, it is never cached."""


class Cache:
    def __init__(self, progress: Progress = unwatched) -> None:
        self.defer: Callable[[ResultKind, Hashable, Work[Any]], None] | None = None
        # What a worker already has is not planned again: for many groups that would hold up every frame.
        self.under_way: Callable[[ResultKind, Hashable], Work[Any] | None] = lambda *_: None
        self._progress = progress
        self._results: defaultdict[ResultKind, OrderedDict[Any, object]] = defaultdict(OrderedDict)

    def get(self, kind: ResultKind, key: Hashable, plan: Callable[[], Work[T]]) -> T:
        """The result for `key`. Only on a miss is `plan` called, to gather the inputs."""
        results = self._results[kind]
        try:
            results.move_to_end(key)
            result = results[key]
        except KeyError:
            result = self._compute(kind, key, self.under_way(kind, key) or plan())
        return cast(T, unless_refused(result))

    def put(self, kind: ResultKind, key: Hashable, result: object) -> None:
        results = self._results[kind]
        results[key] = result
        while len(results) > kind.keep:
            results.popitem(last=False)

    def copy(self) -> "Cache":
        """With the same results, for one thread to work on by itself."""
        twin = Cache()
        twin._results.update(
            {kind: OrderedDict(each) for kind, each in self._results.items() if kind.is_handed_on}
        )
        return twin

    def watch(self, progress: Progress) -> None:
        self._progress = progress

    def retain(self, kind: ResultKind, dependencies: Hashable) -> None:
        results = self._results[kind]
        self._results[kind] = OrderedDict((key, results[key]) for key in results if key[0] == dependencies)

    def _compute(self, kind: ResultKind, key: Hashable, work: Work[T]) -> object:
        if work.slow and self.defer:
            self.defer(kind, key, work)
            raise Pending
        result = outcome(work, self._progress)
        self.put(kind, key, result)
        return result


class HasCache(Protocol):
    @property
    def cache(self) -> Cache: ...


S = TypeVar("S", bound=HasCache)

_DECLARED: dict[object, tuple[ResultKind, Callable[[Any], Hashable]]] = {}


def cached(
    activity: str, *depends_on: str, keep: int = 8, follows_keys: bool = False, is_handed_on: bool = True
) -> Callable[[Callable[Concatenate[S, P], Work[T]]], Callable[Concatenate[S, P], T]]:
    """Declares a result. The function gathers its inputs and returns the work, and is called only on a miss.

    `depends_on` names attributes of its first argument, such as `fit_key` or `workspace.extras.label`. The
    result also depends on its other arguments, and on nothing else.
    """
    kind = ResultKind(activity, keep, is_handed_on, follows_keys)
    dependencies = attrgetter(*depends_on) if depends_on else lambda _: ()

    def declare(plan: Callable[Concatenate[S, P], Work[T]]) -> Callable[Concatenate[S, P], T]:
        @wraps(plan)
        def result(subject: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
            key = dependencies(subject), args, *kwargs.items()
            return subject.cache.get(kind, key, lambda: plan(subject, *args, **kwargs))

        _DECLARED[result] = kind, dependencies
        return result

    return declare


def provide(declared: Callable[..., T], subject: HasCache, *args: Hashable, result: T) -> None:
    """A declared result that was come by in another way."""
    kind, dependencies = _DECLARED[declared]
    subject.cache.put(kind, (dependencies(subject), args), result)


def forget_others(declared: Callable[..., object], subject: HasCache) -> None:
    """Of a declared result, keeps only what is about this subject as it is now."""
    kind, dependencies = _DECLARED[declared]
    subject.cache.retain(kind, dependencies(subject))


def done(result: T) -> Work[T]:
    """For a result that is worked out while its inputs are gathered."""
    return Work(lambda _: result)


def outcome(work: Work[T], progress: Progress) -> T | HandfitError:
    """A refusal is a result too: asking again would only be refused again."""
    try:
        return work.run(progress)
    except HandfitError as error:
        return bare(error)


def bare(error: HandfitError) -> HandfitError:
    """A copy with no traceback, whose frames would keep the rows alive for as long as it is cached."""
    twin = type(error).__new__(type(error))
    twin.args = error.args
    vars(twin).update(vars(error))
    return twin


def refusal(result: Callable[[], object]) -> HandfitError | None:
    """Why there is no such result; None if there is one, or may yet be."""
    try:
        result()
    except HandfitError as error:
        return error
    except Pending:
        pass
    return None


def if_ready(result: Callable[[], T]) -> T | None:
    """A result that the screen can do without: None while it is pending, or if it was refused."""
    try:
        return result()
    except (Pending, HandfitError):
        return None


def unless_refused(result: T | HandfitError) -> T:
    if isinstance(result, HandfitError):
        raise bare(result)
    return result


class Key(tuple[Hashable, ...]):
    """A tuple that hashes its contents once, however many look-ups a frame makes."""

    def __new__(cls, *items: Hashable) -> "Key":
        return super().__new__(cls, items)

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash
