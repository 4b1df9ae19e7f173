"""A workspace holds the lab's own presets that it uses, so that it does not depend on presets.toml."""

from collections.abc import Iterable

from handfit.model import Definitions, definitions_in_file, named_among
from handfit.workspace import AUTO, Workspace


def used_by(models: Iterable[str], definitions: Definitions) -> Definitions:
    """Auto tries them all."""
    texts = list(models)
    return definitions if AUTO in texts else named_among(definitions, "; ".join(texts))


def holding_presets(workspace: Workspace) -> Workspace:
    """With those that its model and candidates use, and no others. The file gives only what is lacking."""
    models, held = (workspace.setup.model, *workspace.candidates), workspace.setup.presets
    named = named_among(definitions_in_file(), "; ".join(models))
    return workspace.with_setup(presets=used_by(models, tuple(sorted(dict((*named, *held)).items()))))


def choosing_afresh(workspace: Workspace, models: Iterable[str]) -> Workspace:
    """Whoever chooses a preset means it as the file has it now."""
    return workspace.with_presets(used_by(models, definitions_in_file()))
