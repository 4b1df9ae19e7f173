"""How far the user has come in each lesson."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from handfit.errors import InputError
from handfit.store.codec import decode
from handfit.store.safe_writing import write_atomically
from handfit.store.state_folder import private_folder, state_folder

_FOLDER, _FILE = "lessons", "progress.json"


@dataclass(frozen=True)
class Bookmark:
    step: int = 0  # counted from 0: where the lesson opens next time
    completed: bool = False  # ever


def bookmarks() -> dict[str, Bookmark]:
    """By lesson. A file that cannot be read is no reason to refuse a lesson."""
    try:
        stored = json.loads((state_folder() / _FOLDER / _FILE).read_bytes())
        return {name: decode(each, Bookmark, name) for name, each in stored.items()}
    except (OSError, ValueError, AttributeError, RuntimeError):
        return {}


def keep_bookmark(lesson: str, bookmark: Bookmark) -> bool:
    """Returns whether it could be written."""
    known = {name: asdict(each) for name, each in {**bookmarks(), lesson: bookmark}.items()}
    with suppress(OSError, RuntimeError, InputError):
        write_atomically(private_folder(_FOLDER) / _FILE, [json.dumps(known, indent=2)], private=True)
        return True
    return False
