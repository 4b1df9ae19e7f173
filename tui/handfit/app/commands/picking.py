"""The model picker, asking for suggestions, and saving a preset of your own."""

from dataclasses import replace
from functools import lru_cache

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.changes import with_model
from handfit.analysis.inputs.own_presets import choosing_afresh
from handfit.analysis.inputs.quantities import schema_of
from handfit.app.commands.choosing import ask_for_missing_column
from handfit.app.commands.predictors import tick_predictors
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.model import PRESETS, Model, Preset, own_presets, parse_model, save_preset
from handfit.model.systems.examples import ExampleSystem, example_systems
from handfit.report.sentences import names_in
from handfit.workspace import AUTO, Workspace

commands = Commands()

_SKETCH_POINTS = 240
_SYSTEMS = "differential equations"
_AUTO_CHOICE = Choice(AUTO, "fit the presets, rank them and take the first", heading="not sure?")
_SEVERAL = Choice(
    "\0several",  # no formula holds a NUL
    "tick the columns in a list",
    label="several predictors",
    fill=" ",
    heading="more than one x",
    keywords="multiple regression variables covariates",
)


@commands.add(
    "model",
    "Choose a model or a formula",
    keys="m",
    menu="mm",
    words="change switch curve function equation preset nonlinear exponential sigmoid bounds kinetics",
    value=lambda session: session.workspace.setup.model,
)
def choose_model(session: Session) -> None:
    session.require_table()
    now, own = session.workspace.setup.model, own_presets()
    own = replace(own, presets={**own_presets(session.workspace.setup.presets).presets, **own.presets})
    presets = {**own.presets, **PRESETS, **own.presets}

    def chosen(text: str) -> Workspace:
        """A name from the list is the preset as the file has it now. In a longer text it stays as it is."""
        workspace = choosing_afresh(session.workspace, [text] if text in presets else [])
        return with_model(session.analysis.of(workspace), text, afresh=workspace != session.workspace)

    systems = {name: each for name, each in example_systems().items() if name not in presets}

    def preview(text: str) -> str:
        if text in systems:
            about = systems[text].about
            return (
                f"{about[0].upper()}{about[1:]}. m edits it afterwards.\n{_written(session, systems[text])}"
            )
        if text == _SEVERAL.value:
            return "A straight line in each of several columns: multiple regression."
        if text.lower() == AUTO:
            return "Fits every preset that suits these rows, and ranks them by AICc in view 7."
        candidate = session.analysis.of(chosen(text))
        model = parse_model(text, schema_of(candidate.table), candidate.setup.presets)
        about = presets[text].about if text in presets else ""
        sentence = f"{about[0].upper()}{about[1:].rstrip('.')}.\n" if about else ""
        return f"{sentence}{model.text}\n{if_ready(lambda: names_in(candidate)) or _names(model)}"

    def submit(text: str) -> None:
        if text == _SEVERAL.value:
            tick_predictors(session)
            return
        if text.lower() == AUTO:
            _rank(session, replace(session.workspace, candidates=(AUTO,), is_choosing=True))
            return
        session.propose(chosen(_written(session, systems[text]) if text in systems else text))
        ask_for_missing_column(session)

    choices = [_AUTO_CHOICE, *(_choice(name, each) for name, each in presets.items())]
    choices += [
        Choice(
            name,
            each.about,
            fill=_written(session, each),
            heading=_SYSTEMS,
            keywords=f"{each.keywords} ode kinetics",
        )
        for name, each in systems.items()
    ]
    if not refusal(lambda: session.analysis.binding) and len(session.analysis.table.columns) > 2:
        choices.append(_SEVERAL)
    choices += [Choice(name, "cannot be used", heading=Preset.field) for name in own.faults]
    session.ask(
        Prompt(
            "Model: a preset, a sum such as 2*gaussian + line, or your own formula",
            submit,
            choices=choices,
            text="" if now in presets else now,
            hint="Type a formula such as a*exp(-x/tau) + c, or the name of a preset.",
            preview=preview,
            current=now,
        )
    )
    if own.unreadable:
        session.warn(f"{own.unreadable[0].upper()}{own.unreadable[1:]}.")


def _written(session: Session, system: ExampleSystem) -> str:
    """In the table's own names. Its curves are the groups, or else the columns of numbers besides x."""
    analysis, table = session.analysis, session.analysis.table
    x = if_ready(lambda: analysis.binding.chosen.get("x"))
    numbers = [each.name for each in table.columns if each.kind != "text" and not each.is_index]
    time = x.name if x else next(iter(numbers), "x")
    labels = [level for name in analysis.by for level in table.column(name).levels]
    others = [name for name in numbers if name != time and name not in analysis.by]
    curves = analysis.setup.grouping.columns or (labels if len(others) == 1 else others)
    return system.written_for(time if time in numbers else "x", curves)


def _choice(name: str, preset: Preset) -> Choice:
    formula = preset.formula.removeprefix("y = ")
    shape = _built_in_shape(name) if preset is PRESETS.get(name) else _shape(preset)
    # People look for a model by what it estimates: ec50, vmax, half_life.
    keywords = " ".join([preset.keywords, *preset.example, *preset.derived])
    return Choice(
        name, preset.about or formula, fill=formula, heading=preset.field, keywords=keywords, shape=shape
    )


@lru_cache
def _built_in_shape(name: str) -> tuple[float, ...]:
    return _shape(PRESETS[name])


def _shape(preset: Preset) -> tuple[float, ...]:
    sketch = preset.sketch(_SKETCH_POINTS)
    return tuple(sketch[1].tolist()) if sketch else ()


def _names(model: Model) -> str:
    return f"Columns: {', '.join(model.variables)}. Parameters: {', '.join(model.parameters) or 'none'}."


def _require_one_x(session: Session) -> None:
    binding = session.analysis.binding
    if "x" not in binding.chosen or binding.several:
        raise InputError("The presets are curves in one x. Press m and choose line, then ask again.")


@commands.add(
    "suggest",
    "Suggest models, and rank them",
    menu="ms",
    words="which best recommend automatic aic presets",
    needs=_require_one_x,
)
def suggest(session: Session) -> None:
    candidates = tuple(dict.fromkeys((*session.workspace.candidates, AUTO)))
    _rank(session, replace(session.workspace, candidates=candidates))


def _rank(session: Session, workspace: Workspace) -> None:
    _require_one_x(session)
    session.jobs.retry()
    session.change(choosing_afresh(workspace, [AUTO]))
    session.go_to("models")


def _preset_x(session: Session) -> str:
    x_key = session.analysis.binding.x_key
    if x_key is None or session.analysis.model.text_variables or session.analysis.model.system:
        raise InputError("A preset is a formula in one x.")
    return x_key


@commands.add(
    "save_preset",
    "Save this model as a preset",
    menu="fm",
    words="own formula library",
    needs=_preset_x,
    in_lessons=False,
)
def save_as_preset(session: Session) -> None:
    model, x_key = session.analysis.model, _preset_x(session)
    values, x_range = session.hand_model.when_final().values, session.analysis.rows.train.ranges[x_key]
    fixed = " Fixed values are not saved." if session.analysis.fixed else ""

    def submit(text: str) -> None:
        name, _, about = (each.strip() for each in text.partition(":"))
        path = save_preset(name, model, about=about, example=values, x_range=x_range)
        session.say(f"{name.lower()} is now a preset, for m and for -m. It is kept in {path}")

    hint = f"{model.text}\nA name, and if you like a few words, as in  cooling: a probe in still air.{fixed}"
    session.ask(Prompt("Save as a preset called", submit, hint=hint))
