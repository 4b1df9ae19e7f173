"""The `handfit fit` command that gives the numbers on screen."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.sources import datasets
from handfit.analysis.inputs.user_edits import marked_rows
from handfit.analysis.results.findings import has_hand
from handfit.analysis.rows.holdout import pinned
from handfit.data import READ_OPTIONS
from handfit.fitting import WeightedLeastSquares
from handfit.model import Values, quote
from handfit.workspace import Edits

_MOST_EXCLUDED = 200


def fit_arguments(analysis: Analysis) -> list[str] | None:
    """None where options cannot say it all, and a saved workspace must."""
    workspace, setup, binding = analysis.workspace, analysis.setup, analysis.binding
    source, extras, split = workspace.source, workspace.extras, setup.split
    excluded = [row for row in marked_rows(analysis.edited, setup.excluded) if row is not None]
    if source.kind not in ("file", "bundled") or workspace.edits != Edits() or setup.steer:
        return None
    if len(excluded) > _MOST_EXCLUDED or (source.kind == "bundled" and Path(source.name).is_file()):
        return None
    if split and split != pinned(replace(split, x="", y="", dealt=None), binding, analysis.edited):
        return None
    options = {each.flag: getattr(source.options, each.field) for each in READ_OPTIONS}
    options |= {"-x": setup.x, "-y": setup.y, "-m": setup.model if setup.model != "line" else ""}
    options |= {"--where": setup.where, "--exclude": ",".join(str(row + 1) for row in sorted(excluded))}
    options |= {
        "--sigma": setup.objective.columns.get("sigma", ""),
        "--fix": _assignments(analysis.fixed),
        "--set": _hand(analysis),
    }
    if split:
        options |= (
            {"--test": short_path(Path(split.text))} if split.kind == "file" else {"--split": split.spec}
        )
        options["--seed"] = str(split.seed) if split.is_seeded and split.seed else ""
    options |= {
        "--predict": ",".join(map(repr, extras.predict)),
        "--invert": ",".join(map(repr, extras.invert)),
    }
    name = short_path(Path(source.name)) if source.kind == "file" else source.name
    words = [word for flag, value in options.items() if value for word in (flag, value)]
    if isinstance(setup.objective, WeightedLeastSquares) and setup.objective.scaling == "relative":
        words.append("--relative-sigma")
    return [name, *words]


def fit_command(arguments: list[str], seven_bit: bool = False) -> str:
    return " ".join(["handfit fit", *(_quoted(word, seven_bit) for word in arguments)])


def short_path(path: Path) -> str:
    """Relative if it lies under the current folder, and never to be taken for an option or a data set."""
    try:
        text = str(path.absolute().relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)
    return f"./{text}" if text.startswith(("-", "~")) or text in datasets() else text


def _hand(analysis: Analysis) -> str:
    if not has_hand(analysis):
        return ""
    hand_model = HandModel(analysis).when_final()
    held = {name: hand_model.values[name] for name in analysis.free if name not in hand_model.auto}
    # Parameters left out of --set are auto, except where a numbers-only equation gives them a value.
    if not held or analysis.model.initial:
        held = {name: hand_model.values[name] for name in analysis.free}
    return _assignments(held)


def _assignments(values: Values) -> str:
    return ",".join(f"{quote(name)}={float(value)!r}" for name, value in values.items())


def _quoted(word: str, seven_bit: bool) -> str:
    if word.isprintable() and (word.isascii() or not seven_bit):
        return shlex.quote(word)
    # $'...' spells out the bytes that a terminal would act on or could not show.
    spelt = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "'\\!" else f"\\{byte:03o}"
        for byte in os.fsencode(word)
    )
    return f"$'{''.join(spelt)}'"
