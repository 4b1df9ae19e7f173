"""The progress file of release 2.0.0, whose eight lessons have since been split and given more steps."""

import json
from dataclasses import dataclass

from handfit.store.codec import decode
from handfit.store.state_folder import state_folder

# For each lesson of today: the lesson of 2.0.0 that taught it, and for each step of that one the step here
# that teaches the same, counted from 0. None is beyond this lesson's end.
_HEIRS: dict[str, tuple[str, tuple[int | None, ...]]] = {
    "quality": ("quality", (0, 1, 2, 3, 4, 6, 7, 8)),
    "correlation": ("correlation", (0, 2, 3, 5, 5, 5, 5, 8)),
    "anscombe": ("correlation", (0, 0, 0, 0, 1, 3, 4, 5)),
    "predict": ("predict", (0, 2, 3, 4, 5, 6, 7)),
    "curves": ("curves", (0, 1, 2, None, None, None, None, None)),
    "logs": ("curves", (0, 0, 0, 0, 2, None, None, None)),
    "waves": ("curves", (0, 0, 0, 0, 0, 0, 1, 2)),
    "certainty": ("certainty", (0, 1, 2, 3, 4, 5, 8, 9, 10)),
}


@dataclass(frozen=True)
class _Bookmark:
    step: int = 0
    completed: bool = False


def earlier_place(lesson: str) -> tuple[int, bool]:
    """The step at which a lesson opens, and whether it was ever completed. That file is never changed."""
    name, places = _HEIRS.get(lesson, (lesson, ()))
    try:
        stored = json.loads((state_folder() / "lessons" / "progress.json").read_bytes())
        bookmark: _Bookmark = decode(stored[name], _Bookmark, name)
        place = places[bookmark.step] if places else bookmark.step
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return 0, False
    return max(place or 0, 0), bookmark.completed or place is None
