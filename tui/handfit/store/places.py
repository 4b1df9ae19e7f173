"""Where handfit keeps its own files."""

from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    return user_state_path("handfit")


def private_folder(name: str) -> Path:
    """A folder that only this user can enter, made if need be."""
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := state_folder() / name).mkdir(mode=0o700, exist_ok=True)
    return folder
