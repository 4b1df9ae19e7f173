"""Brings a stored workspace from an earlier format to today's, one version at a time.

A step changes only what it recognises, and leaves anything damaged for the codec to name.
"""

from collections.abc import Callable
from typing import Any

Body = dict[str, Any]

_EARLIER_READING = {
    "hidden": "keep",
    "percent": "stored",
    "brackets": "negative",
    "convert": "no",
    "years_from": "1969",
}


def _objectives(workspace: Body) -> None:
    """Format 2 calls a problem a setup, and makes its error bars one kind of objective."""
    kept = workspace.get("kept")
    for holder in (workspace, *(kept if isinstance(kept, list) else ())):
        if isinstance(holder, dict) and "problem" in holder:
            setup = holder["setup"] = holder.pop("problem")
            if isinstance(setup, dict):
                scaling = "relative" if setup.pop("relative_sigma", False) else "default"
                if sigma := setup.pop("sigma", ""):
                    setup["objective"] = {"kind": "error-bars", "sigma": sigma, "scaling": scaling}


def _reading(workspace: Body) -> None:
    """Format 2 came with other defaults for reading a file. Options hold a file to the earlier ones."""
    source = workspace.get("source")
    if not isinstance(source, dict) or source.get("kind") not in ("file", "piped"):
        return
    if isinstance(options := source.get("options", {}), dict):
        source["options"] = _EARLIER_READING | options


_STEPS: tuple[tuple[Callable[[Body], None], ...], ...] = ((_objectives, _reading), ())
FORMAT = len(_STEPS) + 1


def migrate(workspace: Body, version: int) -> None:
    for steps in _STEPS[version - 1 :]:
        for step in steps:
            step(workspace)
